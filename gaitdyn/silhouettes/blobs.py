"""Silhouettes as bytes, with a checksum."""

import numpy as np
from zlib_ng import zlib_ng

from gaitdyn.base.limits import MAX_MASK_FRAMES
from gaitdyn.silhouettes import SIZE, Silhouettes

_FRAME = np.dtype([("time_s", "<f8"), ("box_px", "<f4", 4), ("pixels", "u1", (SIZE, SIZE))])


def pack_silhouettes(view: Silhouettes) -> bytes:
    """One zlib stream of fixed-size frame records."""
    records = np.empty(len(view), _FRAME)
    records["time_s"] = view.times_s
    records["box_px"] = view.boxes_px
    records["pixels"] = view.frames
    # The standard library's zlib takes twice as long to pack these, and four times to unpack them.
    stream = zlib_ng.compressobj(strategy=zlib_ng.Z_RLE)
    return stream.compress(records.view(np.uint8).data) + stream.flush()


def unpack_silhouettes(blob: bytes, frames: int) -> Silhouettes:
    """The inverse of `pack_silhouettes`. Raises ValueError if the bytes are damaged."""
    try:
        if not 2 <= frames <= MAX_MASK_FRAMES:
            raise ValueError("a walk has an impossible length")
        stream = zlib_ng.decompressobj()
        data = stream.decompress(blob, frames * _FRAME.itemsize + 1)
    except (zlib_ng.error, TypeError) as error:  # type: ignore[misc]  # its stub is wrong
        raise ValueError("a walk's frames do not unpack") from error
    if not stream.eof or len(data) != frames * _FRAME.itemsize:
        raise ValueError("a walk's frames are incomplete")
    records = np.frombuffer(data, _FRAME)
    times_s, boxes_px = records["time_s"].copy(), records["box_px"].copy()
    if not (
        np.isfinite(times_s).all() and np.isfinite(boxes_px).all() and np.diff(times_s).min() > 0
    ):
        raise ValueError("a walk's times are out of order")
    return Silhouettes(records["pixels"].copy(), times_s, boxes_px)
