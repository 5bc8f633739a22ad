"""Every plot. Each function returns a Matplotlib figure and, given a path, saves it there too."""

from gaitdyn.plots.demo import draw_demo
from gaitdyn.plots.evaluation import (
    draw_accuracy,
    draw_across,
    draw_cmc,
    draw_confusion,
    draw_naming,
    draw_report,
    draw_roc,
)
from gaitdyn.plots.explanation import draw_account, draw_explanation
from gaitdyn.plots.lettering import legend_of
from gaitdyn.plots.stages import draw_stages

__all__ = [
    "draw_account",
    "draw_accuracy",
    "draw_across",
    "draw_cmc",
    "draw_confusion",
    "draw_demo",
    "draw_explanation",
    "draw_naming",
    "draw_report",
    "draw_roc",
    "draw_stages",
    "legend_of",
]
