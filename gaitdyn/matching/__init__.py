"""From a walk to an answer: prepare, shortlist, score, normalize, decide. It knows no database."""

from gaitdyn.matching.fused import Fused
from gaitdyn.matching.pipeline import Pipeline

__all__ = ["Fused", "Pipeline"]
