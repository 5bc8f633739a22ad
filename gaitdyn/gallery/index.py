"""Searches a gallery: all of a small one, and a shortlist of a large one."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from gaitdyn.arrays import FloatArray, IntArray
from gaitdyn.dynamics import ShapeDynamics
from gaitdyn.ehi import EhiBands
from gaitdyn.ehi.bands import by_band
from gaitdyn.gallery import parts
from gaitdyn.gallery.camera_index import CameraIndex
from gaitdyn.gallery.fused import FusedModel
from gaitdyn.gallery.roster import GalleryChangedError
from gaitdyn.gallery.store import Store
from gaitdyn.recognizer import Recognizer, mean_scores
from gaitdyn.shape import WalkPixels
from gaitdyn.shape.pixels import best_facing, facings_of
from gaitdyn.walk import Walk

#: Up to this many people, everyone is scored. Beyond it, this many go on from the digests.
DEFAULT_SHORTLIST = 256

# The estimators run for this many of a shortlist; the templates show the rest to be hopeless.
_CONTENDERS = 64

Facings = Sequence[WalkPixels]
Judge = Callable[[FusedModel, Facings], FloatArray]


def _by_bands(model: FusedModel, facings: Facings) -> FloatArray:
    scores = best_facing(model.bands.score_pixels, facings)
    return np.array([scores, model.bands.evidence(scores)])


def _by_dynamics(model: FusedModel, facings: Facings) -> FloatArray:
    scores = best_facing(model.dynamics.score_pixels, facings)
    return np.array([scores, _by_bands(model, facings)[1]])


_JUDGES: list[tuple[Recognizer, Judge]] = [
    (parts.FUSED, FusedModel.judge_facings),
    (ShapeDynamics(), _by_dynamics),
    (EhiBands(), _by_bands),
]


def is_indexed(method: Recognizer) -> bool:
    """Whether the index holds a method's whole model."""
    return any(method == known for known, _ in _JUDGES)


class Index:
    """Every camera's `CameraIndex`, for one revision of a gallery."""

    def __init__(self, store: Store, refit: bool = False) -> None:
        self.contents = store.contents()
        self._cameras = {
            camera: CameraIndex(store, camera, refit) for camera in self.contents.cameras
        }
        self.places = {name: place for place, name in enumerate(self.contents.names)}
        # Those who were enrolled a moment ago wait for the next revision's index.
        self._seen = {
            camera: np.array([self.places.get(name, -1) for name in own.names])
            for camera, own in self._cameras.items()
        }
        if not any((seen >= 0).any() for seen in self._seen.values()):
            raise GalleryChangedError(f"{store.database.label} is damaged, or keeps changing.")

    def members(self, camera: str) -> Sequence[str]:
        """The people whom a camera has seen."""
        return self._cameras[camera].names if camera in self._cameras else ()

    def candidates(self, walk: Walk) -> int:
        """How many people a walk's cameras can tell it from."""
        seen = [self._seen[camera] for camera in walk.cameras]
        return (
            len(seen[0])
            if len(seen) == 1
            else int(np.count_nonzero(np.bincount(np.concatenate(seen) + 1)[1:]))
        )

    def judge(
        self, walk: Walk, method: Recognizer, shortlist: int, besides: Sequence[int] = ()
    ) -> tuple[IntArray, FloatArray]:
        """Some people's places, and their scores and evidence as (2, people).

        The scores are those of `ehi-bands` if `method` is not indexed. The places `besides` are
        always among them.
        """
        judge = next((own for known, own in _JUDGES if method == known), _by_bands)
        probes = {camera: facings_of(view) for camera, view in walk.views.items()}
        everyone = len(self.contents.names) <= shortlist
        chosen = np.arange(len(self.contents.names))
        if not everyone:
            chosen = np.union1d(self._contenders(probes, shortlist), besides).astype(int)

        def measure(own: CameraIndex, places: IntArray, facings: Facings) -> FloatArray:
            if everyone:
                return judge(own.whole_model, facings)[:, places]
            return judge(own.model(places), facings)

        return chosen, np.broadcast_to(self._mean(chosen, probes, measure), (2, len(chosen)))

    def _contenders(self, probes: Mapping[str, Facings], shortlist: int) -> IntArray:
        def by_digest(camera: str, facings: Facings) -> tuple[IntArray, FloatArray]:
            own = self._cameras[camera]
            templates = (by_band(own.states.space.template(each)) for each in facings)
            scores = np.max([parts.digest_scores(own.digests, each) for each in templates], axis=0)
            return self._seen[camera], scores.astype(np.float32)

        def by_template(own: CameraIndex, places: IntArray, facings: Facings) -> FloatArray:
            return best_facing(own.templates(places).score_pixels, facings)

        # One more place than there are people takes the -1 of newcomers.
        rough = mean_scores(len(self.places) + 1, map(by_digest, probes, probes.values()))[:-1]
        listed = parts.best_places(rough, shortlist)
        if len(listed) <= _CONTENDERS:
            return listed
        return listed[parts.best_places(self._mean(listed, probes, by_template), _CONTENDERS)]

    def _mean(
        self,
        chosen: IntArray,
        probes: Mapping[str, Facings],
        measure: Callable[[CameraIndex, IntArray, Facings], FloatArray],
    ) -> FloatArray:
        """The mean over the cameras for the sorted places `chosen`."""

        def each_camera() -> Iterable[tuple[IntArray, FloatArray]]:
            for camera, facings in probes.items():
                seen = self._seen[camera]
                if len(places := np.flatnonzero(np.isin(seen, chosen, kind="table"))):
                    yield (
                        np.searchsorted(chosen, seen[places]),
                        measure(self._cameras[camera], places, facings),
                    )

        return mean_scores(len(chosen), each_camera())
