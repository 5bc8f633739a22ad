"""Whether a passage as a whole shows one walker."""

import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import ByteArray, FloatArray
from gaitdyn.silhouettes import reasons
from gaitdyn.silhouettes.phase import step_rhythm
from gaitdyn.silhouettes.profiles import row_profiles
from gaitdyn.silhouettes.sequence import SIZE, Silhouettes

# Rows of a normalized frame.
_HEAD = slice(0, 7)
_NECK = slice(6, 11)
_CHEST = slice(14, 26)
_UPPER = slice(0, 32)
_TRUNK = slice(10, 32)
_WAIST = slice(18, 40)

# The shape of a person.
_LEAST_UPRIGHTNESS = 1.2  # height over width
_WIDEST_HEAD = 0.85  # the head's width, as a share of the trunk's
_LEAST_SHOULDERS = 1.4  # the chest's width over the neck's, unless seen from the side
_WIDEST_NECK_PX = 16  # with long hair or a hood
_LEAST_CONSTANCY = 0.6  # the share of its shape that the upper half keeps from frame to frame
_TRUNK_CONSTANCY = 0.75  # the same, where there are no legs to go by
_MOST_LEAN = 0.45  # the upper half's slope, in columns per row
_MOST_GAPS = 0.08  # the share of the rows that are empty
_MOST_COVER = 0.33  # the share of the frame that is covered

# Two people, one above the other, are too thin for their height. One person is as thin only from
# the side, where the legs swing wide. So the least cover falls as the swing grows.
_SWINGS_PX = (1.0, 4.0)
_LEAST_COVERS = (0.14, 0.11)  # shares of the frame, at those swings

# Where one's feet meet the other's head, the shape narrows to less than this share of the trunk.
_LEAST_WAIST = 0.25

# Legs that swing by this much in time are stepping.
_CLEAR_SWING_PX = 1.5

# The flicker of clutter does not swing this far.
_STRIDE_SWING_PX = 3.5

# Legs swing less when seen head-on. The least swing, by whether the shape nears or leaves the
# camera (True) or stays at one distance (False).
_HEAD_ON_SWINGS_PX = {True: 0.25, False: 0.6}

# Only a slim shape whose upper half hardly changes is believed to be seen head-on.
_HEAD_ON_COVER = 0.29  # the greatest share of the frame that it covers
_HEAD_ON_CONSTANCY = 0.8  # its least `constancy`


def is_stacked(view: Silhouettes) -> bool:
    """Whether it is beyond doubt that the shape is two people, one above the other."""
    rows_px = _core.mean_frame(np.ascontiguousarray(view.frames[::4])).sum(axis=1) / 255
    return bool(rows_px.sum() < min(_LEAST_COVERS) * SIZE**2) and _is_pinched(rows_px)


def of_shape(view: Silhouettes) -> str:
    """Why this is a car, a flag, a flicker or a fragment; `KEPT` if it looks like a person."""
    width, height = np.median(view.boxes_px[:, 2:] - view.boxes_px[:, :2], axis=0)
    profiles = row_profiles(view.frames)
    rows_px, widths_px = profiles.area_px.mean(axis=0), profiles.width_px.mean(axis=0)
    is_gapped = np.mean(profiles.area_px[:, 2:-6] < 0.5) > _MOST_GAPS
    if is_gapped or _is_pinched(rows_px) or constancy(view) < _LEAST_CONSTANCY:
        return reasons.BROKEN
    upper = view.frames[:, _UPPER].mean(axis=0)
    middles = upper @ (np.arange(SIZE) - SIZE / 2) / (upper.sum(axis=1) + 1)
    is_odd = (
        height < _LEAST_UPRIGHTNESS * width
        or widths_px[_HEAD].mean() > _WIDEST_HEAD * widths_px[_TRUNK].max()
        or abs(np.polyfit(np.arange(len(middles)), middles, 1)[0]) > _MOST_LEAN
        or rows_px.mean() > _MOST_COVER * SIZE
    )
    return reasons.NOT_A_PERSON if is_odd else reasons.KEPT


def of_steps(view: Silhouettes, nears: bool) -> str:
    """`KEPT` if the legs are those of one walker, who `nears` or leaves the camera, or does not."""
    rhythm = step_rhythm(view)
    swing_px = rhythm.swing_px
    cover = view.frames.mean() / 255
    if cover < np.interp(swing_px, _SWINGS_PX, _LEAST_COVERS):
        return reasons.STACKED
    is_head_on = (
        swing_px > _HEAD_ON_SWINGS_PX[nears]
        and (nears or rhythm.keeps_time)
        and cover < _HEAD_ON_COVER
        and constancy(view) > _HEAD_ON_CONSTANCY
    )
    return reasons.KEPT if swing_px > _CLEAR_SWING_PX or is_head_on else reasons.NOT_STEPPING


def takes_strides(view: Silhouettes) -> bool:
    """Whether the legs swing as wide as they do from the side."""
    return step_rhythm(view).swing_px > _STRIDE_SWING_PX


def is_upper_body(frames: ByteArray) -> bool:
    """Whether there is a head on a trunk that keeps its shape, however much is missing below."""
    widths_px = np.median(row_profiles(frames).width_px, axis=0)
    has_head = widths_px[_HEAD].mean() < _WIDEST_HEAD * widths_px[_TRUNK].max()
    return bool(has_head) and _constancy(frames) > _TRUNK_CONSTANCY


def has_shoulders(view: Silhouettes) -> bool:
    """Whether the shape widens below a head, as a person's does unless seen from the side."""
    widths_px = np.median(row_profiles(view.frames).width_px, axis=0)
    neck_px = widths_px[_NECK].mean()
    return bool(neck_px < min(_WIDEST_NECK_PX, widths_px[_CHEST].mean() / _LEAST_SHOULDERS))


def constancy(view: Silhouettes) -> float:
    """How far a frame's upper half usually coincides with the median one."""
    return _constancy(view.frames)


def _constancy(frames: ByteArray) -> float:
    upper = frames[:, _UPPER]
    usual = np.median(upper, axis=0).astype(np.uint8)
    shared, either = (each(upper, usual).sum(axis=(1, 2)) for each in (np.minimum, np.maximum))
    return float(np.median(shared / (either + 1)))


def _is_pinched(rows_px: FloatArray) -> bool:
    return bool(rows_px[_WAIST].min() < _LEAST_WAIST * rows_px[_TRUNK].max())
