"""Enrolled people: their storage, and the answers drawn from them."""

from gaitdyn.gallery.checking import Check
from gaitdyn.gallery.erasure import Erasure
from gaitdyn.gallery.finishing import UnfinishedError
from gaitdyn.gallery.gallery import Gallery
from gaitdyn.gallery.impostors import Calibration
from gaitdyn.gallery.store import Enrolment
from gaitdyn.matching.answers import Candidate, Explanation, Identification, Look, Verification
from gaitdyn.matching.decision import DEFAULT_FALSE_NAME_RATE
from gaitdyn.matching.methods import DEFAULT_METHOD, METHODS

__all__ = [
    "DEFAULT_FALSE_NAME_RATE",
    "DEFAULT_METHOD",
    "METHODS",
    "Calibration",
    "Candidate",
    "Check",
    "Enrolment",
    "Erasure",
    "Explanation",
    "Gallery",
    "Identification",
    "Look",
    "UnfinishedError",
    "Verification",
]
