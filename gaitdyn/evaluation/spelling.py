"""Finds the slips in protocols and manifests that would change a result without a word."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from difflib import SequenceMatcher, get_close_matches

from gaitdyn.errors import InputError
from gaitdyn.evaluation.layouts import Key, loosely
from gaitdyn.evaluation.protocol import Protocol, built_in_protocols, matches

# A rare name is a slip only beside a name that is on at least so many rows, and is so alike.
_USUAL_ROWS, _ALIKE = 3, 0.65
_NAMES_LISTED = 8


def check_spelling(rules: Protocol, keys: Collection[Key], with_background: bool) -> None:
    """Refuse a person, walk or camera that matches no recording.

    A built-in protocol's own are exempt, because a copy of a data set may be partial.
    """
    names = {field: sorted({getattr(key, field) for key in keys}) for field in Key._fields}
    built_in = rules.name in built_in_protocols()
    exempt = set(_patterns(Protocol.load(rules.name))) if built_in else set()
    for setting, field, pattern in _patterns(rules):
        if (setting, field, pattern) in exempt or (setting == "background" and not with_background):
            continue
        if not any(matches(name, (pattern,)) for name in names[field]):
            near = get_close_matches(pattern, names[field], _NAMES_LISTED, cutoff=0)
            raise InputError(
                f"protocol {rules.name}: {pattern!r} in {setting} matches no {field} in the data. "
                f"The nearest are {', '.join(map(repr, near))}."
            )


def spelled_alike(lines: Mapping[int, Key]) -> dict[int, Key]:
    """A manifest's keys by line, with each walk and camera in its most frequent spelling.

    Letter case and leading zeros do not tell those apart, as in a protocol. They may tell two
    people apart, so that is refused, and so is a name that looks like a slip.
    """
    usual: dict[str, dict[str, str]] = defaultdict(dict)
    for field in Key._fields:
        for name, _ in Counter(getattr(key, field) for key in lines.values()).most_common():
            if (
                other := usual[field].setdefault(loosely(name), name)
            ) != name and field == "person":
                raise InputError(
                    f"are {other!r} and {name!r} one person? Spell them alike, or clearly apart."
                )
    keys = {
        line: Key(*(usual[field][loosely(name)] for field, name in key._asdict().items()))
        for line, key in lines.items()
    }
    for field in Key._fields:
        _check_slips(keys, field)
    return keys


def _check_slips(lines: Mapping[int, Key], field: str) -> None:
    """A name that only one walk has, or a camera on two rows, where a usual name's are missing."""
    keys, rows = set(lines.values()), defaultdict(list)
    for key in keys:
        rows[getattr(key, field)].append(key)
    rare = {
        name
        for name, own in rows.items()
        if (len(own) < _USUAL_ROWS if field == "camera" else len({key[:2] for key in own}) == 1)
    }
    usual = [name for name, own in rows.items() if len(own) >= _USUAL_ROWS and name not in rare]
    # Names that differ only in their digits are numbered, not misspelt.
    numbered = set(map(_letters, usual))
    for line, key in lines.items():
        if (name := getattr(key, field)) not in rare or _letters(name) in numbered:
            continue
        rare.remove(name)
        for meant in sorted(usual):
            fits = keys.isdisjoint(each._replace(**{field: meant}) for each in rows[name])
            if fits and _are_alike(name, meant):
                raise InputError(
                    f"line {line}: hardly any row has the {field} {name!r}. Is it {meant!r}? "
                    "Spell them alike, or clearly apart."
                )


def _are_alike(name: str, other: str) -> bool:
    return not name or SequenceMatcher(None, name.casefold(), other.casefold()).ratio() >= _ALIKE


def _letters(name: str) -> str:
    return re.sub(r"\d+", "0", name.casefold())


def _patterns(rules: Protocol) -> Iterator[tuple[str, str, str]]:
    """Each with its setting, and the field of a key that it is for."""
    for setting in "people", "strangers", "background":
        yield from ((setting, "person", pattern) for pattern in getattr(rules, setting))
    yield from (("gallery", "walk", pattern) for pattern in rules.gallery)
    for label, walks in rules.probes.items():
        yield from ((f"probes.{label}", "walk", pattern) for pattern in walks)
    yield from (("cameras", "camera", camera) for rig in rules.cameras for camera in rig)
