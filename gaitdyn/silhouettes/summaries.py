"""Small stand-ins for a recording, which can be compared without reading its frames."""

import hashlib

import cv2
import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import ByteArray, FloatArray
from gaitdyn.silhouettes.sequence import SIZE, Silhouettes, remembered

SKETCH_ROWS = 32
SKETCH_COLUMNS = 11
SKETCH_BYTES = SKETCH_ROWS * SKETCH_COLUMNS

# How much people on one camera differ in the logarithm of each of `filming`'s measures.
_FILMING_SPREADS = np.array([0.15, 0.08, 0.15], np.float32)
FILMING_MEASURES = len(_FILMING_SPREADS)

_DETAIL_FRAMES = 8
_PIXELS_IN_CELL = 8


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
    frames = view.frames[np.arange(_DETAIL_FRAMES) * len(view) // _DETAIL_FRAMES].reshape(-1, SIZE)
    detail = np.count_nonzero((cv2.blur(frames, (5, 5)) > 127) != (frames > 127)) / _DETAIL_FRAMES
    coverage = sketch(view) * np.float32(_PIXELS_IN_CELL / 255)
    sums = np.array([detail, coverage.sum(), coverage[-SKETCH_COLUMNS:].sum()], np.float32)
    return np.log(sums + 1) / _FILMING_SPREADS
