"""The sources that the decision is fitted on, and deciding by a fit that left one out."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gaitdyn.matching.decision import WEIGHTS

CASIA_B, CASIA_A, KTH, CIRCLES, SYNTHETIC = "casia-b", "casia-a", "kth", "circles", "synthetic"

#: In the work folder: for each source, the weights that fit_decision.py found without it.
LEFT_OUT = "left-out.json"


@contextmanager
def left_out(source: str, work: Path) -> Iterator[None]:
    """Decide, in this process, by weights that never saw the source's people.

    The package's own never saw CASIA-B's people 075-124, nor the synthetic walkers that are tested.
    """
    own = dict(WEIGHTS)
    if source not in (CASIA_B, SYNTHETIC):
        WEIGHTS.update(json.loads((work / LEFT_OUT).read_text())[source])
    try:
        yield
    finally:
        WEIGHTS.update(own)
