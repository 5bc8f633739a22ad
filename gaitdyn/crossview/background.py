"""A trained background, and its file."""

import hashlib
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from gaitdyn.base.arrays import (
    AnyArray,
    Arrays,
    BoolArray,
    ByteArray,
    FloatArray,
    pack_arrays,
    unpack_arrays,
    with_prefix,
)
from gaitdyn.base.limits import MAX_BACKGROUND_BYTES
from gaitdyn.base.paths import Source, as_path, named_errors
from gaitdyn.base.private_files import private_draft
from gaitdyn.crossview.impostors import ImpostorTable
from gaitdyn.crossview.space import POSE_VALUES, STATE_AXES, SharedSpace
from gaitdyn.crossview.views import ViewFinder
from gaitdyn.errors import InputError
from gaitdyn.silhouettes import Silhouettes
from gaitdyn.silhouettes.summaries import SKETCH_BYTES, sketch

#: docs/internals.md describes each version. Unlike a gallery's models, this cannot be refitted.
FORMAT_VERSION = 2

#: The start of a recording's fingerprint that a background keeps.
MARK_BYTES = 8

_FORMAT_KEY = "gaitdyn background"
_TABLES = "mean", "spread", "weight"


@dataclass(frozen=True, eq=False, repr=False)
class Background:
    """What `train_background` learned. It holds no name and no frame.

    Attributes
    ----------
    people : int
        How many it learned from.
    axes : ndarray
        From `state_axes`.
    marks : uint8 ndarray of shape (recordings, 8)
        Identifies what it learned from, so that an evaluation can refuse to test on that.
    """

    people: int
    space: SharedSpace
    axes: FloatArray
    views: ViewFinder
    impostors: ImpostorTable
    marks: ByteArray

    @property
    def can_name(self) -> bool:
        """Whether it had enough people to measure how impostors score."""
        return self.impostors.is_measured

    def view_of(self, view: Silhouettes) -> int | None:
        """The number of the view that a camera sees, or None if training saw none like it."""
        number, familiar = self.views.of(sketch(view))
        return number if familiar else None

    def learned_from(self, fingerprint: bytes) -> bool:
        """Whether a recording was among those of the training."""
        return fingerprint[:MARK_BYTES] in self._marks

    def save(self, path: Source) -> None:
        """Write a file that only its owner can read. It replaces nothing but another background."""
        with private_draft(check_target(path)) as draft:
            draft.write_bytes(self.packed)

    @classmethod
    def load(cls, path: Source) -> Self:
        """Read what `save` wrote. Nothing in the file is ever run."""
        file = as_path(path)
        with named_errors(file):
            if file.exists() and not (
                file.is_file() and file.stat().st_size <= MAX_BACKGROUND_BYTES
            ):
                raise InputError("it is not a gaitdyn background.")
            return cls.unpack(file.read_bytes())

    @cached_property
    def packed(self) -> bytes:
        """The file's content."""
        return pack_arrays(
            {_FORMAT_KEY: np.array(FORMAT_VERSION), "people": np.array(self.people)}
            | {"axes": self.axes, "marks": self.marks}
            | with_prefix("views", vars(self.views))
            | with_prefix("calibration", vars(self.impostors))
            | self.space.to_arrays()
        )

    @cached_property
    def tag(self) -> bytes:
        """The SHA-256 of `packed`."""
        return hashlib.sha256(self.packed).digest()

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        """The inverse of `packed`."""
        try:
            arrays = unpack_arrays(packed)
            if (version := int(arrays[_FORMAT_KEY])) <= FORMAT_VERSION:
                background = cls._from_arrays(_from_format_1(arrays) if version < 2 else arrays)
                # Packing again need not give the same bytes, and so the same tag.
                vars(background)["packed"] = packed
                return background
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise InputError("it is not a gaitdyn background, or is damaged.") from error
        raise InputError(
            f"the background has format {version}, and this gaitdyn reads up to {FORMAT_VERSION}. "
            "Upgrade gaitdyn to use it."
        )

    @classmethod
    def _from_arrays(cls, arrays: Arrays) -> Self:
        count = len(arrays["views/typical"])
        shapes = {f"calibration/{name}": (count, count) for name in _TABLES} | {
            "views/weights": (SKETCH_BYTES + 1, count),
            "views/typical": (count, SKETCH_BYTES),
            "axes": (POSE_VALUES, STATE_AXES - 2),
            "marks": (len(arrays["marks"]), MARK_BYTES),
        }
        for name, array in arrays.items():
            if array.dtype.kind not in "fiu" or array.shape != shapes.get(name, array.shape):
                raise ValueError(f"{name} has the wrong form")
            if not (array.size and _in_range(name, array).all()):
                raise ValueError(f"{name} is out of range")
        return cls(
            int(arrays["people"]),
            SharedSpace.from_arrays(arrays),
            arrays["axes"],
            ViewFinder(arrays["views/weights"], arrays["views/typical"]),
            ImpostorTable(*(arrays[f"calibration/{name}"] for name in _TABLES)),
            arrays["marks"],
        )

    @cached_property
    def _marks(self) -> set[bytes]:
        return {mark.tobytes() for mark in self.marks}

    def __reduce__(self) -> tuple[object, tuple[bytes]]:
        return self.unpack, (self.packed,)

    def __repr__(self) -> str:
        counts = f"{self.people} people, {len(self.marks)} recordings, {len(self.views)} views"
        return f"<Background: {counts}>"


def as_background(given: Background | Source) -> Background:
    """A background, or the one in a file."""
    if isinstance(given, Background):
        return given
    if not isinstance(given, str | os.PathLike):
        raise InputError("expected a background from train_background, or the path of a saved one.")
    return Background.load(given)


def check_target(path: Source) -> Path:
    """Refuse a place where saving would fail, or would destroy some other file."""
    target = as_path(path)
    if not os.access(target.resolve().parent, os.W_OK) or not target.resolve().parent.is_dir():
        raise InputError(f"{target}: its folder is missing, or cannot be written.")
    if target.exists() and (not target.is_file() or target.stat().st_size):
        try:
            Background.load(target)
        except InputError as error:
            raise InputError(f"{error} It is left as it is: choose another name.") from error
    return target


def _from_format_1(arrays: Arrays) -> Arrays:
    """Its state has 62 axes, of the pose encoder alone. The rest are zero."""
    return arrays | {"axes": np.pad(arrays["axes"], [(POSE_VALUES - 960, 0), (STATE_AXES - 64, 0)])}


def _in_range(name: str, array: AnyArray) -> BoolArray:
    if name == "calibration/spread":
        return array > 0
    if name == "calibration/weight":
        return (array > 0) & (array < 1e9)
    return (array < 1e9) & (array >= (0 if name.endswith("variance") else -1e9))
