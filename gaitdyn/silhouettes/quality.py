"""How well one camera's view of a walk can serve."""

from typing import NamedTuple, Self

import numpy as np

from gaitdyn.base.arrays import median
from gaitdyn.silhouettes.phase import step_rhythm
from gaitdyn.silhouettes.plausibility import constancy
from gaitdyn.silhouettes.sequence import RATE_HZ, Silhouettes

#: Below this, `Quality.overall` is poor.
POOR = 0.4

#: For each measure, the value that is of no use and the one that is enough.
STEPS = (1.0, 4.0)
HEIGHT_PX = (24.0, 80.0)
FPS = (4.0, 15.0)
CONSTANCY = (0.55, 0.8)


class Quality(NamedTuple):
    """Steps seen, the body's height in the source, frames a second, and the outline's constancy."""

    steps: float
    height_px: float
    fps: float
    constancy: float

    @classmethod
    def of(cls, view: Silhouettes) -> Self:
        """Measure a view."""
        rhythm = step_rhythm(view)
        return cls(
            steps=int(rhythm.seen.sum()) / RATE_HZ * rhythm.cadence_hz,
            height_px=median(view.boxes_px[:, 3] - view.boxes_px[:, 1]),
            fps=1 / median(np.diff(view.times_s)),
            constancy=constancy(view),
        )

    @property
    def shares(self) -> dict[str, float]:
        """Each measure from 0 to 1, under what is wrong if it is low."""
        return {
            "few steps": float(np.interp(self.steps, STEPS, (0, 1))),
            "a small body": float(np.interp(self.height_px, HEIGHT_PX, (0, 1))),
            "a slow frame rate": float(np.interp(self.fps, FPS, (0, 1))),
            "a ragged outline": float(np.interp(self.constancy, CONSTANCY, (0, 1))),
        }

    @property
    def overall(self) -> float:
        """That of the weakest measure."""
        return min(self.shares.values())

    @property
    def weakness(self) -> str:
        """What holds it back most."""
        return min(self.shares.items(), key=lambda each: each[1])[0]
