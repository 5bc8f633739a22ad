"""Ranks walks from another view where there is no background, by what synthetic walkers teach."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np

from gaitdyn.arrays import Arrays, FloatArray, under_prefix, unit_length, with_prefix
from gaitdyn.crossview.contrast import Contrast
from gaitdyn.crossview.encoders import AXES, pose_encoder
from gaitdyn.crossview.filming import filmed
from gaitdyn.crossview.segments import encoder_input, pieces_of
from gaitdyn.nn import Network
from gaitdyn.parallel import thread_map
from gaitdyn.progress import progress
from gaitdyn.walk import Walk

_VIEWS_DEG = range(0, 181, 36)


@dataclass(frozen=True, eq=False)
class AnyViewModel:
    """An encoder, and everyone's mean pose in it, whichever cameras saw them."""

    encoder: Network
    templates: FloatArray

    def score(self, walk: Walk) -> FloatArray:
        """The cosine with each person."""
        return self.templates @ _template(self.encoder, [walk])

    def to_arrays(self) -> Arrays:
        """The model as bare arrays."""
        return {"templates": self.templates} | with_prefix("encoder", self.encoder.to_arrays())


@dataclass(frozen=True)
class AnyView:
    """A background's `pose_encoder`, trained in seconds on synthetic walkers when first needed.

    Parameters
    ----------
    people, steps : int
        More of either gain little on real people.
    """

    name: ClassVar[str] = "any-view"

    people: int = 32
    steps: int = 300

    def fit(self, people: Sequence[Sequence[Walk]]) -> AnyViewModel:
        """Each person's template. The encoder learns nothing from them."""
        encoder = _synthetic_encoder(self.people, self.steps)
        templates = thread_map(lambda own: _template(encoder, own), people)
        return AnyViewModel(encoder, np.stack(list(templates)))

    def load(self, arrays: Arrays) -> AnyViewModel:
        """The model that `AnyViewModel.to_arrays` described."""
        encoder = pose_encoder(np.random.default_rng(0)).loaded(under_prefix("encoder", arrays))
        return AnyViewModel(encoder, arrays["templates"])


def _template(encoder: Network, walks: Sequence[Walk]) -> FloatArray:
    segments = (
        segment for walk in walks for view in walk.views.values() for segment in pieces_of(view)
    )
    total = np.sum([encoder(encoder_input([segment])) for segment in segments], axis=0)
    return unit_length(unit_length(total.reshape(-1, AXES)).ravel())


@cache
def _synthetic_encoder(people: int, steps: int) -> Network:
    images = thread_map(
        lambda seed: [pieces_of(filmed(seed, view))[0].images for view in _VIEWS_DEG], range(people)
    )
    rng = np.random.default_rng(0)
    encoder = pose_encoder(rng)
    course = Contrast(0.003, 0.05, one_state=True).steps(encoder, list(images), steps, rng)
    for _ in progress(course, "learning other views", steps):
        pass
    return encoder
