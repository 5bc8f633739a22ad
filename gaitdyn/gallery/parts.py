"""One person's share of the `fused` model, as bytes, and the digest that the shortlist scans."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaitdyn import _core
from gaitdyn.arrays import AnyArray, Arrays, FloatArray, IntArray, unit_length
from gaitdyn.dynamics.shapes import REGIONS, StateMap
from gaitdyn.ehi.bands import CHANCE_COSINE
from gaitdyn.gallery.fused import Fused
from gaitdyn.shape import LEG_STATES
from gaitdyn.shape.space import BANDS
from gaitdyn.silhouettes import Silhouettes

#: The method that parts belong to.
FUSED = Fused()

DIGEST_BYTES = _core.SKETCH_BANDS * _core.SKETCH_AXES

_UNITS = FUSED.dynamics.centres
_TEMPLATE = np.dtype([("template", "<f2", (len(BANDS), LEG_STATES * FUSED.dynamics.shapes.axes))])
_NETWORKS = np.dtype(
    [(f"{region}/floats", "<f4", _UNITS + 2) for region in REGIONS]
    + [
        (f"{r}/bytes", "i1", 2 * _UNITS * n)
        for r, n in zip(REGIONS, FUSED.dynamics.axes, strict=True)
    ]
)

# As in ehi-bands, only what a band has above chance counts.
_CHANCE = round(CHANCE_COSINE * 127**2)


class Part(NamedTuple):
    """What one camera has learned of one person, from `walks` walks."""

    person: int
    walks: int
    digest: bytes
    template: bytes
    networks: bytes


def learn_part(states: StateMap, person: int, views: Sequence[Silhouettes]) -> Part:
    """Fit one person."""
    template, networks = FUSED.person(states, views)
    packed = _pack({"template": template}, _TEMPLATE), _pack(networks, _NETWORKS)
    return Part(person, len(views), digest(template).tobytes(), *packed)


def unpack_templates(blobs: Sequence[bytes]) -> FloatArray:
    """Stacked. Raises ValueError if the bytes are damaged."""
    return _unpack(blobs, _TEMPLATE)["template"]


def unpack_networks(blobs: Sequence[bytes]) -> Arrays:
    """Stacked. Raises ValueError if the bytes are damaged."""
    return _unpack(blobs, _NETWORKS)


def digest(template: FloatArray) -> IntArray:
    """A template (bands, 5 × axes) averaged over its leg states, in bytes."""
    average = template.astype(np.float32).reshape(len(template), LEG_STATES, -1).mean(axis=1)
    return as_digest(unit_length(average))


def as_digest(vectors: FloatArray) -> IntArray:
    """Up to 16 unit vectors of 32 axes, as the core scans them."""
    full = np.zeros((_core.SKETCH_BANDS, _core.SKETCH_AXES), np.int8)
    full[: len(vectors)] = np.round(127 * vectors)
    return full.reshape(len(full), -1, 4).transpose(1, 0, 2).ravel()


def digest_scores(digests: IntArray, template: FloatArray) -> IntArray:
    """A rough `ehi-bands` score for each row of `digests`."""
    return _core.sketch_scores(0, digests, digest(template), _CHANCE)


def best_places(scores: AnyArray, count: int) -> IntArray:
    """The places of the highest scores, in order of place. NaN is lowest."""
    return np.sort(np.argpartition(-scores, count - 1)[:count])


def sealed(data: bytes) -> bytes:
    """With a checksum at its end."""
    return data + zlib.crc32(data).to_bytes(4, "little")


def unsealed(blob: bytes) -> memoryview:
    """The inverse of `sealed`. Raises ValueError or TypeError if the bytes are damaged."""
    data = memoryview(blob)[:-4]
    if zlib.crc32(data).to_bytes(4, "little") != blob[-4:]:
        raise ValueError("a person's model fails its checksum")
    return data


def _pack(arrays: Arrays, layout: np.dtype) -> bytes:
    return sealed(np.array(tuple(arrays[name] for name in layout.names or ()), layout).tobytes())


def _unpack(blobs: Sequence[bytes], layout: np.dtype) -> Arrays:
    records = np.frombuffer(b"".join(map(unsealed, blobs)), layout).reshape(len(blobs))
    return {name: np.ascontiguousarray(records[name]) for name in layout.names or ()}
