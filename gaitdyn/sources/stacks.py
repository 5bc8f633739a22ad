"""Reads a whole recording of masks from one file: NumPy's, OpenGait's pickle, or a TIFF's pages."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from gaitdyn.base.arrays import AnyArray
from gaitdyn.base.limits import check_stack_bytes
from gaitdyn.errors import InputError
from gaitdyn.sources.images import tiff_pages
from gaitdyn.sources.pickles import read_pickled_array
from gaitdyn.sources.video import VIDEO_SUFFIXES
from gaitdyn.walk import checked_stack

_ARRAY_SUFFIXES = frozenset({".npy", ".npz", ".pickle", ".pkl"})
STACK_SUFFIXES = _ARRAY_SUFFIXES | {".tif", ".tiff"}

_MOST_CHANNELS = 4

ONE_IMAGE = "one image cannot show a walk. Give the folder that holds the frames."


def read_stack(path: Path) -> Iterable[AnyArray]:
    """The masks, in order. Nothing that a file names is ever run."""
    suffix = path.suffix.lower()
    if suffix in (".tif", ".tiff"):
        count, pages = tiff_pages(path)
        if count == 1:
            raise InputError(ONE_IMAGE)
        return pages
    if suffix in (".pickle", ".pkl"):
        return checked_stack(_in_pickle(path))
    try:
        stack = np.lib.format.open_memmap(path, "r") if suffix == ".npy" else _in_archive(path)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror or error}.") from error
    except Exception as error:  # NumPy's header parser raises half a dozen kinds
        raise InputError("it is damaged, or not a NumPy array of numbers.") from error
    return checked_stack(stack)


def are_single_masks(entries: Sequence[Path]) -> bool:
    """Whether a folder has an array for each frame, and not for each recording."""
    # Beside videos, arrays are what some program found in them.
    if any(each.suffix.lower() in VIDEO_SUFFIXES for each in entries):
        return False
    arrays = [each for each in entries if each.suffix.lower() in _ARRAY_SUFFIXES]
    with suppress(Exception):  # reading it proper says what is wrong
        return len(arrays) > 1 and _holds_one_mask(arrays[0]) and _holds_one_mask(arrays[-1])
    return False


def _holds_one_mask(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix == ".npy":
        shape = np.lib.format.open_memmap(path, "r").shape
    elif suffix == ".npz":
        with ZipFile(path) as archive:
            largest = max(archive.infolist(), key=lambda member: member.file_size)
            with archive.open(largest) as member:
                np.lib.format.read_magic(member)
                shape = np.lib.format.read_array_header_1_0(member)[0]
    else:
        shape = _in_pickle(path).shape
    # Shorter axes are those of channels or classes.
    return sum(length > _MOST_CHANNELS for length in shape) == 2


def _in_pickle(path: Path) -> AnyArray:
    check_stack_bytes(path.stat().st_size)
    return read_pickled_array(path.read_bytes())


def _in_archive(path: Path) -> AnyArray:
    with path.open("rb") as file, np.load(file) as archive:
        check_stack_bytes(sum(member.file_size for member in archive.zip.infolist()))
        stacks = {name: array for name, array in archive.items() if array.ndim >= 3}
    if len(stacks) != 1:
        found = ", ".join(list(stacks)[:5]) or "none"
        raise InputError(f"expected one array of shape (frames, height, width), but found {found}.")
    return stacks.popitem()[1]
