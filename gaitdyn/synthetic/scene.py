"""Films synthetic walkers in an invented place, with the faults of a real camera."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from gaitdyn.base.arrays import AnyArray, ByteArray
from gaitdyn.base.private_files import private_draft
from gaitdyn.errors import InputError

_SKIN = (95, 120, 170)
_TOPS = [(40, 40, 150), (120, 60, 20), (225, 225, 220), (30, 110, 40), (35, 35, 35)]
_TROUSERS = [(70, 45, 35), (40, 40, 45), (45, 70, 100)]


@dataclass(frozen=True)
class Scene:
    """A textured wall and floor, and the camera that films them.

    Parameters
    ----------
    shadow : float
        The share of the light that a walker's shadow takes from the floor.
    shake_px : float
        The spread of the camera's position from frame to frame.
    exposure_drift : float
        The brightness swings by this share, once in 200 frames.
    noise : float
        The spread of each pixel, in grey levels.

    Examples
    --------
    >>> from gaitdyn.synthetic import Person, render_walk
    >>> next(Scene().film([render_walk(Person.random(0), frames=1)])).shape
    (180, 360, 3)
    """

    seed: int = 0
    shadow: float = 0.0
    shake_px: float = 0.0
    exposure_drift: float = 0.0
    noise: float = 2.0

    def empty(self, size: tuple[int, int]) -> ByteArray:
        """The place with nobody in it, at (height, width), in blue, green and red."""
        rng = np.random.default_rng([self.seed, 3])
        place = np.empty((*size, 3), np.float32)
        place[:] = rng.uniform(140, 175, 3)
        place[int(0.7 * size[0]) :] = rng.uniform(110, 135, 3)
        for cells, spread in (6, 10), (45, 7):
            grain = rng.normal(0, spread, (cells, 2 * cells)).astype(np.float32)
            place += cv2.resize(grain, size[::-1], interpolation=cv2.INTER_CUBIC)[..., None]
        return place.clip(0, 255).astype(np.uint8)

    def film(
        self, walkers: Iterable[Iterable[ByteArray]], outfits: Iterable[int] = range(99)
    ) -> Iterator[ByteArray]:
        """Frames of walkers, each given as masks from `render_walk`; later ones pass in front."""
        rng = np.random.default_rng([self.seed, 4])
        dressed, place = list(outfits), None
        for number, masks in enumerate(zip(*walkers, strict=True)):
            size = masks[0].shape[0], masks[0].shape[1]
            place = self.empty(size) if place is None else place
            frame = place.astype(np.float32)
            for mask in masks if self.shadow else ():
                frame *= cv2.merge([1 - np.float32(self.shadow / 255) * _shadow(mask)] * 3)
            for mask, outfit in zip(masks, dressed, strict=False):
                _paint(frame, mask, outfit)
            if self.shake_px:
                move = np.column_stack([np.eye(2), rng.normal(0, self.shake_px, 2)])
                frame = np.asarray(
                    cv2.warpAffine(frame, move, size[::-1], borderMode=cv2.BORDER_REFLECT)
                )
            frame *= np.float32(1 + self.exposure_drift * np.sin(2 * np.pi * number / 200))
            # NumPy is slow to spread one plane over three channels.
            frame += cv2.merge([self.noise * rng.standard_normal(size, np.float32)] * 3)
            yield frame.clip(0, 255, out=frame).astype(np.uint8)


def write_video(path: Path | str, frames: Iterable[ByteArray], fps: float = 25.0) -> None:
    """Save frames (height, width, 3) as MPEG-4, in a private file of the suffix's kind."""
    rest = iter(frames)
    if (first := next(rest, None)) is None:
        raise InputError(f"{path}: there are no frames to write.")
    with private_draft(Path(path)) as draft:
        # Absolute, so that FFmpeg takes no name for a protocol; bytes, so that any name works.
        name: Any = os.fsencode(draft.absolute())
        codec = cv2.VideoWriter.fourcc(*"mp4v")
        writer = cv2.VideoWriter(name, cv2.CAP_FFMPEG, codec, fps, first.shape[1::-1])
        if not writer.isOpened():
            raise InputError(f"{path}: cannot write a video there. Try a name that ends in .mp4.")
        count = 0
        for frame in chain([first], rest):
            writer.write(frame)
            count += 1
        writer.release()
        # OpenCV reports no failure to write, so the packets are counted back.
        written = cv2.VideoCapture(name, cv2.CAP_FFMPEG, [cv2.CAP_PROP_FORMAT, -1])
        is_whole = all(written.grab() for _ in range(count))
        written.release()
        if not is_whole:
            raise InputError(f"{path}: the video could not be written whole. Is the disk full?")


def _shadow(mask: ByteArray) -> AnyArray:
    """The body laid on the floor, from its feet to the right."""
    _, top, _, height = cv2.boundingRect(mask)
    feet = top + height - 1
    flattened = np.array([[1, -0.8, 0.8 * feet], [0, 0.12, 0.88 * feet]])
    return cv2.blur(cv2.warpAffine(mask, flattened, mask.shape[::-1]), (3, 3))


def _paint(frame: AnyArray, mask: ByteArray, outfit: int) -> None:
    x, y, width, height = cv2.boundingRect(mask)
    box = slice(y, y + height), slice(x, x + width)
    palette = np.array([_SKIN, _TOPS[outfit % len(_TOPS)], _TROUSERS[outfit % len(_TROUSERS)]])
    colours = palette[np.searchsorted([0.14 * height, 0.5 * height], np.arange(height))]
    frame[box] += mask[box][..., None] / 255 * (colours[:, None] - frame[box])
