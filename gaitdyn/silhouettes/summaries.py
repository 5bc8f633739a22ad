"""Small stand-ins for a recording, which can be compared without reading its frames."""

import hashlib

import cv2
import numpy as np

from gaitdyn import _core
from gaitdyn.arrays import ByteArray, FloatArray
from gaitdyn.silhouettes.sequence import SIZE, Silhouettes, pixel_sums, remembered

SKETCH_ROWS, SKETCH_COLUMNS = 32, 11
SKETCH_BYTES = SKETCH_ROWS * SKETCH_COLUMNS

# How much people on one camera differ in the logarithm of each of `filming`'s measures.
_FILMING_SPREADS = np.array([0.15, 0.08, 0.15], np.float32)
FILMING_MEASURES = len(_FILMING_SPREADS)

_FILMING_FRAMES, _SOLE_ROWS = 16, 3


@remembered
def fingerprint(view: Silhouettes) -> bytes:
    """Equal for the same recording read twice."""
    return hashlib.sha256(np.ascontiguousarray(view.frames).data).digest()


@remembered
def sketch(view: Silhouettes) -> ByteArray:
    """The average frame in `SKETCH_BYTES`, for telling views and look-alikes without a model."""
    middle = _core.mean_frame(np.ascontiguousarray(view.frames))[:, 10:54]
    blocks = cv2.resize(middle, (SKETCH_COLUMNS, SKETCH_ROWS), interpolation=cv2.INTER_AREA)
    return blocks.round().astype(np.uint8).ravel()


@remembered
def filming(view: Silhouettes) -> FloatArray:
    """What a camera or a segmenter changes more than a person does, in `_FILMING_SPREADS`.

    They are the outline's detail, which blur removes; the area, which follows a mask's margin and
    the pixels' shape; and the soles' area, which a shadow adds to.
    """
    frames = view.frames[np.arange(_FILMING_FRAMES) * len(view) // _FILMING_FRAMES]
    stack = frames.reshape(-1, SIZE)
    detail = np.count_nonzero((cv2.blur(stack, (5, 5)) > 127) != (stack > 127))
    area, soles = (pixel_sums(frames, slice(top, SIZE)).sum() for top in (0, SIZE - _SOLE_ROWS))
    sums = np.array([detail, area / 255, soles / 255], np.float32)
    return np.log(sums / _FILMING_FRAMES + 1) / _FILMING_SPREADS
