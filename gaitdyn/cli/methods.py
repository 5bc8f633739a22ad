"""Reads --method: [LABEL=]NAME[,PARAMETER=VALUE...], where NAME may be MODULE:CLASS."""

import math
import pkgutil
import sys
import tomllib
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

import click

from gaitdyn.errors import InputError
from gaitdyn.matching.methods import METHODS, find_method
from gaitdyn.recognizer import Recognizer

METHOD_HELP = (
    f"One of {', '.join(METHODS)}, or your own MODULE:CLASS. Parameters follow commas, as in "
    "shape-dynamics,centres=32."
)


class MethodType(click.ParamType):  # type: ignore[type-arg]
    """Gives a list of (label, recognizer): of one, unless `or_all` lets "all" stand for six."""

    name = "method"

    def __init__(self, or_all: bool = False) -> None:
        self._or_all = or_all

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> list[tuple[str, Recognizer]]:
        if self._or_all and value.casefold() == "all":
            return list(METHODS.items())
        head, comma, settings = value.partition(",")
        label, _, name = head.rpartition("=")
        try:
            method = _with_settings(_named(name.strip()), tomllib.loads(f"_={{{settings}}}")["_"])
        except tomllib.TOMLDecodeError:
            self.fail(f"write {settings!r} as NAME=VALUE, with quotes around text.", param, ctx)
        except InputError as error:
            self.fail(str(error), param, ctx)
        return [(label or f"{method.name}{comma}{settings}", method)]


def _named(name: str) -> Recognizer:
    if ":" not in name:
        return find_method(name.casefold())
    # Last, so that a file here cannot stand in for an installed module.
    sys.path.append(str(Path.cwd()))
    try:
        found = pkgutil.resolve_name(name)
        return find_method(found() if isinstance(found, type) else found)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise InputError(f"{name}: {error}") from error


def _with_settings(usual: Any, settings: dict[str, Any]) -> Any:
    known = [each.name for each in fields(usual) if each.init] if is_dataclass(usual) else []
    if unknown := [name for name in settings if name not in known]:
        have = ", ".join(known) or "none"
        raise InputError(f"{type(usual).__name__} has no parameter {unknown[0]!r}; it has {have}.")
    changes = {name: _like(getattr(usual, name), given, name) for name, given in settings.items()}
    return replace(usual, **changes) if changes else usual


def _like(usual: Any, given: Any, name: str) -> Any:
    """A value of the default's type."""
    if is_dataclass(usual) and isinstance(given, dict):
        return _with_settings(usual, given)
    if isinstance(usual, tuple) and isinstance(given, list):
        return tuple(_like(next(iter(usual), None), each, name) for each in given)
    if isinstance(usual, float) and type(given) in (int, float):
        if math.isfinite(given):
            return float(given)
    elif usual is None or type(given) is type(usual):
        return given
    raise InputError(f"{name} takes a value like {usual!r}, not {given!r}.")
