"""The empty scene as a running Gaussian for each pixel, and what differs from it."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import AnyArray, BoolArray, ByteArray, FloatArray
from gaitdyn.segmenters.scene.cutout import ZOOM, cut_out
from gaitdyn.segmenters.scene.morphology import dilated, rectangle
from gaitdyn.segmenters.scene.steadying import Steadier

# A changed pixel lies further from its mean than both of these.
_DEVIATIONS = 3.5  # standard deviations
_LEAST_CHANGE = 6.0  # grey levels

_MEMORY_S = 2.0
_LEARN_EVERY_S = 0.19
_TIDY_EVERY_S = 0.5

# Whatever keeps still for this long becomes part of the scene.
_PARKED_S = 10.0

# With this share of the frame changed, the camera has moved or the lights have.
_NEW_SCENE_SHARE = 0.6

# A patch of change that exceeds both of these is no person.
_SPRAWL_WIDTH = 0.6  # share of the frame's width
_SPRAWL_AREA = 0.2  # share of the frame's area

# The model is lost once it has not fitted the frames for this long.
_LOST_S = 1.5

# Limits on an outline's sharpness in the frame, divided by its sharpness in the model.
_GHOST_EDGE = 0.7  # below it, the outline is of something that has left
_ONLY_IN_FRAME = 1.7  # above it, the outline is in the frame alone

# Someone stays in a place if it has changed in this share of the first frames.
_STAYING_SHARE = 0.7

# A pixel within this many grey levels of the guess at what lies behind someone shows the scene.
_NEAR_GUESS = 40

# The model is moved after the camera once that has drifted this far.
_DRIFT_PX = 2.0

# However well the frame is steadied, an edge of the scene may still be off by this much.
_JITTER_PX = 0.4

# The largest factors by which exposure is corrected.
_MOST_GAIN = 2.0  # in a frame
_SAMPLE_GAIN = 1.5  # in a first sample of the scene

# A blank picture is flat, and nearly black or white. In grey levels:
_LEAST_CONTRAST = 2.0  # a flat picture's standard deviation is below this
_BLACK = 12  # how near its mean is to black or white

_LEAST_HEIGHT_PX = 20
_Box = tuple[slice, slice]


class RunningGaussian:
    """Finds what moves in front of a fixed camera.

    Parameters
    ----------
    samples : sequence of uint8 ndarray of shape (height, width, 3)
        Frames from the first seconds. People may be in any of them, and a part of the scene that
        is free in none is guessed from its surroundings.
    empty_scene : uint8 ndarray, optional
        A picture of the same size with nobody in it, to start from.

    Attributes
    ----------
    is_lost : bool
        Whether the scene has become another, so that a new model should take over.
    """

    _steadier: Steadier
    _covered: BoolArray

    def __init__(self, samples: Sequence[ByteArray], empty_scene: ByteArray | None = None) -> None:
        samples = _evenly_lit(samples)
        steadier = Steadier(median_picture(np.stack(samples[: len(samples) // 2 + 1])))
        steady = np.stack([steadier.steadied(sample) for sample in samples])
        steadier.pose = np.eye(2, 3)
        scene = median_picture(steady) if empty_scene is None else steadier.steadied(empty_scene)
        self._restart(scene, _variance(steady, scene))
        if empty_scene is None:
            for sample in steady:
                for box, region in self._regions(self._changed(self._distance(sample))):
                    partial = region.sum() < _NEW_SCENE_SHARE * self._covered.size
                    if partial and _is_ghost(sample[box], self.scene[box], region):
                        self._absorb(sample, box, region)
            self._paint_out_stayers(steady)
            self._restart(self.scene, _variance(steady, self.scene))
        self._learned_s = self._tidied_s = -np.inf
        self._misfit_since_s = np.inf
        self.is_lost = False

    def mask(self, frame: ByteArray, time_s: float) -> ByteArray:
        """1 on whatever is not the scene or a shadow, at `ZOOM` times the frame's size."""
        mask = np.zeros((ZOOM * frame.shape[0], ZOOM * frame.shape[1]), np.uint8)
        # A fade, a flash or a blackout must not be learned.
        if not _are_alike(light := _light(frame), self._scene_light, _MOST_GAIN):
            self._note_fit(_is_blank(light), time_s)
            return mask
        # Moving the model blurs it and jolts the tracks, so it waits for an empty frame if it can.
        if self._steadier.motion_px > _DRIFT_PX * (3 if self._covered.any() else 1):
            self._follow_camera(frame)
        frame = self._steadier.steadied(frame, self._covered)
        distance = self._distance(frame)
        changed = self._changed(distance)
        self._covered = np.zeros(changed.shape, bool)
        regions = list(self._regions(changed))
        for box, region in regions:
            self._covered[box] |= region
        upheaval = cv2.countNonZero(changed) > _NEW_SCENE_SHARE * changed.size
        sprawls = any(_sprawls(region, changed) for _, region in regions)
        self._note_fit(not (upheaval or sprawls), time_s)
        if not upheaval:
            for box, region in regions:
                zoomed = tuple(slice(ZOOM * side.start, ZOOM * side.stop) for side in box)
                at_bottom = box[0].stop == len(frame)
                mask[zoomed] |= cut_out(
                    frame[box], self.scene[box], self._threshold[box], region, at_bottom
                )

        if time_s - self._learned_s >= _LEARN_EVERY_S:
            self._learn(frame, distance)
            self._learned_s = time_s
        if time_s - self._tidied_s >= _TIDY_EVERY_S:
            self._tidy(frame, regions)
            self._tidied_s = time_s
        return mask

    def _note_fit(self, fits: bool, time_s: float) -> None:
        self._misfit_since_s = np.inf if fits else min(self._misfit_since_s, time_s)
        self.is_lost = time_s - self._misfit_since_s > _LOST_S

    def _restart(self, scene: ByteArray, variance: FloatArray) -> None:
        self._mean = scene.astype(np.float32)
        self._variance = variance
        self._covered = np.zeros(variance.shape, bool)
        self._still_s = np.zeros(variance.shape, np.float32)
        self._earlier = scene
        self._publish()
        self._steadier = Steadier(self.scene)

    def _paint_out_stayers(self, samples: ByteArray) -> None:
        """Guess the scene behind someone who moves in one place throughout, as when head-on."""
        busy = np.zeros(self._covered.shape, np.uint8)
        for sample in samples:
            busy += _grown(self._changed(self._distance(sample)))
        for box, patch in _patches((busy > 2).view(np.uint8), len(busy) // 4):
            staying = (patch & (busy[box] >= _STAYING_SHARE * len(samples))).any(axis=1)
            upright = staying.mean() > 0.4 and patch.shape[1] < 2 * patch.shape[0]
            if upright and _is_in_model(samples[:, *box], self.scene[box], patch):
                self._mean[box] = self.scene[box] = _guessed(
                    samples[:, *box], self.scene[box], patch
                )

    def _follow_camera(self, frame: ByteArray) -> None:
        """Move the model to where the camera now points. The frame fills in what is new."""
        pose = self._steadier.pose
        size = frame.shape[1::-1]
        exposure = (self.scene.mean() + 1) / (frame.mean() + 1)
        inner = cv2.copyMakeBorder(frame[1:-1, 1:-1], 1, 1, 1, 1, cv2.BORDER_REPLICATE)
        moved = cv2.warpAffine(self._mean, pose, size, None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
        known = cv2.warpAffine(np.ones_like(self._variance), pose, size) > 0.5
        mean = np.where(known[..., None], moved, inner * exposure)
        variance = cv2.warpAffine(self._variance, pose, size, borderMode=cv2.BORDER_REPLICATE)
        self._restart(mean.clip(0, 255).round().astype(np.uint8), np.asarray(variance))

    def _publish(self) -> None:
        self.scene: AnyArray = cv2.convertScaleAbs(self._mean)
        spread = cv2.sqrt(cv2.blur(self._variance, (3, 3)))
        grey = cv2.blur(cv2.cvtColor(self.scene, cv2.COLOR_BGR2GRAY), (3, 3))
        slope = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        least = cv2.convertScaleAbs(slope, alpha=_JITTER_PX / 2, beta=_LEAST_CHANGE)
        self._threshold: AnyArray = cv2.max(cv2.convertScaleAbs(spread, alpha=_DEVIATIONS), least)
        self._scene_light: tuple[float, float] = _light(self.scene)
        self._soft_scene: AnyArray = _softened(self.scene)

    def _distance(self, frame: ByteArray) -> ByteArray:
        return _core.colour_distance(_softened(frame), self._soft_scene)

    def _changed(self, distance: ByteArray) -> ByteArray:
        return np.asarray(cv2.medianBlur((distance > self._threshold).view(np.uint8), 3))

    def _regions(self, changed: ByteArray) -> Iterator[tuple[_Box, BoolArray]]:
        """Patches of change with a margin, which also joins the pieces of one body."""
        if changed.any():
            yield from _patches(_grown(changed), _LEAST_HEIGHT_PX + _reach(changed))

    def _learn(self, frame: ByteArray, distance: ByteArray) -> None:
        free = (~self._covered).view(np.uint8)
        rate = _LEARN_EVERY_S / _MEMORY_S
        cv2.accumulateWeighted(frame, self._mean, rate, free)
        squares = np.square(np.minimum(distance, self._threshold), dtype=np.float32)
        cv2.accumulateWeighted(squares, self._variance, rate, free)
        self._publish()

    def _tidy(self, frame: ByteArray, regions: list[tuple[_Box, BoolArray]]) -> None:
        """Take in what has left the scene or come to rest in it."""
        moving = self._changed(_distance(frame, self._earlier))
        self._still_s = np.where(moving, np.float32(0), self._still_s + _TIDY_EVERY_S)
        self._earlier = frame
        for box, region in regions:
            still_s = np.percentile(self._still_s[box][region], 3)
            if still_s >= _PARKED_S or (still_s and _is_ghost(frame[box], self.scene[box], region)):
                self._absorb(frame, box, region)
        self._steadier = Steadier(self.scene, self._steadier.pose)

    def _absorb(self, frame: ByteArray, box: _Box, region: BoolArray) -> None:
        self._mean[box][region] = self.scene[box][region] = frame[box][region]
        self._soft_scene = _softened(self.scene)


def median_picture(frames: ByteArray) -> ByteArray:
    """Each pixel's median over frames (count, height, width, 3)."""
    return _ranked(frames, len(frames) // 2)


def _sprawls(region: BoolArray, frame: ByteArray) -> bool:
    is_wide = region.shape[1] > max(_SPRAWL_WIDTH * frame.shape[1], region.shape[0])
    return is_wide and bool(np.count_nonzero(region) > _SPRAWL_AREA * frame.size)


def _light(image: AnyArray) -> tuple[float, float]:
    """Brightness and contrast."""
    means, spreads = cv2.meanStdDev(image[::4])
    return sum(means.ravel().tolist()) / len(means), max(spreads.ravel().tolist())


def _is_blank(light: tuple[float, float]) -> bool:
    brightness, contrast = light
    return contrast < _LEAST_CONTRAST and not _BLACK < brightness < 255 - _BLACK


def _are_alike(one: tuple[float, float], other: tuple[float, float], gain: float) -> bool:
    if _is_blank(one) and not _is_blank(other):
        return False
    return 1 / gain < (one[0] + 1) / (other[0] + 1) < gain


def _evenly_lit(samples: Sequence[ByteArray]) -> Sequence[ByteArray]:
    """Without those of a fade or a blackout."""
    lights = [_light(sample) for sample in samples]
    shown = sorted(light for light in lights if not _is_blank(light)) or lights
    usual = shown[len(shown) // 2]
    return [
        s
        for s, light in zip(samples, lights, strict=True)
        if _are_alike(light, usual, _SAMPLE_GAIN)
    ]


def _ranked(frames: ByteArray, rank: int) -> ByteArray:
    """Each pixel's value of the given rank. Found bit by bit, which is far quicker than sorting."""
    value = np.zeros(frames.shape[1:], np.uint8)
    for bit in 128, 64, 32, 16, 8, 4, 2, 1:
        below = (frames < value + bit).sum(axis=0, dtype=np.uint16)
        value += (below <= rank) * np.uint8(bit)
    return value


def _distance(frame: ByteArray, scene: ByteArray) -> ByteArray:
    return _core.colour_distance(_softened(frame), _softened(scene))


def _softened(image: AnyArray) -> AnyArray:
    return cv2.GaussianBlur(image, (3, 3), 0)


def _variance(frames: ByteArray, scene: ByteArray) -> FloatArray:
    distances = median_picture(np.stack([_distance(frame, scene) for frame in frames]))
    spread = 1.5 * cv2.blur(distances.astype(np.float32), (3, 3))
    # Where someone lingered, the spread is theirs and not the camera's.
    return np.square(np.minimum(spread, 2 * np.median(spread) + 1), dtype=np.float32)


def _reach(image: ByteArray) -> int:
    return 2 * max(3, min(image.shape) // 60) + 1


def _grown(changed: ByteArray) -> AnyArray:
    return dilated(changed, rectangle(_reach(changed), _reach(changed) // 2))


def _patches(marked: ByteArray, least_height_px: int) -> Iterator[tuple[_Box, BoolArray]]:
    """Each connected patch with its holes filled: its box, and its pixels in that."""
    outlines, _ = cv2.findContours(marked, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    for points in outlines:
        x, y, width, height = cv2.boundingRect(points)
        if height >= least_height_px:
            patch = np.zeros((height, width), np.uint8)
            cv2.drawContours(patch, [points], 0, 1, cv2.FILLED, offset=(-x, -y))
            yield (slice(y, y + height), slice(x, x + width)), patch.view(bool)


def _guessed(samples: ByteArray, scene: ByteArray, hidden: BoolArray) -> ByteArray:
    """The scene with each row blended across someone's width. A shadow beside them is left."""
    left, right = np.flatnonzero(hidden[: len(hidden) // 2].any(axis=0))[[0, -1]]
    guess = scene.copy()
    across = np.linspace(scene[:, left], scene[:, right], right - left + 1, axis=1)
    guess[:, left : right + 1] = across.round()
    closest = np.where(hidden[..., None], guess, scene)
    gap = hidden * np.uint8(_NEAR_GUESS)
    for sample in samples:
        distance = _distance(sample, guess)
        closest[distance < gap] = sample[distance < gap]
        gap = np.minimum(gap, distance)
    return closest


def _is_in_model(samples: ByteArray, scene: ByteArray, region: BoolArray) -> bool:
    """Whether the model holds a likeness of the person in the samples, with edges like theirs."""
    return bool(np.median([_edge_ratio(each, scene, region) for each in samples]) < _ONLY_IN_FRAME)


def _is_ghost(frame: ByteArray, scene: ByteArray, region: BoolArray) -> bool:
    return _edge_ratio(frame, scene, region) < _GHOST_EDGE


def _edge_ratio(frame: ByteArray, scene: ByteArray, region: BoolArray) -> float:
    """How sharp the outline of a difference is in the frame, against the model."""
    distance = _distance(frame, scene) * region
    _, inside = cv2.threshold(distance, 0, 1, cv2.THRESH_OTSU)
    around = np.ones((3, 3), np.uint8)
    outline = cv2.morphologyEx(inside, cv2.MORPH_GRADIENT, around)
    now, before = (
        sum(cv2.mean(cv2.morphologyEx(image, cv2.MORPH_GRADIENT, around), outline))
        for image in (frame, scene)
    )
    return float((now + 1) / (before + 1))
