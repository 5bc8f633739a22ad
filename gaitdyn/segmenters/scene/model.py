"""The empty scene as a running Gaussian for each pixel, and what differs from it."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import cv2
import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import AnyArray, BoolArray, ByteArray, FloatArray
from gaitdyn.segmenters.light import differs_throughout, likeness, thumbnail
from gaitdyn.segmenters.motion import softened_grey
from gaitdyn.segmenters.scene.cutout import ZOOM, cut_out
from gaitdyn.segmenters.scene.ghosts import guessed, is_ghost, is_in_model
from gaitdyn.segmenters.scene.lighting import (
    SAME_PLACE,
    Exposure,
    evenly_lit,
    grey_thumbnail,
    relit,
)
from gaitdyn.segmenters.scene.patches import Box, grown, grown_patches, patches, sprawls
from gaitdyn.segmenters.scene.pictures import (
    colour_distance,
    median_picture,
    noise_of,
    softened,
    variance_of,
)
from gaitdyn.segmenters.scene.steadying import Steadier

# A changed pixel lies further from its mean than both of these.
_DEVIATIONS = 3.5  # standard deviations
_LEAST_CHANGE = 6.0  # grey levels

# In a dark scene everything differs less, and the second falls to a share of itself.
_DUSK_LEVELS = (50, 70)  # the scene's brightness
_DUSK_SHARES = (0.5, 1.0)

_MEMORY_S = 2.0
_LEARN_EVERY_S = 0.19
_TIDY_EVERY_S = 0.5

# Whatever keeps still for this long becomes part of the scene.
_PARKED_S = 10.0

# With this share of the frame changed, the camera has moved or the lights have.
_NEW_SCENE_SHARE = 0.6

# The model is lost once it has not fitted the frames for this long.
_LOST_S = 1.5

# A patch keeps still if less than this share of it changes from one first frame to the next.
_STILL_SHARE = 0.1

# Someone stays in a place if it has changed in this share of the first frames.
_STAYING_SHARE = 0.7

# The model is moved after the camera once that has drifted this far.
_DRIFT_PX = 2.0

# However well the frame is steadied, an edge of the scene may still be off by this much.
_JITTER_PX = 0.4

# A frame that is this many times darker or brighter than the scene is a fade or a flash.
_MOST_GAIN = 4.0

# Up to this factor on the brightness, a gain stands in for a change of light of any kind.
_SLIGHT_GAIN = 1.3

# The light may have changed if a gain leaves this share of the frame changed, beside the people.
_RELIT_SHARE = 0.04

_LEAST_HEIGHT_PX = 20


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
    _variance: FloatArray

    def __init__(self, samples: Sequence[ByteArray], empty_scene: ByteArray | None = None) -> None:
        samples = evenly_lit(samples)
        steadier = Steadier(median_picture(np.stack(samples[: len(samples) // 2 + 1])))
        steady = np.stack([steadier.steadied(each, softened_grey(each)) for each in samples])
        steadier.pose = np.eye(2, 3)
        if empty_scene is None:
            scene = median_picture(steady)
        else:
            scene = steadier.steadied(empty_scene, softened_grey(empty_scene))
        self._restart(scene, variance_of(steady, scene))
        if empty_scene is None:
            self._erase_ghosts(steady)
            self._paint_out_stayers(steady)
            self._restart(self.scene, variance_of(steady, self.scene))
        self._learned_s = self._tidied_s = -np.inf
        self._misfit_since_s = np.inf
        self._last_grey = softened_grey(self.scene)
        # Until a frame has been seen, someone may be anywhere.
        self._last_changed = np.ones(self._covered.shape, np.uint8)
        self._is_negative = False
        self.is_lost = False

    def mask(self, frame: ByteArray, grey: ByteArray, time_s: float) -> ByteArray:
        """1 on whatever is not the scene or a shadow, at `ZOOM` times the frame's size.

        `grey` is the frame's `softened_grey`.
        """
        mask = np.zeros((ZOOM * frame.shape[0], ZOOM * frame.shape[1]), np.uint8)
        # A fade, a flash or a blackout must not be learned.
        exposure = Exposure.of(frame)
        if not exposure.is_like(self._exposure, _MOST_GAIN):
            self._note_fit(exposure.is_blank, time_s)
            return mask
        # Moving the model blurs it and jolts the tracks, so it waits for an empty frame if it can.
        if self._steadier.motion_px > _DRIFT_PX * (3 if self._covered.any() else 1):
            self._follow_camera(frame)
        pose = self._steadier.pose
        steady, distance, changed = self._compared(frame, grey)
        if self._has_other_light(grey, exposure, changed) and self._follow_light(frame, pose):
            steady, distance, changed = self._compared(frame, grey)
        self._last_grey, self._last_changed = grey, changed
        frame = steady
        self._covered = np.zeros(changed.shape, bool)
        regions = list(self._regions(changed))
        for box, region in regions:
            self._covered[box] |= region
        upheaval = cv2.countNonZero(changed) > _NEW_SCENE_SHARE * changed.size
        is_cluttered = any(sprawls(region, changed) for _, region in regions)
        self._note_fit(not (upheaval or is_cluttered), time_s)
        if not upheaval:
            for box, region in regions:
                zoomed = tuple(slice(ZOOM * side.start, ZOOM * side.stop) for side in box)
                mask[zoomed] |= self._cut_out(frame, box, region)

        if time_s - self._learned_s >= _LEARN_EVERY_S:
            self._learn(frame, distance)
            self._learned_s = time_s
        if time_s - self._tidied_s >= _TIDY_EVERY_S:
            self._tidy(frame, regions)
            self._tidied_s = time_s
        return mask

    def _cut_out(self, frame: ByteArray, box: Box, region: BoolArray) -> ByteArray:
        seen: AnyArray = frame[box]
        if self._is_negative:
            # Shadows are known by being darker, so a negative's changes are turned round.
            seen = cv2.addWeighted(self.scene[box], 2, seen, -1, 0)
        at_bottom = box[0].stop == len(frame)
        return cut_out(seen, self.scene[box], self._threshold[box], region, at_bottom)

    def _compared(
        self, frame: ByteArray, grey: ByteArray
    ) -> tuple[ByteArray, ByteArray, ByteArray]:
        """The steadied frame, its distance from the scene, and where that is a change."""
        steady = self._steadier.steadied(frame, grey, self._covered)
        distance = self._distance(steady)
        return steady, distance, self._changed(distance)

    def _has_other_light(self, grey: ByteArray, exposure: Exposure, changed: ByteArray) -> bool:
        """Whether the light has gone far from the model's, or has jumped so that no gain helps."""
        if not exposure.is_like(self._exposure, _SLIGHT_GAIN):
            return True
        unexplained = int(np.count_nonzero(changed.view(bool) > self._covered)) / changed.size
        return unexplained > _RELIT_SHARE and differs_throughout(
            thumbnail(grey), thumbnail(self._last_grey)
        )

    def _follow_light(self, frame: ByteArray, pose: FloatArray) -> bool:
        """Give the model the frame's light, and return true, if it shows this place in another."""
        frame = _core.move_back(frame, pose, (1, 1, 1))
        small, small_scene = grey_thumbnail(frame), grey_thumbnail(self.scene)
        if not differs_throughout(small, small_scene):
            return False
        alike = likeness(small, small_scene)
        free = grown(self._covered.view(np.uint8) | grown(self._last_changed)) == 0
        if abs(alike) < SAME_PLACE or not free.any():
            return False
        self._is_negative ^= alike < 0
        self._relight(frame, free)
        self._steadier = Steadier(self.scene, pose)
        return True

    def _relight(self, frame: ByteArray, free: BoolArray) -> None:
        scene = relit(self.scene, frame, free)
        distance = colour_distance(frame, scene)
        # Infrared is noisier than daylight, and a dimmed picture is less so.
        noise, usual = noise_of(distance[free]), float(self._variance.mean())
        self._variance = self._variance * min(1, noise / (usual + 1e-3)) + max(0, noise - usual)
        # No curve says what infrared does to each material, so the frame has the last word.
        missed = free & (distance > max(_LEAST_CHANGE, _DEVIATIONS * noise**0.5))
        scene[missed] = frame[missed]
        self._mean = scene.astype(np.float32)
        self._publish()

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

    def _erase_ghosts(self, samples: ByteArray) -> None:
        """Take the scene from the samples in which someone has left their place."""
        for sample, later in pairwise(samples):
            moving = self._changed(colour_distance(sample, later))
            for box, region in self._regions(self._changed(self._distance(sample))):
                partial = region.sum() < _NEW_SCENE_SHARE * self._covered.size
                # Plain clothes before a patterned scene have a ghost's outline too, but move on.
                is_still = moving[box][region].mean() < _STILL_SHARE
                if partial and is_still and is_ghost(sample[box], self.scene[box], region):
                    self._absorb(sample, box, region)

    def _paint_out_stayers(self, samples: ByteArray) -> None:
        """Guess the scene behind someone who moves in one place throughout, as when head-on."""
        busy = np.zeros(self._covered.shape, np.uint8)
        for sample in samples:
            busy += grown(self._changed(self._distance(sample)))
        for box, patch in patches((busy > 2).view(np.uint8), len(busy) // 4):
            staying = (patch & (busy[box] >= _STAYING_SHARE * len(samples))).any(axis=1)
            upright = staying.mean() > 0.4 and patch.shape[1] < 2 * patch.shape[0]
            if (
                upright
                and not sprawls(patch, busy)
                and is_in_model(samples[:, *box], self.scene[box], patch)
            ):
                self._mean[box] = self.scene[box] = guessed(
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
        covered = cv2.warpAffine(self._covered.view(np.uint8), pose, size)
        self._restart(mean.clip(0, 255).round().astype(np.uint8), np.asarray(variance))
        self._covered = covered.view(bool)

    def _publish(self) -> None:
        self.scene: ByteArray = np.asarray(cv2.convertScaleAbs(self._mean))
        spread = cv2.sqrt(cv2.blur(self._variance, (3, 3)))
        self._exposure = Exposure.of(self.scene)
        floor = _LEAST_CHANGE * np.interp(self._exposure.brightness, _DUSK_LEVELS, _DUSK_SHARES)
        least = _core.edge_levels(softened_grey(self.scene), _JITTER_PX / 2, float(floor))
        self._threshold: AnyArray = cv2.max(cv2.convertScaleAbs(spread, alpha=_DEVIATIONS), least)
        self._soft_scene: AnyArray = softened(self.scene)

    def _distance(self, frame: ByteArray) -> ByteArray:
        return _core.colour_distance(softened(frame), self._soft_scene)

    def _changed(self, distance: ByteArray) -> ByteArray:
        return _core.mostly_above(distance, self._threshold)

    def _regions(self, changed: ByteArray) -> Iterator[tuple[Box, BoolArray]]:
        """The patches of change that are tall enough for a body."""
        return grown_patches(changed, _LEAST_HEIGHT_PX)

    def _learn(self, frame: ByteArray, distance: ByteArray) -> None:
        covered = self._covered.view(np.uint8)
        rate = _LEARN_EVERY_S / _MEMORY_S
        _core.learn_scene(
            self._mean, self._variance, frame, distance, self._threshold, covered, rate
        )
        self._publish()

    def _tidy(self, frame: ByteArray, regions: list[tuple[Box, BoolArray]]) -> None:
        """Take in what has left the scene or come to rest in it."""
        moving = self._changed(colour_distance(frame, self._earlier))
        self._still_s = np.where(moving, np.float32(0), self._still_s + _TIDY_EVERY_S)
        self._earlier = frame
        for box, region in regions:
            still_s = np.percentile(self._still_s[box][region], 3)
            if still_s >= _PARKED_S or (still_s and is_ghost(frame[box], self.scene[box], region)):
                self._absorb(frame, box, region)
        self._steadier = Steadier(self.scene, self._steadier.pose)

    def _absorb(self, frame: ByteArray, box: Box, region: BoolArray) -> None:
        self._mean[box][region] = self.scene[box][region] = frame[box][region]
        self._soft_scene = softened(self.scene)
