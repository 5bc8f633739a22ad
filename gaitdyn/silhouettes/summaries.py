"""Small stand-ins for a recording, which can be compared without reading its frames."""

import hashlib

import numpy as np

from gaitdyn.arrays import ByteArray
from gaitdyn.silhouettes.sequence import Silhouettes, remembered

SKETCH_ROWS, SKETCH_COLUMNS = 32, 11
SKETCH_BYTES = SKETCH_ROWS * SKETCH_COLUMNS


@remembered
def fingerprint(view: Silhouettes) -> bytes:
    """Equal for the same recording read twice."""
    return hashlib.sha256(view.frames.tobytes()).digest()


@remembered
def sketch(view: Silhouettes) -> ByteArray:
    """The average frame in `SKETCH_BYTES`, for telling views and look-alikes without a model."""
    middle = view.frames[:, :, 10:54].mean(axis=0, dtype=np.float32)
    blocks = middle.reshape(SKETCH_ROWS, 2, SKETCH_COLUMNS, 4)
    return blocks.mean(axis=(1, 3)).round().astype(np.uint8).ravel()
