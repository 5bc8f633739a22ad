"""What all of gaitdyn's pictures share."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gaitdyn.arrays import AnyArray
from gaitdyn.errors import InputError
from gaitdyn.private_files import private_draft

_STYLE: dict[Any, Any] = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "font.size": 9,
    "text.parse_math": False,  # a dollar sign in someone's name must not start a formula
}


@contextmanager
def picture(path: Path, width_in: float, height_in: float) -> Iterator[Figure]:
    """A figure that needs no screen, saved to a private file at the end of the block."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(width_in, height_in), dpi=100, layout="constrained")
        kind = path.suffix[1:].lower() or "png"
        if kind not in figure.canvas.get_supported_filetypes():
            raise InputError(f"{path}: cannot save a picture of that type. Try .png, .svg or .pdf.")
        yield figure
        with private_draft(path) as draft:
            figure.savefig(draft, format=kind)


def draw_strip(axes: Axes, images: Sequence[AnyArray], title: str, colours: str = "gray_r") -> None:
    """Images side by side."""
    axes.imshow(np.hstack(images), cmap=colours, interpolation="antialiased")
    axes.set_title(title)
    axes.set_axis_off()
