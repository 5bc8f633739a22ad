"""From a whole recording of masks to the passages of its main walker."""

from collections.abc import Iterable

import numpy as np

from gaitdyn.base.arrays import AnyArray, FloatArray
from gaitdyn.base.limits import check_fps, check_mask_count
from gaitdyn.errors import NoWalkError
from gaitdyn.silhouettes.bodies import Body, find_bodies
from gaitdyn.silhouettes.course import Course
from gaitdyn.silhouettes.finder import PassageFinder
from gaitdyn.silhouettes.masks import label_mask, label_stack, shaped
from gaitdyn.silhouettes.passages import Passage, cut_passages
from gaitdyn.silhouettes.sequence import Silhouettes, slices_between
from gaitdyn.silhouettes.tilt import set_upright, tilt_of
from gaitdyn.silhouettes.tracking import is_one_track

# How many pixels of a stack are binarized at once.
_BATCH_PIXELS = 2**21


def normalize_masks(masks: Iterable[AnyArray], fps: float = 25.0) -> list[Silhouettes]:
    """The passages in consecutive masks, each (height, width), one person at a time.

    Of people in view together, the largest is taken.

    Raises
    ------
    NoWalkError
        If there is no passage. The message says what became of the frames.
    """
    if not (isinstance(masks, np.ndarray) and masks.ndim == 3 and len(masks)):
        return normalize_numbered(enumerate(masks), fps)
    check_fps(fps)
    check_mask_count(len(masks))
    count = max(1, _BATCH_PIXELS // shaped(masks[0]).size)
    times_s = np.arange(len(masks)) / fps
    batches = (slice(start, start + count) for start in range(0, len(masks), count))
    found = [Course.in_masks(label_stack(masks[batch]), times_s[batch]) for batch in batches]
    return _largest_passages(Course.joined(found), times_s)


def normalize_numbered(masks: Iterable[tuple[int, AnyArray]], fps: float) -> list[Silhouettes]:
    """`normalize_masks` for masks that come with increasing frame numbers."""
    check_fps(fps)
    bodies: list[Body] = []
    times_s: list[float] = []
    own_s: list[float] = []
    for number, mask in masks:
        check_mask_count(len(times_s) + 1)
        found = find_bodies(label_mask(mask))
        bodies += found
        own_s += [number / fps] * len(found)
        times_s.append(number / fps)
    everyone = Course.of(bodies, own_s)
    bodies.clear()  # or a long recording would be held twice
    return _largest_passages(everyone, np.array(times_s))


def _largest_passages(everyone: Course, times_s: FloatArray) -> list[Silhouettes]:
    found: list[Passage] = []
    if is_one_track(everyone, times_s):
        found, _ = cut_passages(set_upright(everyone, tilt_of(everyone)))
    chosen: list[Passage] = []
    for passage in sorted(found or _tracked(everyone, times_s), key=lambda each: -each.area_px):
        if all(passage.start_s > own.end_s or passage.end_s < own.start_s for own in chosen):
            chosen.append(passage)
    return [passage.view for passage in sorted(chosen, key=lambda each: each.start_s)]


def _tracked(everyone: Course, times_s: FloatArray) -> list[Passage]:
    """Frame by frame, which can also say why there is no passage."""
    finder = PassageFinder()
    bodies = everyone.bodies()
    found = []
    frames = slices_between(np.searchsorted(everyone.times_s, times_s[1:]), len(bodies))
    for frame, time_s in zip(frames, times_s.tolist(), strict=False):
        found += finder.add(bodies[frame], time_s)
    found += finder.finish()
    if not found:
        raise NoWalkError(finder.why_no_walk())
    return found
