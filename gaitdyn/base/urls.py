"""Tells a stream's address from a path, and shows it without its secrets."""

import os
import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Self

# The second form is what a `Path` makes of a URL.
_URL = re.compile(
    r"(.*?\b[a-z][a-z0-9+.-]+://|(?:rtsps?|rtmps?|https?):/)(.*)", re.IGNORECASE | re.DOTALL
)

# An address that lacks its scheme, but has a password.
_LOGIN = re.compile(
    r".*[^\s:/\\]{2}:.*@|[^\s:/\\]:(?![/\\]).*@|.*[?&_/](?:password|passwd|pass|pwd|token)=",
    re.IGNORECASE,
)


class Address(str):
    """A URL that is shown as its `template`, which names its secrets in place of holding them."""

    template: str

    def __new__(cls, url: str, template: str) -> Self:
        made = super().__new__(cls, url)
        made.template = template
        return made

    def __reduce__(self) -> tuple[type[Self], tuple[str, str]]:
        return type(self), (str(self), self.template)

    def __repr__(self) -> str:
        return repr(without_secrets(self))


def lacks_scheme(source: str) -> bool:
    """Whether a source that is no file looks like a stream's address with a password."""
    return bool(_LOGIN.match(source)) and not is_url(source) and not os.path.lexists(source)


def hiding_secrets(message: str, words: Iterable[str]) -> str:
    """A message, without the secrets of any address among a command's words."""
    for word in words:
        for part in word, word.partition("=")[2]:
            if (hidden := without_secrets(part)) != part:
                # As it was typed, as a path, and as Python quotes either.
                for form in (part, str(PurePosixPath(part))):
                    message = message.replace(repr(form)[1:-1], hidden).replace(form, hidden)
    return message


def is_url(source: object) -> bool:
    """Whether a source names a stream."""
    return isinstance(source, str) and bool(_URL.match(source))


def without_secrets(source: str) -> str:
    """A URL as it may be shown: without its user, password and query.

    Examples
    --------
    >>> without_secrets("rtsp://ada:p@ss/word@door.example:554/main?token=abc")
    'rtsp://***@door.example:554/main?***'
    """
    source = getattr(source, "template", source)
    if lacks_scheme(source):
        return without_secrets(f"url://{source}").removeprefix("url://")
    if not (match := _URL.match(source)):
        return source
    login, at, place = match[2].rpartition("@")
    # Either may hold the other's mark, and then nothing tells where the secret ends.
    if "?" in login:
        return f"{match[1]}***"
    # Some recorders take the password as a field in the path.
    place = re.sub(r"([?#]|[^/?#]*=).*", "?***", place, flags=re.DOTALL)
    return f"{match[1]}{'***@' if at else ''}{place}"
