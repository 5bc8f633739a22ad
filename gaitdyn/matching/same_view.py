"""Matches a walk with those who were enrolled from its view, in each camera's own shape space."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from operator import or_

import numpy as np

from gaitdyn import _core
from gaitdyn.accounts import Account, Candidates
from gaitdyn.arrays import Arrays, FloatArray, IntArray
from gaitdyn.dynamics.shapes import REGIONS, ShapeDynamics, StateMap
from gaitdyn.ehi.bands import CHANCE_COSINE, BandTemplates, by_band, embedding, person_template
from gaitdyn.matching.fused import FusedModel
from gaitdyn.matching.index import Blobs, People, TemplateIndex
from gaitdyn.matching.population import Contents, Population
from gaitdyn.matching.prepared import Prepared
from gaitdyn.matching.scores import Crowd, Scores, best_first, mean_of_known
from gaitdyn.matching.spread import (
    SKETCHES_EACH,
    Spreads,
    person_spread,
    whitening_of,
)
from gaitdyn.parallel import thread_map
from gaitdyn.recognizer import spread_sample
from gaitdyn.shape import LEG_STATES, ShapeSpace, WalkPixels, WalkShape
from gaitdyn.shape.pixels import compact
from gaitdyn.silhouettes import Silhouettes
from gaitdyn.silhouettes.summaries import SKETCH_BYTES, sketch
from gaitdyn.silhouettes.viewpoint import OTHER_VIEW, count_views, view_distances
from gaitdyn.walk import Walk

# If anyone was enrolled from a probe's view, they are among so many of the best.
_VIEWS_CHECKED = 16

_SKETCHES_IN_BASIS = 64


class Probe:
    """One camera's view. Its shapes wait until they are asked for: another view needs none."""

    def __init__(self, camera: str, view: Silhouettes, space: ShapeSpace, prepared: Prepared):
        self.camera, self.sketch = camera, sketch(view)
        self._view, self._space, self._prepared = view, space, prepared
        self._facings: list[WalkShape] = []

    def facings(self) -> list[WalkShape]:
        """For each way that it may face."""
        if not self._facings:
            self._facings = list(map(self._space.shape_of, self._prepared.facings(self._view)))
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
        fields = [("mean", "<f2", (LEG_STATES, bands, axes)), ("spread", "<f4", (bands,))]
        fields += [("walks", "<i4", ()), ("trunk_px", "<f4", ())]
        fields += [("noise", "<f4", (bands,)), ("sketches", "u1", (SKETCHES_EACH, SKETCH_BYTES))]
        for region, reduction in zip(REGIONS, self._states.reductions, strict=True):
            units, width = (n + -n % _core.PAD for n in (dynamics.centres, reduction.shape[1]))
            fields += [(f"{region}/floats", "<f4", (units + 2,))]
            fields += [(f"{region}/bytes", "i1", (2 * units * width,))]
        self._fine = np.dtype(fields)

    @staticmethod
    def learn(dynamics: ShapeDynamics, people: People) -> Arrays:
        """The arrays of a basis."""
        states = dynamics.state_map(people)
        views = spread_sample([view for own in people for view in own], _SKETCHES_IN_BASIS)

        def mean_images(own: Sequence[Silhouettes]) -> FloatArray:
            images = sum(WalkPixels.of(view).energy_images for view in own)
            return compact(np.divide(images, len(own))) - states.space.mean_images

        offsets = states.space.whitened(np.concatenate(list(thread_map(mean_images, people))))
        return states.to_arrays() | {
            "whitening": whitening_of(offsets),
            "sketches": np.array(list(map(sketch, views))),
        }

    def template(self, views: Sequence[Silhouettes]) -> tuple[FloatArray, bytes, bytes]:
        walks = list(map(self.space.shape_of, views))
        template = person_template(walks)
        fine = self._dynamics.person(self._states, walks) | person_spread(views, walks)
        record = np.array(tuple(fine[name] for name in self._fine.names or ()), self._fine)
        return _over_leg_states(template), template.astype("<f2").tobytes(), record.tobytes()

    def digest_vectors(self, probe: Probe) -> list[FloatArray]:
        return [_over_leg_states(by_band(each.template)) for each in probe.facings()]

    def coarse_scores(self, coarse: Blobs, probe: Probe) -> FloatArray:
        return np.max(list(map(self._bands(coarse).score_shape, probe.facings())), axis=0)

    def scorer(self, coarse: Blobs, fine: Blobs, crowd: Crowd) -> Callable[[Probe], Scores]:
        own = _unpacked(fine, self._fine)
        model, spreads = self._model(coarse, own), Spreads(self._whitening, own, crowd)

        def score(probe: Probe) -> Scores:
            distances = spreads.view_distances(probe.sketch)
            in_view = distances <= OTHER_VIEW
            if not (self._ranks_other_views or in_view.any()):
                return Scores(np.full(len(in_view), np.nan), {}, in_view, unseen_view=True)
            similarity, facing = model.score_facings(probe.facings())
            if not in_view[best_first(similarity[: crowd.members])[:_VIEWS_CHECKED]].any():
                return Scores(similarity, {}, in_view, unseen_view=True)
            return Scores(similarity, spreads.normalized(facing, distances), in_view)

        return score

    def explain(
        self, coarse: Blobs, fine: Blobs, probe: Probe, candidates: Candidates
    ) -> list[Account]:
        model = self._model(coarse, _unpacked(fine, self._fine))
        return model.accounts(probe.camera, probe.facings(), candidates)

    def embed(self, probe: Probe | None) -> FloatArray:
        """Zeros for a camera that did not see the walk."""
        if probe is None:
            return np.zeros(self._coarse["template"].shape, np.float32).ravel()
        return embedding(probe.facings())

    def _model(self, coarse: Blobs, own: Arrays) -> FusedModel:
        return FusedModel(self._dynamics.banks(self._states, own), self._bands(coarse), self._share)

    def _bands(self, coarse: Blobs) -> BandTemplates:
        return BandTemplates.of(self.space, _unpacked(coarse, self._coarse)["template"])


class SameViewMatcher:
    """Every camera's index. Their scores are averaged, so cameras need no common clock."""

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
        """By camera. A walk with none of the gallery's goes to those that see people its way."""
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

    def score(self, probes: Mapping[str, Probe], places: IntArray) -> Scores:
        """A camera that sees nobody as they were enrolled counts only in the ranking."""
        each = [self._indexes[camera].score(probe, places) for camera, probe in probes.items()]
        vouching = [scores.normalized for scores in each if scores.normalized]
        normalized = dict(vouching[0]) if vouching else {}
        if len(vouching) > 1:
            terms = mean_of_known(np.array([list(own.values()) for own in vouching]))
            normalized = dict(zip(normalized, terms, strict=True))
            cameras = np.sum([~np.isnan(own["same_view"]) for own in vouching], axis=0)
            views = count_views([probe.sketch for probe in probes.values()])
            rivals = 1 - normalized["few_people"]
            normalized["more_views"] = rivals * (1 - 1 / np.clip(cameras, 1, views))
        elif vouching:
            normalized["more_views"] = 0 * normalized["same_view"]
        in_view = reduce(or_, (scores.in_view for scores in each), np.zeros(len(places), bool))
        similarities = np.array([s.similarity for s in each]).reshape(len(each), len(places))
        similarity = mean_of_known(similarities)
        return Scores(similarity, normalized, in_view, len(vouching) < len(each))

    def explain(self, probes: Mapping[str, Probe], candidates: Candidates) -> list[Account]:
        """Every camera's accounts."""
        each = (self._indexes[camera].explain(p, candidates) for camera, p in probes.items())
        return [account for own in each for account in own]

    def embed(self, probes: Mapping[str, Probe]) -> FloatArray:
        """Every camera's vector, end to end."""
        return np.hstack([each.basis.embed(probes.get(c)) for c, each in self._indexes.items()])


def _over_leg_states(template: FloatArray) -> FloatArray:
    return template.astype(np.float32).reshape(len(template), LEG_STATES, -1).mean(axis=1)


def _unpacked(blobs: Blobs, layout: np.dtype) -> Arrays:
    records = np.frombuffer(b"".join(blobs), layout).reshape(len(blobs))
    return {name: np.ascontiguousarray(records[name]) for name in layout.names or ()}
