"""What all of gaitdyn's pictures share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gaitdyn.base.arrays import AnyArray
from gaitdyn.base.paths import Source, as_path
from gaitdyn.base.private_files import private_draft
from gaitdyn.errors import InputError
from gaitdyn.plots.lettering import make_legible

_LONGEST_NAME = 32

_STYLE: dict[Any, Any] = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "font.size": 9,
    "text.parse_math": False,  # a dollar sign in someone's name must not start a formula
}


@contextmanager
def picture(path: Source | None, width_in: float, height_in: float) -> Iterator[Figure]:
    """A figure that needs no screen. With a path, it is saved at the end, in a private file."""
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(width_in, height_in), dpi=100, layout="constrained")
        target = None if path is None else as_path(path)
        kind = (target and target.suffix[1:].lower()) or "png"
        if kind not in figure.canvas.get_supported_filetypes():
            raise InputError(f"{path}: cannot save a picture of that type. Try .png, .svg or .pdf.")
        yield figure
        make_legible(figure)
        if target:
            with private_draft(target) as draft:
                figure.savefig(draft, format=kind)


def legend_label(name: str) -> str:
    """The space keeps a name that starts with an underscore in a legend."""
    return f" {shortened(name)}"


def shortened(name: str) -> str:
    """No longer than a panel has room for."""
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 9]}…{name[-8:]}"


def draw_strip(axes: Axes, images: Sequence[AnyArray], title: str, colours: str = "gray_r") -> None:
    """Images side by side."""
    axes.imshow(np.hstack(images), cmap=colours, interpolation="antialiased")
    axes.set_title(title)
    axes.set_axis_off()
