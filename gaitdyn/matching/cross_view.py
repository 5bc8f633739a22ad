"""Matches a walk from any view, in a background's shared space."""

from collections.abc import Callable, Sequence

import numpy as np

from gaitdyn.accounts import Account, Candidates
from gaitdyn.base.arrays import FloatArray, unit_length
from gaitdyn.crossview import Background, SharedModel, aspects_of, sightings_of
from gaitdyn.crossview.people import VIEW_TEMPLATE, Embedding, decoy_deviates
from gaitdyn.crossview.space import as_vector
from gaitdyn.matching import decision
from gaitdyn.matching.index import Blobs
from gaitdyn.matching.scores import Crowd, Scores, best_of_others
from gaitdyn.silhouettes import Silhouettes
from gaitdyn.silhouettes.viewpoint import count_views

# Across views both parts do best with equal shares, so the odds of the default 0.7 shrink by this.
_DYNAMICS_ODDS = 0.3 / 0.7

Probe = Sequence[Embedding]


class SharedBasis:
    """A background, as a `Basis`. It learns nothing from the gallery."""

    chance_cosine = -1.02

    def __init__(self, background: Background, dynamics_share: float) -> None:
        self._background = background
        odds = _DYNAMICS_ODDS * dynamics_share
        self._share = odds / (odds + 1 - dynamics_share)

    def template(self, views: Sequence[Silhouettes]) -> tuple[FloatArray, bytes, bytes]:
        embeddings = sightings_of(self._background, views)
        own = aspects_of(embeddings)
        oddity = np.array([_novelty(embeddings), decoy_deviates(self._background, views)], "<f4")
        return own["template"].mean(axis=0, dtype=np.float32), own.tobytes(), oddity.tobytes()

    def digest_vectors(self, probe: Probe) -> list[FloatArray]:
        return [np.mean([each.template for each in probe], axis=0)]

    def coarse_scores(self, coarse: Blobs, probe: Probe) -> FloatArray:
        return self._model(coarse).judge(probe, 0).similarity

    def scorer(self, coarse: Blobs, fine: Blobs, crowd: Crowd) -> Callable[[Probe], Scores]:
        model = self._model(coarse)
        novelty, decoys = np.frombuffer(b"".join(fine), "<f4").reshape(len(fine), 2).T

        def score(probe: Probe) -> Scores:
            found = model.judge(probe, self._share)
            ones, views = np.ones(len(novelty)), count_views([each.sketch for each in probe])
            shared_novelty = np.minimum(novelty, _novelty(probe)) - decision.USUAL_NOVELTY
            by_chance = np.sqrt(2 * np.log(crowd.size))  # the highest of so many normal values
            normalized = {
                "cross_view": ones,
                "deviates": found.deviates,
                "crowding": np.maximum(best_of_others(found.deviates) - by_chance, 0),
                "people": ones * np.log(crowd.size),
                "legs": found.legs,
                "pace": found.pace,
                "ease": found.ease,
                "novelty": np.maximum(shared_novelty, 0),
                "decoys": np.maximum(decoys - decision.USUAL_DECOYS, 0),
                "more_cross_views": ones - 1 / views,
            }
            is_unseen = bool(np.isnan(found.deviates).all())
            return Scores(found.similarity, normalized, found.in_view, is_unseen)

        return score

    def explain(
        self, coarse: Blobs, fine: Blobs, probe: Probe, candidates: Candidates
    ) -> list[Account]:
        return self._model(coarse).explain(probe, self._share, candidates)

    def embed(self, probe: Probe) -> FloatArray:
        """The mean of the segments, by their lengths."""
        mean = np.sum([each.frames * each.template for each in probe], axis=0)
        return as_vector(unit_length(mean))

    def _model(self, coarse: Blobs) -> SharedModel:
        people = [np.frombuffer(blob, VIEW_TEMPLATE) for blob in coarse]
        views = range(len(self._background.views))
        if not all(own["view"].min() in views and own["view"].max() in views for own in people):
            raise ValueError("a person's model names a view that the background lacks")
        return SharedModel(self._background, people)


def _novelty(embeddings: Sequence[Embedding]) -> float:
    return float(np.mean([each.novelty for each in embeddings]))
