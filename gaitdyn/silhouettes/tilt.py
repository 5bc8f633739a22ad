"""Measures how far a camera is off level, and sets its bodies upright."""

import math

import cv2
import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import AnyArray, median
from gaitdyn.silhouettes.course import Course
from gaitdyn.silhouettes.screening import is_cropped
from gaitdyn.silhouettes.sequence import SIZE, evenly_spread

# Fewer whole bodies than this show no lean that lasts.
_LEAST_BODIES = 6
_SAMPLES = 64

# Rows of a normalized frame. The feet are left out, because shadows cling to them.
_BODY = slice(2, 58)
_TRUNK = slice(2, 32)
_LEGS = slice(32, 58)

# A path is seen from the side if, within half of it, the walker covers this many body heights and
# grows by less than this share for each of them.
_LEAST_WAY = 0.3
_MOST_GROWTH = 0.08

# In degrees.
_LEAST_SLOPE = 7.5  # a straight path slopes nearly this much under a high camera
_OWN_LEAN = 7.0  # how far a walker leans, or seems to
_LEAN_ALONE = 10.0  # the least lean that counts without a path to go by
_LEAST_LEAN = 3.0  # a body that leans less stands on a slope, if anything
_MOST_TILT = 40.0

# A tilt shows in the body as in the path, and in each half as in the whole, by at least this share.
_SHARED = 0.45

# Someone who comes nearer grows by more than this share.
_CLEAR_GROWTH = 0.2

# Seen from above, upright lines meet at least this many picture heights below the middle.
_NADIR = 1.2

# Frames are turned at twice their size, on a canvas with room for their corners.
_ZOOM = 2
_CANVAS = 3 * SIZE


def tilt_of(course: Course) -> float:
    """By how many degrees the picture is turned clockwise; 0 unless one person's track shows it.

    A stoop leans only the body, and a ramp or a diagonal slopes only the path. A camera that is
    off level turns both by one angle.
    """
    if is_cropped(course):
        return 0.0
    is_whole = (
        ~course.touches_edge()
        & (course.area > median(course.area) / 2)
        & (course.height > course.right - course.left)
    )
    if np.count_nonzero(is_whole) < _LEAST_BODIES:
        return 0.0
    whole = course.at(evenly_spread(np.flatnonzero(is_whole), _SAMPLES))
    usual = _core.mean_frame(np.ascontiguousarray(whole.frames))
    lean_deg = _lean_deg(usual[_BODY])
    if not _LEAST_LEAN < abs(lean_deg) < _MOST_TILT:
        return 0.0

    slope_deg = _side_on_slope_deg(whole)
    if slope_deg is not None:
        if abs(slope_deg) < _LEAST_SLOPE:
            return 0.0
        if abs(slope_deg - lean_deg) < _OWN_LEAN and lean_deg / slope_deg > _SHARED:
            return slope_deg
        # The path is not quite straight across, and neither measure is the better one.
        if abs(lean_deg) > _OWN_LEAN and _SHARED < lean_deg / slope_deg < 1:
            return (slope_deg + lean_deg) / 2

    # Without a path to go by, neither a stoop nor perspective may explain the lean.
    halves = [_lean_deg(usual[rows]) / lean_deg for rows in (_TRUNK, _LEGS)]
    perspective_deg = max(np.sign(lean_deg) * _perspective_deg(whole), 0)
    if min(halves) < _SHARED or abs(lean_deg) < max(_LEAN_ALONE, _OWN_LEAN + perspective_deg):
        return 0.0
    # Rows cross a leaning head and feet at a slant, which hides some of the lean.
    nearly_upright = cv2.warpAffine(usual, _turning(lean_deg, 1, SIZE), (SIZE, SIZE))
    return lean_deg + _lean_deg(nearly_upright[_BODY])


def set_upright(course: Course, tilt_deg: float) -> Course:
    """With the frames and heights that a level camera would give. The boxes stay the source's."""
    if not tilt_deg:
        return course
    frames = course.frames.copy()
    heights = course.height.copy()
    turning = _turning(tilt_deg, _ZOOM, _CANVAS)
    masks = np.array([cv2.warpAffine(each, turning, (_CANVAS, _CANVAS)) > 127 for each in frames])
    found = Course.in_masks(masks.view(np.uint8), np.arange(len(masks), dtype=float))
    found = found.at(np.flatnonzero(found.is_largest))
    places = found.times_s.astype(int)
    frames[places] = found.frames
    heights[places] *= found.height / (_ZOOM * SIZE)
    return course._replace(frames=frames, height=heights)


def _turning(tilt_deg: float, zoom: int, canvas_px: int) -> AnyArray:
    """The matrix that undoes a tilt of a normalized frame, in the middle of a square canvas."""
    middle = (SIZE - 1) / 2
    matrix = np.array(cv2.getRotationMatrix2D((middle, middle), tilt_deg, zoom), float)
    matrix[:, 2] += (canvas_px - SIZE) / 2
    return matrix


def _lean_deg(image: AnyArray) -> float:
    """Of the line through the middles of an image's rows; positive if its top lies to the right."""
    middles = image @ (np.arange(SIZE) - (SIZE - 1) / 2) / (image.sum(axis=1) + 1e-3)
    rows = np.arange(len(middles)) - (len(middles) - 1) / 2
    return -math.degrees(math.atan(rows @ middles / (rows @ rows)))


def _perspective_deg(course: Course) -> float:
    """The most that a high camera could make this body lean: outwards, away from the middle."""
    # The head of someone who nears a low camera stays at about one height in the picture.
    growth_px = float(np.ptp(course.height))
    if growth_px > 2 * np.ptp(course.top) and growth_px > _CLEAR_GROWTH * median(course.height):
        return 0.0
    aside = np.mean((course.centre_x - course.scene_width / 2) / course.scene_height)
    return math.degrees(math.atan(aside / _NADIR))


def _side_on_slope_deg(course: Course) -> float | None:
    """Of the head's path; positive if it falls to the right. None unless it is seen side on."""
    order = np.argsort(course.centre_x)
    half = len(order) // 2
    left, right = order[:half], order[-half:]
    across, down, taller = (
        median(values[right] - values[left])
        for values in (course.centre_x, course.top, course.height)
    )
    if across < _LEAST_WAY * median(course.height) or abs(taller) > _MOST_GROWTH * across:
        return None
    return math.degrees(math.atan(down / across))
