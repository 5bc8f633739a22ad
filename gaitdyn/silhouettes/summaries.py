"""Small stand-ins for a recording, which can be compared without reading its frames."""

import hashlib

import cv2
import numpy as np

from gaitdyn import _core
from gaitdyn.arrays import ByteArray
from gaitdyn.silhouettes.sequence import Silhouettes, remembered

SKETCH_ROWS, SKETCH_COLUMNS = 32, 11
SKETCH_BYTES = SKETCH_ROWS * SKETCH_COLUMNS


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
