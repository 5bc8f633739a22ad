"""What other cameras, segmenters and days do to a walk, imitated on its silhouettes."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from gaitdyn import NoWalkError, Walk, read_walks
from gaitdyn.base.arrays import ByteArray
from gaitdyn.silhouettes import RATE_HZ, Silhouettes
from gaitdyn.synthetic import Scene, write_video

Rng = np.random.Generator

# Frames get a margin, so the body spans rows 8 to 72 of 80.
MARGIN, SIDE = 8, 80


def each_frame(change: Callable[[ByteArray], ByteArray]) -> Callable[[ByteArray, Rng], ByteArray]:
    return lambda masks, rng: np.array([change(mask) for mask in masks])


def grain(rng: Rng, spread: float, cells: int) -> np.ndarray:
    return cv2.resize(rng.normal(0, spread, (cells, cells)), (SIDE, SIDE))


def noisy(masks: ByteArray, rng: Rng, spread: float = 60) -> ByteArray:
    return np.array(
        [cv2.blur(m, (3, 3)) + grain(rng, spread, 20) * (cv2.blur(m, (7, 7)) > 0) for m in masks]
    )


def rough(masks: ByteArray, rng: Rng) -> ByteArray:
    """Like small video: two seconds, soft, ragged, and thicker or thinner from walk to walk."""
    light, start = rng.normal(0, 22) + grain(rng, 25, 4), rng.integers(max(1, len(masks) - 45))
    soft = (cv2.GaussianBlur(mask, (0, 0), 1.3) for mask in masks[start : start + 50])
    return np.array([mask + (light + grain(rng, 35, 16)) * (mask > 10) for mask in soft])


def short(masks: ByteArray, rng: Rng) -> ByteArray:
    return masks[rng.integers(max(1, len(masks) - 25)) :][: rng.integers(16, 30)]


def shadow(masks: ByteArray, rng: Rng) -> ByteArray:
    middle = 40 + int(rng.integers(6)), 71
    return np.array([cv2.ellipse(m.copy(), middle, (14, 2), 0, 0, 360, 255, -1) for m in masks])


def hat(masks: ByteArray, rng: Rng) -> ByteArray:
    size, shift = (int(rng.integers(4, 7)), 3), int(rng.integers(-2, 2))
    middles = [(int(mask[9:15].sum(axis=0).argmax()) + shift, 11) for mask in masks]
    pairs = zip(masks, middles, strict=True)
    return np.array([cv2.ellipse(m.copy(), at, size, 0, 0, 360, 255, -1) for m, at in pairs])


def other_stride(masks: ByteArray, rng: Rng) -> ByteArray:
    return with_other_stride(masks, rng.choice([-1, 1]) * rng.uniform(0.08, 0.18))


def with_other_stride(masks: ByteArray, change: float) -> ByteArray:
    """As at another speed: a step longer or shorter by a share, and a lean to go with it."""
    rows, columns = np.mgrid[:SIDE, :SIDE].astype(np.float32)
    stretch, lean = 1 + change * np.clip((rows - 40) / 20, 0, 1), np.clip((42 - rows) / 34, 0, 1)
    across = (39.5 + (columns - 39.5) / stretch + 5 * change * lean).astype(np.float32)
    return np.array([cv2.remap(mask, across, rows, cv2.INTER_LINEAR) for mask in masks])


def resized(width: int, height: int) -> Callable[[ByteArray, Rng], ByteArray]:
    return each_frame(lambda mask: cv2.resize(mask, (width, height), interpolation=cv2.INTER_AREA))


FAULTS = {
    "blurred": each_frame(lambda mask: cv2.GaussianBlur(mask, (0, 0), 2)),
    "32 pixels": resized(40, 40),
    "narrower": resized(68, SIDE),
    "wider": resized(92, SIDE),
    "swollen": each_frame(lambda mask: cv2.dilate(mask, np.ones((3, 3), np.uint8))),
    "eroded": each_frame(lambda mask: cv2.erode(mask, np.ones((2, 2), np.uint8))),
    "noisy": noisy,
    "rough": rough,
    "short": short,
    "40 frames": lambda masks, rng: masks[:40],
    "shadow": shadow,
    "hat": hat,
    "other stride": other_stride,
}


def filmed_small(masks: ByteArray) -> Walk:
    """Crossing an invented scene 32 pixels tall, through MPEG-4 and the scene model."""
    stage = np.zeros((len(masks), 64, 192), np.uint8)
    for number, (frame, mask) in enumerate(zip(stage, masks, strict=True)):
        left = round(148 - min(1.1, 144 / len(masks)) * number)
        frame[12:52, left : left + 40] = cv2.resize(mask, (40, 40), interpolation=cv2.INTER_AREA)
    with tempfile.TemporaryDirectory() as folder:
        video, scene = Path(folder, "walk.mp4"), Path(folder, "scene.png")
        write_video(video, Scene().film([np.uint8(255) * (stage > 127)], [0]))
        cv2.imwrite(str(scene), Scene().empty(stage.shape[1:]))
        return max(read_walks(video, empty_scene=scene), key=len)


#: Another pace: the steps are longer or shorter by this share, and as much faster or slower.
PACES = {"slow": -0.18, "fast": 0.15}


def spoiled(view: Silhouettes, fault: str, rng: Rng) -> Silhouettes | None:
    """None if no walk is left. The fault may also be "MPEG-4", one of `PACES`, or empty.

    Several faults are joined by a plus sign.
    """
    if not fault:
        return view
    masks = np.pad(view.resampled().frames, ((0, 0), (MARGIN, MARGIN), (MARGIN, MARGIN)))
    try:
        if fault == "MPEG-4":
            return filmed_small(masks).views[""]
        fps = RATE_HZ
        for each in fault.split("+"):
            if each in PACES:
                masks, fps = with_other_stride(masks, PACES[each]), fps * (1 + PACES[each])
            else:
                masks = FAULTS[each](masks, rng)
        return Walk.from_masks(masks > 127, fps).views[""]
    except NoWalkError:
        return None
