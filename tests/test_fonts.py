"""`--annotate` draws a name in a font that has its letters, or says what stands for it."""

import cv2
import numpy as np
import pytest
from films import crossing, known
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager

from gaitdyn import Gallery
from gaitdyn.pictures.fonts import Lettering


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """The machine has a damaged font, and one whose only letter, 王, is a filled square."""
    square = TTGlyphPen(None)
    square.moveTo((0, 0))
    for corner in (0, 800), (800, 800), (800, 0):
        square.lineTo(corner)
    square.closePath()
    font = FontBuilder(1000)
    font.setupGlyphOrder([".notdef", "king"])
    font.setupCharacterMap({ord("王"): "king"})
    font.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "king": square.glyph()})
    font.setupHorizontalMetrics({".notdef": (1000, 0), "king": (1000, 0)})
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "Square", "styleName": "Regular"})
    font.setupPost()
    font.save(tmp_path / "square.ttf")
    (tmp_path / "damaged.ttf").write_text("no font")
    paths = [str(path) for path in tmp_path.glob("*.ttf")]
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: paths)


def test_an_installed_font_sets_what_opencvs_own_cannot(installed):
    lettering = Lettering(["王", "Zoë?", None])
    text, font = lettering.of("王")
    drawn = np.zeros((60, 60), np.uint8)
    cv2.putText(drawn, text, (5, 50), (255,), font, 30)
    left, top, width, height = cv2.boundingRect((drawn > 127).view(np.uint8))
    assert width == pytest.approx(height, abs=1)
    assert drawn[top : top + height, left : left + width].min() > 127
    assert lettering.of("Zoë?").text == "Zoë?"
    assert not lettering.legend


def test_without_one_the_name_becomes_a_number_that_is_explained(installed, run):
    with Gallery("p.gait") as people:
        names = ["Ada", "さくら", "Chen", "Dara"]
        people.enroll_all({name: [known(p, 1), known(p, 2)] for p, name in enumerate(names)})
    np.save("a.npy", crossing(1))
    done = run("identify", "p.gait", "a.npy", "--annotate", "named.mp4")
    assert "[1] is さくら" in done.stderr
    assert "Noto Sans CJK" in done.stderr
