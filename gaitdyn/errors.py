"""Everything that a user can cause is a `GaitError`."""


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


class GaitWarning(UserWarning):
    """Part of the input was left out, and the result rests on the remainder."""


class LostCameraWarning(GaitWarning):
    """One of several cameras shows no walk."""


class RigWarning(GaitWarning):
    """A rig's cameras do not seem to show one walk."""
