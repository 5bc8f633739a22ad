"""Protocols: which walks form the gallery, the probes and the background."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

from gaitdyn.base.paths import Source, as_path
from gaitdyn.errors import InputError
from gaitdyn.evaluation.layouts import Key, loosely

_BUILT_IN = Path(__file__).with_name("protocols")
_SETTINGS = (
    "description",
    "people",
    "cameras",
    "gallery",
    "probes",
    "background",
    "strangers",
    "across",
)

#: Names, wildcards such as ``bg-*``, or ranges of numbers such as ``075-124``.
Patterns = tuple[str, ...]
Rig = tuple[str, ...]


@dataclass(frozen=True)
class Protocol:
    """What docs/python.md describes as a TOML file.

    Attributes
    ----------
    gallery : patterns of walks
    probes : mapping of a set's name to patterns of walks
    people : patterns of people
    cameras : tuple of rigs, each a tuple of cameras
        Each rig is evaluated on its own. If empty, every camera of the data set is one.
    background : patterns of people
        Learned from, with all their walks, and never a candidate.
    strangers : patterns of people
        Probed with the same walks as the others, but never enrolled.
    across : bool
        Probe each rig's gallery from every rig with as many cameras. The background people then
        train a `Background`, from all the cameras in the data.
    """

    name: str
    gallery: Patterns
    probes: Mapping[str, Patterns]
    people: Patterns = ()
    cameras: tuple[Rig, ...] = ()
    background: Patterns = ()
    strangers: Patterns = ()
    description: str = ""
    across: bool = False

    @classmethod
    def load(cls, source: Source) -> Self:
        """A built-in protocol by name, or a TOML file."""
        path = built_in_protocols().get(str(source).casefold()) or as_path(source)
        try:
            settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
            return cls._from_settings(path.stem, settings)
        except FileNotFoundError as error:
            names = ", ".join(built_in_protocols())
            raise InputError(f"{source}: no such protocol. Built in: {names}.") from error
        except OSError as error:
            raise InputError(f"{source}: {error.strerror}.") from error
        except UnicodeDecodeError as error:
            raise InputError(f"{source}: it is not UTF-8 text.") from error
        except (ValueError, RecursionError) as error:
            raise InputError(f"{source}: {error}") from error

    @classmethod
    def _from_settings(cls, name: str, given: dict[str, Any]) -> Self:
        settings = {key.casefold(): value for key, value in given.items()}
        if unknown := [key for key in settings if key not in _SETTINGS]:
            raise InputError(f"no setting {unknown[0]!r}; there are {', '.join(_SETTINGS)}.")
        probes = settings.get("probes")
        if len(settings) < len(given) or not (settings.get("gallery") and probes):
            raise InputError("a protocol needs a gallery and probes, each given once.")
        sets = probes if isinstance(probes, dict) else {"probes": probes}
        if misplaced := [key for key in sets if key in _SETTINGS and sets is probes]:
            raise InputError(f"{misplaced[0]} must stand above the [probes] table.")
        if not isinstance(across := settings.get("across", False), bool):
            raise InputError(f"across must be true or false, without quotes, not {across!r}.")
        cameras = settings.get("cameras", [])
        return cls(
            name,
            _patterns(settings["gallery"], "gallery"),
            {label: _patterns(walks, f"probes.{label}") for label, walks in sets.items()},
            _patterns(settings.get("people", []), "people"),
            tuple(map(parse_rig, cameras if isinstance(cameras, list) else [cameras])),
            _patterns(settings.get("background", []), "background"),
            _patterns(settings.get("strangers", []), "strangers"),
            str(settings.get("description", "")),
            across,
        )

    def narrowed(self, cameras: Iterable[object] = (), people: Iterable[object] = ()) -> Self:
        """The protocol with other rigs or other people, where any are given."""
        rigs = tuple(map(parse_rig, [cameras] if isinstance(cameras, str | int) else cameras))
        chosen = _patterns(people if isinstance(people, str | int) else list(people), "people")
        return replace(self, cameras=rigs or self.cameras, people=chosen or self.people)

    def is_tested(self, person: str) -> bool:
        """Whether a person is among `people`. By default, all without another role are."""
        if self.people:
            return matches(person, self.people)
        return not (self.is_background(person) or self.is_stranger(person))

    def is_stranger(self, person: str) -> bool:
        """Whether a person is among the strangers."""
        return matches(person, self.strangers)

    def is_background(self, person: str) -> bool:
        """Whether a person is in the background."""
        return matches(person, self.background)

    def in_gallery(self, key: Key) -> bool:
        """Whether a recording is enrolled."""
        return self.is_tested(key.person) and matches(key.walk, self.gallery)

    def is_probe(self, key: Key) -> bool:
        """Whether a recording is in any set of probes."""
        probed = self.is_tested(key.person) or self.is_stranger(key.person)
        return probed and any(matches(key.walk, walks) for walks in self.probes.values())

    def uses(self, key: Key) -> bool:
        """Whether a recording needs reading."""
        seen = not self.cameras or any(matches(key.camera, rig) for rig in self.cameras)
        if self.is_background(key.person):
            return seen or self.across
        return seen and (self.in_gallery(key) or self.is_probe(key))

    def tests(self, key: Key) -> bool:
        """Whether a recording needs reading where the background is trained already."""
        return self.uses(key) and not self.is_background(key.person)

    def check_overlap(self, keys: Iterable[Key]) -> None:
        """Refuse a protocol that would let anything learn from a probe."""
        for key in keys:
            tested, stranger = self.is_tested(key.person), self.is_stranger(key.person)
            if self.is_background(key.person) and (tested or stranger):
                problem = f"person {key.person} is in the background and is tested too"
            elif tested and stranger:
                problem = f"person {key.person} is enrolled and is a stranger too"
            elif self.in_gallery(key) and self.is_probe(key):
                problem = f"walk {key.walk} of person {key.person} is in the gallery and is a probe"
            else:
                continue
            raise InputError(f"protocol {self.name}: {problem}. They must not overlap.")


def built_in_protocols() -> dict[str, Path]:
    """The protocols that come with gaitdyn, by name."""
    return {path.stem: path for path in sorted(_BUILT_IN.glob("*.toml"))}


def parse_rig(cameras: object) -> Rig:
    """``"000+090"``, ``[0, 90]`` or one camera."""
    rig = _patterns(cameras.split("+") if isinstance(cameras, str) else cameras, "cameras")
    if not rig or len(set(map(loosely, rig))) < len(rig):
        raise InputError(f"a rig needs one or more different cameras, not {cameras!r}.")
    return rig


@lru_cache(2**16)
def matches(name: str, patterns: Patterns) -> bool:
    """Whether a name fits any pattern. Letter case and leading zeros do not matter.

    Examples
    --------
    >>> matches("090", ("90",)), matches("101", ("075-124",)), matches("BG-02", ("bg-0?",))
    (True, True, True)
    """
    for pattern in patterns:
        bounds = re.fullmatch(r"(\d{1,18}) ?[-–] ?(\d{1,18})", pattern)
        if bounds and name.isdecimal() and int(bounds[1]) <= int(name) <= int(bounds[2]):
            return True
        if loosely(name) == loosely(pattern) or fnmatchcase(name.casefold(), pattern.casefold()):
            return True
    return False


def _patterns(value: object, setting: str) -> Patterns:
    items = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(item, str | int) and not isinstance(item, bool) for item in items):
        raise InputError(f"{setting} must be a name or a list of names, not {value!r}.")
    return tuple(str(item).strip() for item in items)
