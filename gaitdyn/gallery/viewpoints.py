"""From which side people were enrolled, and what that means for a camera's own evidence."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache

import numpy as np

from gaitdyn.arrays import BoolArray, ByteArray, FloatArray
from gaitdyn.ehi.bands import BandTemplates
from gaitdyn.gallery.decision import WITNESS
from gaitdyn.recognizer import spread_sample
from gaitdyn.silhouettes import Silhouettes
from gaitdyn.silhouettes.summaries import sketch
from gaitdyn.silhouettes.viewpoint import OTHER_VIEW, view_distances
from gaitdyn.walk import Walk

# A walk from the view that the others were enrolled in seldom lies further from their mean.
_UNUSUAL_VIEW = 0.1

# Someone enrolled nearer to that mean than this, on average, owes nothing to a view.
_UNUSUAL_ENROLMENT = 0.07

# Evidence below this names nobody at a useful rate, and is not worth a second model.
_WEAK_EVIDENCE = 1.0

_PEOPLE_IN_MEAN, _SECOND_LOOKS, _WALKS_EACH, _MODELS_HELD = 32, 3, 8, 64


class Viewpoints:
    """The views of some enrolled people, read as they are needed.

    Parameters
    ----------
    members : callable
        The names of those whom a camera has seen.
    sketches, views : callable
        What a camera has of a person, in the same order.
    """

    def __init__(
        self,
        members: Callable[[str], Sequence[str]],
        sketches: Callable[[str, str], ByteArray],
        views: Callable[[str, str], Sequence[Silhouettes]],
    ) -> None:
        self._members, self._sketches, self._views = members, cache(sketches), views
        self._means = cache(self._mean_sketches)
        self._alone = lru_cache(_MODELS_HELD)(self._fit_alone)

    def match(self, walk: Walk, names: Sequence[str]) -> BoolArray:
        """(cameras, names): whether that camera has a walk of theirs from the probe's view."""
        found = np.zeros((len(walk.views), len(names)), bool)
        for row, (camera, view) in zip(found, walk.views.items(), strict=True):
            own = [self._sketches(name, camera) for name in names]
            near = view_distances(sketch(view), np.concatenate(own)) <= OTHER_VIEW
            row[np.repeat(np.arange(len(names)), list(map(len, own)))[near]] = True
        return found

    def placed(self, walk: Walk, cameras: Sequence[str], names: Sequence[str]) -> Walk | None:
        """The walk's views, each under the camera that saw most of `names` that way, if any."""
        views = {}
        for view in walk.views.values():
            counts = self.match(Walk(dict.fromkeys(cameras, view)), names).sum(axis=1)
            if counts.any():
                views[cameras[int(counts.argmax())]] = view
        return Walk(views) if views else None

    def checked(
        self,
        walk: Walk,
        names: Sequence[str],
        judged: FloatArray,
        claimed: str | None = None,
        wary: bool = False,
    ) -> FloatArray:
        """The evidence of `judged` (scores and evidence), less what is owed to the view alone.

        A camera's model describes how each person differs from its average. If few were enrolled
        from the probe's view, that difference is the view, and any stranger there shares it.
        The leading candidates must then also pass a model of their own walks from that view.
        If `wary`, they must for any unusual probe: affordable where other evidence can name them.
        """
        scores, evidence = judged[0], judged[1].copy()
        strong = np.flatnonzero(evidence > _WEAK_EVIDENCE)
        order = sorted(strong.tolist(), key=lambda i: (names[i] != claimed, -scores[i]))
        if not order or not self._is_unusual(walk, names[order[0]], wary):
            return evidence
        evidence[order[_SECOND_LOOKS:]] = _WEAK_EVIDENCE
        for place in order[:_SECOND_LOOKS]:
            looks = [self._second_look(*own, names[place]) for own in walk.views.items()]
            evidence[place] = min(evidence[place], np.mean([z for z in looks if z is not None]))
        return evidence

    def _is_unusual(self, walk: Walk, candidate: str, wary: bool) -> bool:
        distances = []
        for camera, view in walk.views.items():
            others = [mean for name, mean in self._means(camera).items() if name != candidate]
            if others:
                own = self._sketches(candidate, camera)
                pair = [sketch(view), own.mean(axis=0) if len(own) else sketch(view)]
                distances.append(view_distances(np.mean(others, axis=0), np.array(pair)))
        probe, enrolled = np.mean(distances, axis=0) if distances else (0, 0)
        return bool(probe > _UNUSUAL_VIEW and (wary or enrolled > _UNUSUAL_ENROLMENT))

    def _second_look(self, camera: str, view: Silhouettes, name: str) -> float | None:
        distances = view_distances(sketch(view), self._sketches(name, camera))
        if not len(distances):
            return None
        near = np.flatnonzero(distances <= max(OTHER_VIEW, distances.min())).tolist()
        model = self._alone(name, camera, tuple(spread_sample(near, _WALKS_EACH)))
        return float(model.judge(view)[1, 0])

    def _mean_sketches(self, camera: str) -> dict[str, FloatArray]:
        sample = spread_sample(self._members(camera), _PEOPLE_IN_MEAN)
        found = {name: self._sketches(name, camera) for name in sample}
        return {name: own.mean(axis=0) for name, own in found.items() if len(own)}

    def _fit_alone(self, name: str, camera: str, walks: tuple[int, ...]) -> BandTemplates:
        views = self._views(name, camera)
        return WITNESS.fit_view([[views[walk] for walk in walks]])
