"""Names of people and cameras."""

import os
import re
import shlex
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache

from gaitdyn.base.limits import MAX_NAME_LENGTH
from gaitdyn.errors import InputError

#: The camera of a walk that was given without a camera's name.
UNNAMED = ""

#: What is shown for a stranger, and so is nobody's name.
UNKNOWN = "unknown"

# Letters and symbols by their category, but blank on any screen.
_BLANKS = "\u115f\u1160\u3164\uffa0\u2800\u034f\u17b4\u17b5"


def clean_name(name: object, kind: str) -> str:
    """The name in one Unicode form and without outer spaces, so that equal names match.

    Examples
    --------
    >>> clean_name(" Zoe\\u0308 ", "person") == "Zo\\u00eb"
    True
    """
    if not isinstance(name, str):
        raise InputError(f"a {kind}'s name must be text, not {name!r}.")
    cleaned = unicodedata.normalize("NFC", name).strip()
    if not 0 < len(cleaned) <= MAX_NAME_LENGTH:
        raise InputError(f"a {kind}'s name must have 1 to {MAX_NAME_LENGTH} characters.")
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in cleaned):
        raise InputError(f"the {kind}'s name {name!r} holds a control character or invalid text.")
    return cleaned


def check_new_names(names: Iterable[str], stored: Collection[str]) -> None:
    """Refuse people's names that a reader could take for another. Those stored stay valid."""
    new = [name for name in dict.fromkeys(names) if name not in stored]
    taken = dict(zip(map(_as_read, stored), stored, strict=True)) if new else {}
    for name in new:
        if not (read := _as_read(name)):
            raise InputError(f"the name {name!a} is invisible. Choose one that can be read.")
        if read == UNKNOWN:
            raise InputError(f"nobody can be called {name!r}: that is the answer for a stranger.")
        if (other := taken.setdefault(read, name)) != name:
            how = "letter case" if name.casefold() == other.casefold() else "ways that do not show"
            raise InputError(
                f"the name {name!r} differs from {other!r} only in {how}. Use {other!r} for that "
                "person, or a clearly different name for another."
            )


def check_new_camera(name: str) -> None:
    """Refuse a camera's name that would be read as part of the path or URL in CAMERA=PATH."""
    if marks := [mark for mark in "=/:" if mark in name]:
        raise InputError(
            f"a camera cannot be called {name!r}: with {marks[0]!r} in its name, CAMERA=PATH "
            "could not address it. Choose a name without '=', '/' and ':'."
        )


@lru_cache(2**17)
def _as_read(name: str) -> str:
    if name.isascii():
        return " ".join(name.lower().split())
    shown = (
        letter
        for letter in unicodedata.normalize("NFKC", name).casefold()
        if letter not in _BLANKS
        and unicodedata.category(letter) != "Cf"
        and "VARIATION SELECTOR" not in unicodedata.name(letter, "")
    )
    return " ".join("".join(shown).split())


def command_line(command: str, *words: str) -> str:
    """A command of ours to copy into a shell, on Windows PowerShell. Every word stays one word.

    Examples
    --------
    >>> command_line("move", "a b.gait", "-Ada & co")
    "gaitdyn move -- 'a b.gait' '-Ada & co'"
    """
    quoted = map(_for_powershell if os.name == "nt" else shlex.quote, words)
    end_of_options = ["--"] if any(word.startswith("-") for word in words) else []
    return " ".join(["gaitdyn", command, *end_of_options, *quoted])


def _for_powershell(word: str) -> str:
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"


def camera_label(camera: str) -> str:
    """A camera's name as messages show it."""
    return camera or "(unnamed)"
