"""What a fixed camera sees of a synthetic walker."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from gaitdyn.base.arrays import ByteArray, FloatArray
from gaitdyn.synthetic.person import Limb, Person

_OUTLINE = np.linspace(0, 2 * np.pi, 16, endpoint=False)
_FRACTION_BITS = 4


@dataclass(frozen=True)
class Camera:
    """A level pinhole camera, aimed at the middle of the path.

    Parameters
    ----------
    view_deg : float
        As in CASIA-B: 0 faces the walker, 90 sees them cross to the left, 180 sees their back,
        and 270 sees them cross to the right.
    size : tuple of int
        Height and width of a frame, in pixels.
    field_m : float
        The height that a frame spans at the middle of the path.
    """

    view_deg: float = 90.0
    size: tuple[int, int] = (180, 360)
    distance_m: float = 10.0
    height_m: float = 1.3
    field_m: float = 2.8


def render_walk(
    person: Person,
    camera: Camera | float = 90.0,
    *,
    take: int = 0,
    frames: int = 75,
    fps: float = 25.0,
    start_s: float = 0.0,
    pace: float = 1.0,
    bag: bool = False,
    coat: bool = False,
    noise: float = 0.0,
    treadmill: bool = False,
) -> ByteArray:
    """Masks (frames, height, width) of 0 and 255.

    Parameters
    ----------
    camera : Camera or float
        A number is the default camera's `view_deg`.
    take : int
        Which of the person's walks this is. Takes differ a little in pace, stride and posture.
        Cameras given the same take see the same walk.
    start_s : float
        When this camera starts. The walker passes the middle of the path at 1.5 s.
    pace : float
        Steps per second, relative to the person's habit.
    noise : float
        From 0 to 1: ragged edges, holes and specks.
    treadmill : bool
        Walk on the spot.

    Examples
    --------
    >>> render_walk(Person.random(1), 36, frames=10).shape
    (10, 180, 360)
    """
    camera = camera if isinstance(camera, Camera) else Camera(camera)
    rng = np.random.default_rng([take, int(person.height_m * 1e9)])
    today = replace(
        person,
        hip_swing_rad=person.hip_swing_rad * rng.normal(1, 0.015),
        arm_swing_rad=person.arm_swing_rad * rng.normal(1, 0.06),
        lean_rad=person.lean_rad + rng.normal(0, 0.004),
    )
    times_s = start_s + np.arange(frames) / fps - 1.5
    steps = times_s * person.steps_per_s * pace * rng.normal(1, 0.02)
    steps += 0.02 * np.sin(1.3 * times_s + rng.uniform(0, 2 * np.pi))
    ahead_m = steps * today.step_length_m * (not treadmill)
    limbs = today.limbs(steps + rng.uniform(0, 2), bag, coat)

    masks = np.zeros((frames, *camera.size), np.uint8)
    for limb in limbs:
        for mask, points in zip(masks, _outlines(limb, ahead_m, camera), strict=True):
            cv2.fillConvexPoly(mask, cv2.convexHull(points), 255, shift=_FRACTION_BITS)
    if noise:
        grain = np.random.default_rng([take, round(camera.view_deg) % 360, 2])
        for mask in masks:
            _roughen(mask, noise, grain)
    return masks


def _outlines(limb: Limb, ahead_m: FloatArray, camera: Camera) -> np.ndarray:
    """Points around both ends of a limb, (frames, points, 2), in fixed-point pixels."""
    view = np.radians(camera.view_deg)
    towards_camera = np.array([np.cos(view), np.sin(view), 0])
    rightwards = np.array([-np.sin(view), np.cos(view), 0])
    height, width = camera.size
    focal_px = height * camera.distance_m / camera.field_m
    horizon = height * (0.5 - (camera.height_m - 0.95) / camera.field_m)

    rings = []
    for centre, radii in (limb.start, limb.start_radii), (limb.end, limb.end_radii):
        place = centre + np.outer(ahead_m, [1, 0, 0])
        zoom = focal_px / np.maximum(camera.distance_m - place @ towards_camera, 0.5)[:, None]
        across = (place @ rightwards)[:, None] + np.linalg.norm(radii * rightwards) * np.cos(
            _OUTLINE
        )
        up = place[:, 2:] + radii[2] * np.sin(_OUTLINE) - camera.height_m
        rings.append(np.stack([(width - 1) / 2 + zoom * across, horizon - zoom * up], axis=-1))
    return np.round(np.hstack(rings) * 2**_FRACTION_BITS).astype(np.int32)


def _roughen(mask: ByteArray, noise: float, rng: "np.random.Generator") -> None:
    height, width = mask.shape
    coarse = rng.normal(0, 70 * noise, (height // 4, width // 4)).astype(np.float32)
    softened = cv2.blur(mask, (3, 3)) + cv2.resize(coarse, (width, height))
    mask[:] = 255 * (softened > 127)
    for _ in range(rng.poisson(6 * noise)):
        cv2.circle(mask, (int(rng.integers(width)), int(rng.integers(height))), 1, 255, -1)
