"""Finds a font for each name. OpenCV's own lacks Chinese, Japanese, Korean and other scripts."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from gaitdyn.base.names import UNKNOWN

_BUILT_IN = "sans"


class Writing(NamedTuple):
    """What to draw for a name, and in which font."""

    text: str
    font: cv2.FontFace


class Lettering:
    """A name that no installed font can set becomes a number.

    Attributes
    ----------
    legend : str
        What those numbers stand for, and how to get the names. Empty if there are none.
    """

    def __init__(self, names: Iterable[str | None]) -> None:
        built_in = cv2.FontFace(_BUILT_IN)
        self._writings: dict[str | None, Writing] = {None: Writing(UNKNOWN, built_in)}
        numbered: list[str] = []
        for name in dict.fromkeys(filter(None, names)):
            if font := _font_for(name, built_in):
                self._writings[name] = Writing(name, font)
            else:
                number = f"[{len(numbered) + 1}]"
                numbered.append(f"{number} is {name}")
                self._writings[name] = Writing(number, built_in)
        self.legend = ""
        if numbered:
            self.legend = (
                f"no installed font has the letters of every name, so {', '.join(numbered)}. "
                "Install one that has, such as Noto Sans CJK."
            )

    def of(self, name: str | None) -> Writing:
        """For one of the names, or for a stranger."""
        return self._writings[name]


def _font_for(name: str, built_in: cv2.FontFace) -> cv2.FontFace | None:
    """OpenCV takes the letters that a font lacks from its own."""
    lacking = [letter for letter in name if not _draws(built_in, letter)]
    if not lacking:
        return built_in
    from matplotlib import font_manager

    for path in sorted(font_manager.findSystemFonts(), key=_plainest_first):
        try:
            letters = font_manager.get_font(path)
            if not all(letters.get_char_index(ord(letter)) for letter in lacking):
                continue
        except (OSError, RuntimeError):
            continue  # a file that is no font after all
        font = cv2.FontFace(path)
        if all(_draws(font, letter) for letter in lacking):
            return font
    return None


def _plainest_first(path: str) -> tuple[bool, bool, str]:
    name = Path(path).name.casefold()
    return "sans" not in name, "regular" not in name, path


def _draws(font: cv2.FontFace, letter: str) -> bool:
    """OpenCV draws a question mark for a letter that it lacks, and does not say so."""
    drawn, mark = np.zeros((2, 48, 48), np.uint8)
    cv2.putText(drawn, letter, (8, 32), (255,), font, 24)
    cv2.putText(mark, "?", (8, 32), (255,), font, 24)
    return letter == "?" or not np.array_equal(drawn, mark)
