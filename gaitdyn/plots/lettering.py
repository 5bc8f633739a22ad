"""Keeps names legible: words that the fonts cannot set become numbers, with a legend."""

import re
import textwrap
import unicodedata
from itertools import groupby
from weakref import WeakKeyDictionary

from matplotlib import font_manager, rcParams
from matplotlib.figure import Figure
from matplotlib.text import Text

# The size of the legend below a figure.
_LETTERS_PER_INCH = 16
_MOST_LINES = 4

_legends: WeakKeyDictionary[Figure, dict[int, str]] = WeakKeyDictionary()


def legend_of(figure: Figure) -> dict[int, str]:
    """What each [number] in one of gaitdyn's figures stands for."""
    return dict(_legends.get(figure, {}))


def make_legible(figure: Figure) -> None:
    """Replace what would be drawn as boxes, or backwards, and list its code points below."""
    fonts = [
        font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=[family])))
        for family in rcParams["font.family"]
    ]
    numbers: dict[str, int] = {}

    def can_set(word: str) -> bool:
        return all(
            unicodedata.bidirectional(letter) not in ("R", "AL")
            and any(font.get_char_index(ord(letter)) for font in fonts)
            for letter in word.replace("\n", "")
        )

    def numbered(text: str) -> str:
        words = re.split(r"([,:()\n]| +(?=[!-~])|(?<=[!-~]) +|^ +| +$)", text)
        runs = (
            (is_legible, "".join(run)) for is_legible, run in groupby(filter(None, words), can_set)
        )
        return "".join(
            run if is_legible else f"[{numbers.setdefault(run, len(numbers) + 1)}]"
            for is_legible, run in runs
        )

    # An axis writes its labels anew at every drawing.
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        labels = [label.get_text() for label in axis.get_ticklabels()]
        if not all(map(can_set, labels)):
            axis.set_ticks(axis.get_ticklocs(), list(map(numbered, labels)))
    for text in figure.findobj(Text):
        if not can_set(text.get_text()):
            text.set_text(numbered(text.get_text()))
    if numbers:
        _legends[figure] = {number: text for text, number in numbers.items()}
        entries = (
            f"[{number}]\N{NO-BREAK SPACE}{ascii(text)[1:-1]}" for text, number in numbers.items()
        )
        width = int(_LETTERS_PER_INCH * figure.get_figwidth())
        figure.supxlabel(textwrap.fill("  ".join(entries), width, max_lines=_MOST_LINES), size=7)
