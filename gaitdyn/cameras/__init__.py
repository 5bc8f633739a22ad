"""Several cameras: alignment in time, and the synthesized silhouette."""

from gaitdyn.cameras.alignment import Alignment, align
from gaitdyn.cameras.synthesis import (
    Outline,
    outline,
    synthesize,
    synthesize_by_phase,
    synthesized_widths,
)

__all__ = [
    "Alignment",
    "Outline",
    "align",
    "outline",
    "synthesize",
    "synthesize_by_phase",
    "synthesized_widths",
]
