"""Decides which frames of one person's track show the whole body, walking."""

from collections.abc import Sequence

import cv2
import numpy as np

from gaitdyn.arrays import AnyArray, BoolArray, FloatArray, median
from gaitdyn.silhouettes import reasons
from gaitdyn.silhouettes.bodies import Body
from gaitdyn.silhouettes.sequence import SIZE

# Against the neighbouring second. Walking itself changes the height by 4% and the area by 25%.
_HEIGHT_TOLERANCE = 0.09
_AREA_RANGE = (0.6, 1.7)
_NEIGHBOURHOOD_S = 0.6

# The share of a normalized frame that a person covers, from a thin profile to a wide coat.
# In video, anything thinner is a sliver of the scene.
_LEAST_COVER, _MOST_COVER = {False: 0.04, True: 0.075}, 0.48

# Over this time, the shins of someone walking straight at the camera still change by this share.
_STEP_S, _LEAST_LEG_CHANGE = 0.24, 0.04

# In video, light and noise change them as much. So someone who covers less than this many heights
# a second needs the larger change of a treadmill.
_LEAST_SPEED, _LEG_CHANGE_ON_THE_SPOT = 0.05, 0.2

# A body this many times as wide as tall lies down, or the camera does.
_LYING = 1.5

# Feet that only graze the edge lift clear of it in this share of the frames, within these rows.
# Their owner stays at one distance, to within this share of the height.
_LIFTED_SHARE, _FEET, _STEADY_HEIGHT = 0.08, slice(52, SIZE), 0.05


def screen(bodies: Sequence[Body], times_s: FloatArray, from_video: bool) -> AnyArray:
    """For each body, `KEPT` or the reason to leave it out."""
    verdicts = np.full(len(bodies), reasons.KEPT, dtype=object)
    frames = np.array([body.frame for body in bodies])
    cover = _row_sums(frames.reshape(len(frames), -1)) / (255 * SIZE**2)
    verdicts[(cover < _LEAST_COVER[from_video]) | (cover > _MOST_COVER)] = reasons.NOT_A_PERSON

    heights = np.array([body.height for body in bodies], float)
    if is_cropped(bodies):
        heights /= [body.scene[0] for body in bodies]
    elif not bodies[0].is_vouched:
        for side, touches in _cutting_edges(bodies, heights).items():
            verdicts[touches] = reasons.CUT_OFF[side]
    for index, body in enumerate(bodies):
        if body.fault or body.right - body.left > _LYING * body.height:
            verdicts[index] = body.fault or verdicts[index] or reasons.LYING

    whole = np.flatnonzero(verdicts == reasons.KEPT)
    if len(whole):
        verdicts[whole[_is_broken(heights[whole], cover[whole], times_s[whole])]] = reasons.BROKEN
    whole = np.flatnonzero(verdicts == reasons.KEPT)
    if len(whole):
        change = _leg_change(frames[whole], times_s[whole])
        stands = change < _LEAST_LEG_CHANGE
        if from_video:
            on_the_spot = _speed([bodies[i] for i in whole.tolist()], times_s[whole]) < _LEAST_SPEED
            stands |= on_the_spot & (change < _LEG_CHANGE_ON_THE_SPOT)
            # A frame without neighbours has passed no comparison.
            apart = np.diff(times_s[whole], prepend=-np.inf, append=np.inf) > _NEIGHBOURHOOD_S
            verdicts[whole[apart[:-1] & apart[1:]]] = reasons.BROKEN
        verdicts[whole[stands & (verdicts[whole] == reasons.KEPT)]] = reasons.STANDING
    return verdicts


def is_cropped(bodies: Sequence[Body]) -> bool:
    """Whether the frames were already cropped to the body, so that touching an edge is normal.

    Someone too near the camera also fills the frame's height, but crosses the frame or meets
    the top edge with more than the crown of the head.
    """
    fills = np.mean([body.height >= 0.95 * body.scene[0] for body in bodies]) >= 0.6
    off_centre = [abs(body.centre_x - body.scene[1] / 2) / body.scene[0] for body in bodies]
    crown = median(np.array([body.frame[0] for body in bodies]).sum(axis=1)) / 255
    return bool(fills and np.mean(np.less(off_centre, 0.15)) >= 0.8 and crown < 0.14 * SIZE)


def running_median(values: FloatArray, times_s: FloatArray, radius_s: float) -> FloatArray:
    """The median of the values within `radius_s` of each time."""
    first = np.searchsorted(times_s, times_s - radius_s - 1e-6)
    counts = np.searchsorted(times_s, times_s + radius_s + 1e-6) - first
    places = np.arange(counts.max())
    windows = values[np.minimum(first[:, None] + places, len(values) - 1)]
    windows = np.sort(np.where(places < counts[:, None], windows, np.inf), axis=1)
    return windows[np.arange(len(values)), counts // 2]


def _cutting_edges(bodies: Sequence[Body], heights: FloatArray) -> dict[str, BoolArray]:
    at_bottom = np.array([body.bottom == body.scene[0] for body in bodies])
    grazes = np.zeros(len(bodies), bool)
    if at_bottom.mean() > 0.5:
        grazes = at_bottom & (np.abs(heights / median(heights[at_bottom]) - 1) < _STEADY_HEIGHT)
        lifts = [_lifts_a_foot(bodies[index]) for index in np.flatnonzero(grazes).tolist()]
        grazes &= grazes.mean() > 0.5 and np.mean(lifts) >= _LIFTED_SHARE
    return {
        "left": np.array([body.left == 0 for body in bodies]),
        "right": np.array([body.right == body.scene[1] for body in bodies]),
        "top": np.array([body.top == 0 for body in bodies]),
        "bottom": at_bottom & ~grazes,
    }


def _lifts_a_foot(body: Body) -> bool:
    """Whether one leg ends above the lowest row. Legs that are cut off never do."""
    feet = (body.frame[_FEET] > 127).view(np.uint8)
    pieces = cv2.connectedComponentsWithStats(feet)[2][1:].tolist()
    return any(top == 0 and 3 <= rows < len(feet) - 1 for _, top, _, rows, _ in pieces)


def _speed(bodies: Sequence[Body], times_s: FloatArray) -> FloatArray:
    """Across, down and towards the camera, in heights a second."""
    heights = np.array([body.height for body in bodies])
    before, after = (np.clip(times_s + half_s, times_s[0], times_s[-1]) for half_s in (-0.5, 0.5))
    places = [body.centre_x for body in bodies], [body.top for body in bodies], heights
    steady = (running_median(np.array(each, float), times_s, 0.25) for each in places)
    ways = [np.interp(after, times_s, each) - np.interp(before, times_s, each) for each in steady]
    return np.linalg.norm(ways, axis=0) / heights / (after - before + 1e-9)


def _is_broken(heights: FloatArray, cover: FloatArray, times_s: FloatArray) -> BoolArray:
    # Someone who approaches grows steadily, which would bias the median at both ends.
    growth = np.log(heights)
    lag = max(1, len(heights) // 3)
    if len(heights) > lag:
        rates = (growth[lag:] - growth[:-lag]) / (times_s[lag:] - times_s[:-lag])
        growth -= median(rates) * (times_s - times_s[0])
    odd_height = np.abs(growth - running_median(growth, times_s, _NEIGHBOURHOOD_S))
    area = cover / running_median(cover, times_s, _NEIGHBOURHOOD_S)
    return (odd_height > _HEIGHT_TOLERANCE) | (area < _AREA_RANGE[0]) | (area > _AREA_RANGE[1])


def _leg_change(frames: AnyArray, times_s: FloatArray) -> FloatArray:
    shins = frames[:, 3 * SIZE // 4 :].reshape(len(frames), -1)
    area = _row_sums(shins) + 1.0
    later = np.minimum(np.searchsorted(times_s, times_s + _STEP_S - 1e-6), len(frames) - 1)
    earlier = np.maximum(np.searchsorted(times_s, times_s - _STEP_S + 1e-6) - 1, 0)
    # Slight changes of grey along the edge are noise, so only clear ones count.
    changed = (
        np.asarray(cv2.absdiff(shins[other], shins), np.uint8) >> 7 for other in (earlier, later)
    )
    change = 255 * np.maximum(*map(_row_sums, changed)) / area
    return running_median(change, times_s, _NEIGHBOURHOOD_S)


def _row_sums(pixels: AnyArray) -> AnyArray:
    # Ten times as fast as NumPy, which widens every byte first.
    return cv2.reduce(pixels, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
