"""Whether one video takes up, in the middle of a movement, where another stops.

Only the pictures can tell. Names and dates also run on between clips that are hours apart.
"""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path

import cv2
import numpy as np

from gaitdyn.base.arrays import AnyArray, BoolArray, ByteArray
from gaitdyn.errors import InputError
from gaitdyn.sources.options import Setup
from gaitdyn.sources.video import Video

# Frames are compared in copies of at most this many pixels.
_PIXELS = 60_000

# So many frames on either side show what is usual.
_FRAMES = 6

# Some recorders begin a file with the end of the one before, for up to this long.
_LONGEST_OVERLAP_S = 2.0

# A pixel's change counts as far as it exceeds this many levels.
_NOISE = 8

# With less change than this from frame to frame, summed over the pixels, nothing moves.
_LEAST_MOTION = 200

# A frame that differs from another by under this share of the motion is the same one.
_REPEAT_SHARE = 0.25

# Motion that starts this often within the longest overlap is that of repeated frames.
_REPEATING = 3

# At least this share of the motion after the seam is within a step of that before it.
_LEAST_IN_PLACE = 0.1
_STEP = np.ones((15, 15), np.uint8)

# Surprises count only this near to what moves.
_AROUND = np.ones((5, 5), np.uint8)
_NEXT_ROWS = np.ones((3, 1), np.uint8)

# The seam may surprise by this factor on what is usual, plus a share of the motion. A new file
# starts with a key frame, which changes every pixel a little.
_MOST_SURPRISE = 1.2
_KEY_FRAME_SHARE = 0.045

# Of the pixels that change at the seam, this share more than usual may be of new colours.
_MOST_NEW_COLOUR = 0.2
_COLOUR_BINS = 4

# The optical flow needs pictures of this size.
_LEAST_SIDE_PX = 24


def overlap_of(before: Path, after: Path) -> int | None:
    """How many of the first frames of `after` repeat `before`; None if it does not continue it."""
    try:
        start = list(islice(_small_frames(Video(after, Setup())), _FRAMES))
        if len(start) == _FRAMES and _motion(start) < _LEAST_MOTION:
            return None
        end = _last_frames(before)
    except (InputError, OSError):
        return None  # reading proper reports it
    if len(end) < 3 or not start or end[0].shape != start[0].shape:
        return None
    if overlap := _repeated(end, start):
        return overlap
    if not _is_moving(end, start):
        return None
    end = end[-_FRAMES:]
    if _is_in_place(end, start) and _keeps_colours(end, start) and _is_smooth(end, start):
        return 0
    return None


def _small_frames(video: Video) -> Iterator[ByteArray]:
    for frame in video.frames():
        height, width = frame.image.shape[:2]
        factor = math.ceil(math.sqrt(height * width / _PIXELS))
        size = max(width // factor, _LEAST_SIDE_PX), max(height // factor, _LEAST_SIDE_PX)
        small = cv2.resize(frame.image, size, interpolation=cv2.INTER_AREA)
        yield np.asarray(cv2.GaussianBlur(small, (5, 5), 0))


def _last_frames(path: Path) -> list[ByteArray]:
    video = Video(path, Setup())
    count = round(_LONGEST_OVERLAP_S * video.fps) + _FRAMES
    video.skip_to_last(count)
    return list(deque(_small_frames(video), maxlen=count))


def _repeated(end: Sequence[ByteArray], start: Sequence[ByteArray]) -> int:
    """How many frames at the end are those at the start."""

    def difference(overlap: int) -> float:
        return max(map(_change, end[-overlap:], start))

    best = min(range(1, len(end) + 1), key=difference)
    # Empty scenes are alike too.
    motion = min(_motion(end[-best - 1 :]), _motion(start[: best + 1]))
    return best if motion >= _LEAST_MOTION and difference(best) < _REPEAT_SHARE * motion else 0


def _is_moving(end: Sequence[ByteArray], start: Sequence[ByteArray]) -> bool:
    """At the seam itself, unless the recorder repeats frames and so keeps stopping and starting."""
    moves = [_change(*step) >= _LEAST_MOTION for step in pairwise([*end, start[0]])]
    restarts = sum(now and not earlier for earlier, now in pairwise(moves))
    return moves[-1] or (restarts >= _REPEATING and any(moves[-_FRAMES:]))


def _is_in_place(end: Sequence[ByteArray], start: Sequence[ByteArray]) -> bool:
    """Whether things go on moving where they did, and not one leaves as another comes."""
    if len(start) < _FRAMES:
        return True  # too short to show where
    before, after = _moved(end), _moved(start)
    reach = cv2.dilate(before, _STEP) > 0
    return bool(after[reach].sum() > _LEAST_IN_PLACE * after.sum())


def _keeps_colours(end: Sequence[ByteArray], start: Sequence[ByteArray]) -> bool:
    usual = max(_new_colour(*step) for step in [*pairwise(end), *pairwise(start)])
    return _new_colour(end[-1], start[0]) <= usual + _MOST_NEW_COLOUR


def _is_smooth(end: Sequence[ByteArray], start: Sequence[ByteArray]) -> bool:
    """Whether the step from one to the other is as well foreseen as those within them."""
    near = cv2.dilate(np.maximum(_moved(end), _moved(start)), _AROUND) > 0
    backwards = start[::-1]
    # Row by row, because swinging legs always surprise, and a head only if it is someone else's.
    usual = np.max([*_surprises(end, near), *_surprises(backwards, near)], axis=0)
    usual = cv2.dilate(usual, _NEXT_ROWS)
    onward = _surprises([*end[-2:], start[0]], near)
    back = _surprises([*backwards[-2:], end[-1]], near)
    across = np.min([*onward, *back], axis=0)
    unusual = np.maximum(across - _MOST_SURPRISE * usual, 0).sum()
    return bool(unusual < _KEY_FRAME_SHARE * max(_motion(end), _motion(start)))


def _moved(frames: Sequence[ByteArray]) -> AnyArray:
    """Each pixel's largest change."""
    still = np.zeros(frames[0].shape[:2], np.uint8)
    return np.maximum.reduce([still, *(_excess(*step) for step in pairwise(frames))])


def _motion(frames: Iterable[ByteArray]) -> float:
    return max((_change(*step) for step in pairwise(frames)), default=0)


def _change(one: AnyArray, other: AnyArray) -> float:
    return float(_excess(one, other).sum())


def _excess(one: AnyArray, other: AnyArray) -> AnyArray:
    difference = np.maximum.reduce(cv2.split(cv2.absdiff(one, other)))
    return np.maximum(difference, _NOISE) - _NOISE


def _new_colour(one: ByteArray, other: ByteArray) -> float:
    """The share of the changed pixels whose colours have not merely moved."""
    changed = (_excess(one, other) > 0).view(np.uint8)
    before, after = (
        cv2.calcHist([each], [0, 1, 2], changed, [_COLOUR_BINS] * 3, [0, 256] * 3)
        for each in (one, other)
    )
    return float(np.abs(before - after).sum() / (2 * changed.sum() + _LEAST_MOTION))


def _surprises(frames: Sequence[ByteArray], where: BoolArray) -> Iterator[AnyArray]:
    """How far each frame's rows are from what the two before would give, if all moved on alike."""
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    rows, columns = np.indices(frames[0].shape[:2], np.float32)
    for first, second, third in zip(frames, frames[1:], frames[2:], strict=False):
        first_grey, second_grey = (cv2.cvtColor(f, cv2.COLOR_BGR2GRAY) for f in (first, second))
        back = flow.calc(second_grey, first_grey, np.empty(0))
        origins = columns + back[..., 0], rows + back[..., 1]
        expected = cv2.remap(second, *origins, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        yield (_excess(expected, third) * where).sum(axis=1, keepdims=True, dtype=np.float32)
