"""The array types that the stages pass around, and models as bare arrays."""

import io
import zipfile
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

AnyArray: TypeAlias = NDArray[Any]
BoolArray: TypeAlias = NDArray[np.bool_]
ByteArray: TypeAlias = NDArray[np.uint8]
FloatArray: TypeAlias = NDArray[np.floating[Any]]
IntArray: TypeAlias = NDArray[np.integer[Any]]

#: A fitted model as it is stored: bare arrays by name, never objects.
Arrays: TypeAlias = dict[str, AnyArray]

_CACHE_LINE_BYTES = 64


def with_prefix(prefix: str, arrays: Arrays) -> Arrays:
    """File one part's arrays under `prefix`, so that parts can share a dictionary."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def under_prefix(prefix: str, arrays: Arrays) -> Arrays:
    """The arrays that `with_prefix` filed under `prefix`."""
    start = f"{prefix}/"
    return {name[len(start) :]: array for name, array in arrays.items() if name.startswith(start)}


def stacked(items: Sequence[Arrays]) -> Arrays:
    """Dictionaries of equal arrays as one, with a new first axis."""
    return {name: np.stack([item[name] for item in items]) for name in items[0]}


def pack_arrays(arrays: Arrays) -> bytes:
    """An uncompressed `.npz`, which has checksums and cannot carry code."""
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)
    return out.getvalue()


def unpack_arrays(blob: bytes) -> Arrays:
    """The inverse of `pack_arrays`. Raises ValueError if the bytes are damaged."""
    try:
        with zipfile.ZipFile(io.BytesIO(blob)) as archive:
            if sum(member.file_size for member in archive.infolist()) > len(blob):
                raise ValueError("compressed members")
            return {
                name.removesuffix(".npy"): np.load(
                    io.BytesIO(archive.read(name)), allow_pickle=False
                )
                for name in archive.namelist()
            }
    except Exception as error:  # zipfile and NumPy raise a dozen kinds between them
        raise ValueError("a fitted model does not unpack") from error


def aligned(array: AnyArray, kind: type = np.float32) -> AnyArray:
    """A copy that starts on a cache line, so that no vector load spans two."""
    size = array.size * np.dtype(kind).itemsize
    space = np.empty(size + _CACHE_LINE_BYTES, np.uint8)
    start = -space.ctypes.data % _CACHE_LINE_BYTES
    out: AnyArray = space[start : start + size].view(kind).reshape(array.shape)
    out[...] = array
    return out


def median(values: ArrayLike) -> float:
    """Of a few numbers. NumPy's own takes ten times as long to get started."""
    ordered = np.sort(values)
    return float(ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def covariance(differences: FloatArray) -> FloatArray:
    """Along the last axis, about zero."""
    flat = differences.reshape(-1, differences.shape[-1]).astype(float)
    return flat.T @ flat / len(flat)


def shrunk_whitening(covariances: FloatArray, shrinkage: float, floor: float = 0.0) -> FloatArray:
    """For each covariance (..., n, n), the matrix that whitens row vectors, by Cholesky's factor.

    Every variance is first raised by `shrinkage` times the mean variance, and by `floor`.
    """
    added = shrinkage * covariances.diagonal(axis1=-2, axis2=-1).mean(axis=-1) + floor
    shrunk = covariances + added[..., None, None] * np.eye(covariances.shape[-1])
    return np.linalg.inv(np.linalg.cholesky(shrunk)).swapaxes(-2, -1)


def unit_length(vectors: FloatArray) -> FloatArray:
    """Scale along the last axis to length one; a zero vector stays zero."""
    return vectors / np.sqrt(np.einsum("...i,...i", vectors, vectors) + 1e-12)[..., None]
