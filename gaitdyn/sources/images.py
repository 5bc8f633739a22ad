"""Decodes images."""

import io
import math
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np

from gaitdyn.base.arrays import AnyArray
from gaitdyn.base.limits import (
    MAX_FRAME_PIXELS,
    MAX_MASK_FRAMES,
    check_frame_size,
    check_mask_count,
)
from gaitdyn.errors import InputError

_TIFF = b"II", b"MM"
_BIG_TIFF = 43
_ORIENTATION = 0x0112
_DAMAGED = "it is damaged, or not an image."


class DamagedImageError(InputError):
    """Bytes that are not a whole image."""


def decode_image(data: bytes, flags: int = cv2.IMREAD_UNCHANGED) -> AnyArray:
    """An upright image from its file's bytes. Its size is checked before any pixel is decoded."""
    from PIL import Image

    exif = Image.Exif()
    try:
        if data[:2] in _TIFF:
            _checked_pages(io.BytesIO(data))
        else:
            with Image.open(io.BytesIO(data)) as header:
                check_frame_size(header.height, header.width)
                exif.load(header.info.get("exif", b""))
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise InputError(f"an image is past the limit of {MAX_FRAME_PIXELS:,} pixels.") from error
    except InputError:
        raise
    except (OSError, ValueError, SyntaxError) as error:
        raise DamagedImageError(_DAMAGED) from error
    image = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if image is None:
        raise DamagedImageError(_DAMAGED)
    # OpenCV turns an image itself, unless it is asked to leave the values as they are.
    return _upright(image, exif.get(_ORIENTATION)) if flags == cv2.IMREAD_UNCHANGED else image


def tiff_pages(path: Path) -> tuple[int, Iterator[AnyArray]]:
    """How many pages a TIFF file has, and they, decoded a few at a time."""
    with path.open("rb") as file:
        pixels = _checked_pages(file)
    data, at_once = np.memmap(path, np.uint8, "r"), MAX_FRAME_PIXELS // max(pixels)

    def pages() -> Iterator[AnyArray]:
        for start in range(0, len(pixels), at_once):
            stop = min(start + at_once, len(pixels))
            _, some = cv2.imdecodemulti(data, cv2.IMREAD_UNCHANGED, None, (start, stop))
            if len(some) < stop - start:
                raise DamagedImageError(_DAMAGED)
            yield from some

    return len(pixels), pages()


def _checked_pages(file: BinaryIO) -> list[int]:
    """Each page's pixels, from the tags alone: Pillow opens no TIFF of 64-bit numbers."""
    from PIL.TiffImagePlugin import IMAGELENGTH, IMAGEWIDTH, ImageFileDirectory_v2

    sizes: dict[int, tuple[int, int]] = {}
    try:
        head = file.read(8)
        tags = ImageFileDirectory_v2(head + file.read(8 * (_BIG_TIFF in head[2:4])))
        while tags.next and tags.next not in sizes and len(sizes) <= MAX_MASK_FRAMES:
            file.seek(start := tags.next)
            with warnings.catch_warnings(action="error"):  # of a cut file, Pillow only warns
                tags.load(file)
            sizes[start] = int(tags[IMAGELENGTH]), int(tags[IMAGEWIDTH])
        largest = max(sizes.values(), key=math.prod)
    except Exception as error:  # malformed tags can raise nearly anything
        raise DamagedImageError(_DAMAGED) from error
    check_frame_size(*largest)
    check_mask_count(len(sizes))
    return [max(math.prod(size), 1) for size in sizes.values()]


def _upright(image: AnyArray, orientation: object) -> AnyArray:
    image = image.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else image
    image = image[:, ::-1] if orientation in (2, 3, 6, 7) else image
    return image[::-1] if orientation in (3, 4, 7, 8) else image


def read_image(path: Path, flags: int = cv2.IMREAD_UNCHANGED) -> AnyArray:
    """An image from a path in any script."""
    try:
        return decode_image(path.read_bytes(), flags)
    except OSError as error:
        raise InputError(f"{path.name}: {error.strerror}.") from error
    except InputError as error:
        raise type(error)(f"{path.name}: {error}") from error
