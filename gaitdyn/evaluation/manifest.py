"""A CSV file that lists recordings, for any data set without a reader of its own."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gaitdyn.base.limits import check_fps
from gaitdyn.base.names import UNNAMED, clean_name
from gaitdyn.errors import InputError
from gaitdyn.evaluation.layouts import Key
from gaitdyn.evaluation.spelling import spelled_alike

_COLUMNS = {
    "person": ("person", "subject"),
    "walk": ("walk", "sequence"),
    "camera": ("camera", "view"),
    "path": ("path", "file"),
    "fps": ("fps",),
}
_REQUIRED = ("person", "walk", "path")
_MOST_TITLE_LINES = 50


class Row(NamedTuple):
    """One recording in a manifest."""

    key: Key
    path: Path
    fps: float | None


def read_manifest(path: Path) -> list[Row]:
    """The rows below the header. Paths count from the manifest's own folder."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: it is not UTF-8 text. Save it as 'CSV UTF-8'.") from error

    lines: dict[int, Row] = {}
    rows: dict[Key, Row] = {}
    try:
        for line, cells in _records(text):
            try:
                lines[line] = _row(cells, path.parent)
            except InputError as error:
                raise InputError(f"line {line}: {error}") from error
        keys = spelled_alike({line: row.key for line, row in lines.items()})
        for line, row in lines.items():
            if rows.setdefault(keys[line], row._replace(key=keys[line]))[1:] != row[1:]:
                raise InputError(
                    f"line {line} repeats a person, walk and camera with another path."
                )
        if not rows:
            raise InputError("it lists no recordings.")
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from error
    return list(rows.values())


def _records(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """The separator is whichever one splits some line into the required column names."""
    lines = io.StringIO(text).readlines()
    for start, line in enumerate(lines[:_MOST_TITLE_LINES]):
        for separator in ",;\t|":
            header = _column_names(
                next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            )
            if not set(_REQUIRED) <= set(header):
                continue
            if twice := {name for name in header if name and header.count(name) > 1}:
                raise InputError(f"two columns both mean {min(twice)}.")
            reader = csv.reader(lines[start + 1 :], delimiter=separator, skipinitialspace=True)
            for cells in reader:
                number = start + 1 + reader.line_num
                if any(cell.strip() for cell in cells[len(header) :]):
                    raise InputError(
                        f"line {number} has more cells than the header. "
                        f"Quote any {separator!r} in a value."
                    )
                if any(cell.strip() for cell in cells) and _column_names(cells) != header:
                    yield (
                        number,
                        {name: cell.strip() for name, cell in zip(header, cells, strict=False)},
                    )
            return
    raise InputError(
        "no header row has the columns person, walk and path (camera and fps are optional)."
    )


def _column_names(cells: list[str]) -> list[str]:
    meanings = {alias: name for name, aliases in _COLUMNS.items() for alias in aliases}
    return [meanings.get(cell.strip().casefold(), "") for cell in cells]


def _row(cells: dict[str, str], folder: Path) -> Row:
    for column in _REQUIRED:
        if not cells.get(column):
            raise InputError(f"the {column} is empty.")
    if "\0" in cells["path"]:
        raise InputError("the path holds a control character.")
    try:
        fps = float(cells["fps"].replace(",", ".")) if cells.get("fps") else None
    except ValueError as error:
        raise InputError(f"the fps {cells['fps']!r} is not a number.") from error
    if fps is not None:
        check_fps(fps)
    camera = clean_name(cells["camera"], "camera") if cells.get("camera") else UNNAMED
    key = Key(clean_name(cells["person"], "person"), clean_name(cells["walk"], "walk"), camera)
    return Row(key, folder / cells["path"].replace("\\", "/"), fps)
