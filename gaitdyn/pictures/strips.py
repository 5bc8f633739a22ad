"""A walk's silhouettes in a row, as an image or as text."""

import base64

import cv2
import numpy as np

from gaitdyn.base.arrays import ByteArray
from gaitdyn.silhouettes import Silhouettes

_COLUMNS = slice(12, 52)

# Each dot's bit in a Braille letter, by row and column.
_DOTS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])


def strip(view: Silhouettes, count: int = 6) -> ByteArray:
    """Frames from about one step in the middle of the walk, black on white."""
    times_s = np.median(view.times_s) + np.linspace(-0.3, 0.3, count)
    places = np.abs(view.times_s - times_s[:, None]).argmin(axis=1)
    return 255 - np.hstack(list(view.frames[places][..., _COLUMNS]))


def as_text(image: ByteArray) -> list[str]:
    """Six lines of Braille dots."""
    size = 2 * round(image.shape[1] * 12 / len(image)), 24
    dark = cv2.resize(image, size, interpolation=cv2.INTER_AREA) < 150
    letters = np.einsum("rycx,yx->rc", dark.reshape(6, 4, -1, 2), _DOTS) + 0x2800
    return ["".join(map(chr, row)) for row in letters.tolist()]


def data_uri(content: bytes, kind: str) -> str:
    """An image file's bytes, for a page or for JSON."""
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def as_png(image: ByteArray) -> bytes:
    """In 16 greys, which keeps it small."""
    return cv2.imencode(".png", image // 17 * np.uint8(17))[1].tobytes()


def as_png_uri(image: ByteArray) -> str:
    """`as_png`, for a page or for JSON."""
    return data_uri(as_png(image), "png")
