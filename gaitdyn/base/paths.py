"""Paths as users give them, and errors that name them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gaitdyn.base.urls import is_url, lacks_scheme, without_secrets
from gaitdyn.errors import InputError

Source = str | os.PathLike[str]


def as_path(source: object) -> Path:
    """`source` as a path, or an error that says what was expected."""
    if not isinstance(source, str | os.PathLike) or not os.fspath(source) or "\0" in str(source):
        raise InputError(f"expected a path, not {without_secrets(repr(source)):.60}.")
    if is_url(str(source)):
        shown = without_secrets(str(source))
        raise InputError(f"{shown}: expected a file, not a stream. To follow one: gaitdyn watch")
    if lacks_scheme(str(source)):
        raise InputError(
            f"{without_secrets(str(source))}: no such file. A stream's address starts with its "
            "scheme, such as rtsp://."
        )
    return Path(source)


@contextmanager
def named_errors(source: object) -> Iterator[None]:
    """Start the message of any input error with the source's name."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{source}: {error.strerror}.") from error
    except InputError as error:
        raise type(error)(f"{source}: {error}") from error.__cause__
