"""Everything that a user can cause is a `GaitError`.

Within the library a lesser problem is a value, a `GaitWarning`, that travels among the results.
Only the public functions warn: the warning filters are the whole process's, and unsafe to change
beside other threads.
"""

import warnings
from collections.abc import Iterable, Iterator
from typing import TypeVar

Result = TypeVar("Result")


class GaitError(Exception):
    """Base of all errors that bad input, settings or files can cause."""


class InputError(GaitError, ValueError):
    """A file, array or argument cannot be used."""


class NoWalkError(InputError):
    """The input was read, but does not show a whole person walking for long enough."""


class CrowdError(InputError):
    """More people are in view than can be followed."""


class CameraError(InputError):
    """A walk's cameras do not fit the gallery's."""


class GalleryError(GaitError):
    """The gallery cannot be opened or written, is empty, or lacks the person asked for."""


class EmptyGalleryError(GalleryError):
    """Nobody is enrolled."""


class ReplacedGalleryError(GalleryError):
    """An open gallery's file is no longer the one at its path."""


class GaitWarning(UserWarning):
    """Part of the input was left out, and the result rests on the remainder."""


class LostCameraWarning(GaitWarning):
    """One of several cameras shows no walk."""


class RigWarning(GaitWarning):
    """A rig's cameras do not seem to show one walk."""


def warned(found: Iterable[Result | GaitWarning]) -> Iterator[Result]:
    """The results. Each problem among them becomes a warning."""
    for each in found:
        if isinstance(each, GaitWarning):
            warnings.warn(each, stacklevel=3)
        else:
            yield each
