"""A site's cameras and settings, from a TOML file."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from gaitdyn.base.names import UNNAMED, clean_name
from gaitdyn.base.paths import Source, as_path, named_errors
from gaitdyn.base.urls import Address, is_url, without_secrets
from gaitdyn.errors import InputError
from gaitdyn.matching.decision import checked_rate, share_of
from gaitdyn.sources.options import KEYWORDS, Options

_OPTIONS = [name for name in KEYWORDS if name != "snapshots"]
_KEYS = "source", "rig", *_OPTIONS
_SETTINGS = "false_name_rate", "keep", "keep_days", "webhook"
_WEB_ADDRESS = re.compile(r"https?://\S+", re.IGNORECASE)
_VARIABLE = re.compile(r"\$\{(\w+)\}")


class Site(NamedTuple):
    """Arguments for `watch`: rigs, some of one camera, and the options by camera.

    The other fields are None where the file does not set them.
    """

    sources: list[dict[str, Source | int]]
    options: dict[str, Any]
    false_name_rate: float | None = None
    keep: Path | None = None
    keep_days: float | None = None
    webhook: str | None = None


def read_site(path: Source) -> Site:
    """Read the file that docs/site.md describes. Paths in it count from its own folder."""
    file = as_path(path)
    with named_errors(file):
        try:
            document = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        except ValueError as error:
            raise InputError(f"it is not TOML in UTF-8: {error}") from error
        cameras = document.pop("cameras", None)
        if not cameras or not isinstance(cameras, dict):
            raise InputError("expected a table [cameras.NAME] for each camera.")
        settings = _settings(document, file.parent)
        rigs: dict[object, dict[str, Source | int]] = {}
        options: dict[str, Any] = {}
        for given, table in cameras.items():
            camera = clean_name(given, "camera")
            with named_errors(f"camera {camera}"):
                own = _checked(table, file.parent)
            rig = clean_name(own.pop("rig"), "rig") if "rig" in own else (camera,)
            rigs.setdefault(rig, {})[camera] = own.pop("source")
            for key, value in own.items():
                options.setdefault(KEYWORDS[key], {})[camera] = value
    return Site(list(rigs.values()), options, **settings)


def _settings(given: dict[str, Any], folder: Path) -> dict[str, Any]:
    if unknown := [key for key in given if key not in _SETTINGS]:
        raise InputError(
            f"there is no setting {unknown[0]!r}. They are: {', '.join(_SETTINGS)}, and a table "
            "[cameras.NAME] for each camera."
        )
    settings = dict(given)
    if "false_name_rate" in given:
        settings["false_name_rate"] = checked_rate(share_of(given["false_name_rate"]))
    if "keep" in given:
        settings["keep"] = folder / as_path(given["keep"]).expanduser()
    if type(given.get("keep_days", 1)) not in (int, float):
        raise InputError("keep_days is a number of days.")
    if "webhook" in given:
        if not (isinstance(given["webhook"], str) and _WEB_ADDRESS.fullmatch(given["webhook"])):
            raise InputError("the webhook is an address that starts with http:// or https://.")
        # Many services have their key in the path, so only the host is shown.
        scheme, _, rest = without_secrets(given["webhook"]).partition("://")
        shown = f"{scheme}://{rest.partition('/')[0]}"
        settings["webhook"] = Address(_address(given["webhook"]), shown)
    return settings


def _address(template: str) -> Address:
    return Address(_VARIABLE.sub(_from_environment, template), template)


def _checked(table: object, folder: Path) -> dict[str, Any]:
    if not isinstance(table, dict) or type(table.get("source")) not in (str, int):
        raise InputError("give its source: a URL, a file, or the number of a camera.")
    if misplaced := [key for key in table if key in _SETTINGS]:
        raise InputError(f"{misplaced[0]} is for the whole site. Put it above the first camera.")
    if unknown := [key for key in table if key not in _KEYS]:
        raise InputError(f"there is no setting {unknown[0]!r}. They are: {', '.join(_KEYS)}.")
    own = dict(table)
    if is_url(own["source"]):
        own["source"] = _address(own["source"])
    elif isinstance(own["source"], str):
        own["source"] = folder / as_path(own["source"]).expanduser()
    if "empty_scene" in own:
        own["empty_scene"] = folder / as_path(own["empty_scene"]).expanduser()
    Options({KEYWORDS[key]: {UNNAMED: own[key]} for key in _OPTIONS if key in own})
    return own


def _from_environment(variable: re.Match[str]) -> str:
    if variable[1] not in os.environ:
        raise InputError(f"the environment has no variable {variable[1]}.")
    return quote(os.fsencode(os.environ[variable[1]]), safe="")
