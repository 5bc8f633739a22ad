"""Matches a walk with those who were enrolled from its view, in each camera's own shape space."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from gaitdyn import _core
from gaitdyn.accounts import Account, Candidates
from gaitdyn.base.arrays import AnyArray, Arrays, FloatArray, IntArray
from gaitdyn.base.parallel import thread_map
from gaitdyn.dynamics.shapes import REGIONS, ShapeDynamics, StateMap
from gaitdyn.ehi.bands import CHANCE_COSINE, BandTemplates, by_band, embedding, person_templates
from gaitdyn.matching.answers import Look
from gaitdyn.matching.fused import FusedModel
from gaitdyn.matching.index import Blobs, People, TemplateIndex
from gaitdyn.matching.population import Contents, Population, in_use
from gaitdyn.matching.prepared import Prepared
from gaitdyn.matching.scores import Crowd, Scores, best_first
from gaitdyn.matching.spread import Spreads, look_layout, look_records, whitening_of
from gaitdyn.recognizer import spread_sample
from gaitdyn.shape import LEG_STATES, ShapeSpace, WalkShape
from gaitdyn.shape.looks import LookRows, find_looks
from gaitdyn.silhouettes import Silhouettes
from gaitdyn.silhouettes.summaries import filming, sketch
from gaitdyn.silhouettes.viewpoint import OTHER_VIEW, view_distances
from gaitdyn.walk import Walk

# If anyone was enrolled from a probe's view, they are among so many of the best.
_VIEWS_CHECKED = 16

_SKETCHES_IN_BASIS = 64


class Probe:
    """One camera's view. Its shapes wait until they are asked for: another view needs none."""

    def __init__(self, camera: str, view: Silhouettes, space: ShapeSpace, prepared: Prepared):
        self.camera, self.view, self.sketch = camera, view, sketch(view)
        self._space, self._prepared = space, prepared
        self._facings: list[WalkShape] = []

    def facings(self) -> list[WalkShape]:
        """For each way that it may face."""
        if not self._facings:
            self._facings = list(map(self._space.shape_of, self._prepared.facings(self.view)))
        return self._facings


class ShapeBasis:
    """One camera's shape space and state. See `Basis`.

    Unless it `ranks_other_views`, a view that nobody was enrolled in is not scored.
    """

    chance_cosine = CHANCE_COSINE

    def __init__(
        self,
        dynamics: ShapeDynamics,
        dynamics_share: float,
        ranks_other_views: bool,
        arrays: Arrays,
    ) -> None:
        self._ranks_other_views = ranks_other_views
        self._dynamics, self._share, self._whitening = dynamics, dynamics_share, arrays["whitening"]
        self._states, self.sketches = StateMap.from_arrays(arrays), arrays["sketches"]
        self.space = self._states.space
        bands, _, axes = self.space.axes.shape
        self._coarse = np.dtype([("template", "<f2", (bands, LEG_STATES * axes))])
        self._look = look_layout(self.space)
        fields = []
        for region, reduction in zip(REGIONS, self._states.reductions, strict=True):
            units, width = (n + -n % _core.PAD for n in (dynamics.centres, reduction.shape[1]))
            fields += [(f"{region}/floats", "<f4", (units + 2,))]
            fields += [(f"{region}/bytes", "i1", (2 * units * width,))]
        self._networks = np.dtype(fields)

    @staticmethod
    def learn(dynamics: ShapeDynamics, people: People) -> Arrays:
        """The arrays of a basis."""
        states = dynamics.state_map(people)
        views = spread_sample([view for own in people for view in own], _SKETCHES_IN_BASIS)

        return states.to_arrays() | {
            "whitening": whitening_of(list(thread_map(states.space.offsets_of, people))),
            "sketches": np.array(list(map(sketch, views))),
        }

    def template(self, views: Sequence[Silhouettes]) -> tuple[FloatArray, bytes, bytes]:
        """The fine bytes are the networks, and then a record for each of the coarse templates."""
        walks = list(map(self.space.shape_of, views))
        looks = find_looks(walks)
        templates = person_templates(walks, looks)
        own = self._dynamics.person(self._states, walks)
        networks = np.array(tuple(own[name] for name in self._networks.names or ()), self._networks)
        fine = networks.tobytes() + look_records(self._look, views, walks, looks).tobytes()
        # Every look counts alike in the digest, so that a rare one reaches the shortlist too.
        mean = templates[-len(looks) :].mean(axis=0, dtype=np.float32)
        return _over_leg_states(mean), templates.astype("<f2").tobytes(), fine

    def looks(self, camera: str, walks: Sequence[Walk], probe: Probe | None) -> list[Look]:
        """Those that `template` finds among one person's walks from the camera."""
        walks = in_use([walk for walk in walks if camera in walk.views])
        if not walks:
            return []
        views = [walk.views[camera] for walk in walks]
        shapes = list(map(self.space.shape_of, views))
        looks = find_looks(shapes)
        scores: list[float | None] = [None] * len(looks)
        if probe:
            templates = person_templates(shapes, looks)[-len(looks) :]
            apart = BandTemplates.of(self.space, templates, LookRows(np.ones(len(looks), int)))
            scores = np.max(list(map(apart.score_shape, probe.facings())), axis=0).tolist()
        return [
            Look(
                camera=camera,
                walks=tuple(walks[place].id or 0 for place in own),
                image=np.mean([shapes[place].pixels.energy_images for place in own], axis=(0, 1)),
                score=score,
            )
            for own, score in zip(looks, scores, strict=True)
        ]

    def digest_vectors(self, probe: Probe) -> list[FloatArray]:
        return [_over_leg_states(by_band(each.template)) for each in probe.facings()]

    def coarse_scores(self, coarse: Blobs, probe: Probe) -> FloatArray:
        return np.max(list(map(self._bands(coarse).score_shape, probe.facings())), axis=0)

    def scorer(self, coarse: Blobs, fine: Blobs, crowd: Crowd) -> Callable[[Probe], Scores]:
        model = self._model(coarse, fine)
        looks = _records([blob[self._networks.itemsize :] for blob in fine], self._look)
        spreads = Spreads(self._whitening, looks, model.bands.rows)

        def score(probe: Probe) -> Scores:
            distances = spreads.view_distances(probe.sketch)
            in_view = distances <= OTHER_VIEW
            if not (self._ranks_other_views or in_view.any()):
                return Scores(np.full(len(in_view), np.nan), {}, in_view, unseen_view=True)
            similarity, facing = model.score_facings(probe.facings())
            order = best_first(similarity)
            if not in_view[
                [place for place in order if place < crowd.members][:_VIEWS_CHECKED]
            ].any():
                return Scores(similarity, {}, in_view, unseen_view=True)
            terms = spreads.normalized(facing, filming(probe.view), distances, order)
            return Scores(similarity, terms, in_view)

        return score

    def explain(
        self, coarse: Blobs, fine: Blobs, probe: Probe, candidates: Candidates
    ) -> list[Account]:
        return self._model(coarse, fine).accounts(probe.camera, probe.facings(), candidates)

    def embed(self, probe: Probe | None) -> FloatArray:
        """Zeros for a camera that did not see the walk."""
        if probe is None:
            return np.zeros(self._coarse["template"].shape, np.float32).ravel()
        return embedding(probe.facings())

    def _model(self, coarse: Blobs, fine: Blobs) -> FusedModel:
        records = _records([blob[: self._networks.itemsize] for blob in fine], self._networks)
        own = {name: np.ascontiguousarray(records[name]) for name in self._networks.names or ()}
        return FusedModel(self._dynamics.banks(self._states, own), self._bands(coarse), self._share)

    def _bands(self, coarse: Blobs) -> BandTemplates:
        rows = LookRows(np.array(list(map(len, coarse))) // self._coarse.itemsize)
        return BandTemplates.of(self.space, _records(coarse, self._coarse)["template"], rows)


class SameViewMatcher:
    """Every camera's index. Each scores alone, so cameras need no common clock."""

    def __init__(
        self,
        population: Population,
        contents: Contents,
        cohort: Sequence[Sequence[Walk]],
        blend: tuple[ShapeDynamics, float],
        ranks_other_views: bool,
        afresh: bool,
    ) -> None:
        learn = partial(ShapeBasis.learn, blend[0])
        load = partial(ShapeBasis, *blend, ranks_other_views)
        self._indexes: dict[str, TemplateIndex[ShapeBasis]] = {}
        for camera in contents.cameras:
            seen = [[walk.views[camera] for walk in own if camera in walk.views] for own in cohort]
            self._indexes[camera] = TemplateIndex(
                population,
                contents,
                repr(blend[0]),
                camera,
                [*filter(None, seen)],
                learn,
                load,
                afresh,
            )

    def prepare(self, walk: Walk, prepared: Prepared) -> dict[str, Probe]:
        """By the gallery's camera. A walk with none of those goes to those with its view."""
        views = {camera: view for camera, view in walk.views.items() if camera in self._indexes}
        for view in () if views else walk.views.values():
            near = {
                camera: np.mean(view_distances(sketch(view), index.basis.sketches) <= OTHER_VIEW)
                for camera, index in self._indexes.items()
            }
            if any(near.values()):
                views[max(near, key=near.__getitem__)] = view
        return {
            camera: Probe(camera, view, self._indexes[camera].basis.space, prepared)
            for camera, view in views.items()
        }

    def shortlist(self, probes: Mapping[str, Probe], length: int) -> IntArray:
        """Everyone who is on any camera's."""
        each = (self._indexes[camera].shortlist(p, length) for camera, p in probes.items())
        return np.concatenate([np.zeros(0, int), *each])

    def score(self, probes: Mapping[str, Probe], places: IntArray) -> dict[str, Scores]:
        """By camera."""
        return {c: self._indexes[c].score(probe, places) for c, probe in probes.items()}

    def looks(self, walks: Sequence[Walk], probes: Mapping[str, Probe]) -> list[Look]:
        """One person's, camera by camera."""
        each = (own.basis.looks(c, walks, probes.get(c)) for c, own in self._indexes.items())
        return [look for own in each for look in own]

    def explain(self, probes: Mapping[str, Probe], candidates: Candidates) -> list[Account]:
        """Every camera's accounts."""
        each = (self._indexes[camera].explain(p, candidates) for camera, p in probes.items())
        return [account for own in each for account in own]

    def embed(self, probes: Mapping[str, Probe]) -> FloatArray:
        """Every camera's vector, end to end."""
        return np.hstack([each.basis.embed(probes.get(c)) for c, each in self._indexes.items()])


def _over_leg_states(template: FloatArray) -> FloatArray:
    return template.astype(np.float32).reshape(len(template), LEG_STATES, -1).mean(axis=1)


def _records(blobs: Blobs, layout: np.dtype) -> AnyArray:
    return np.frombuffer(b"".join(blobs), layout)
