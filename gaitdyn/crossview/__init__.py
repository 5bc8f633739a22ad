"""Recognition from a view in which a person was never enrolled."""

from gaitdyn.crossview.any_heading import AnyHeading, synthesized_states
from gaitdyn.crossview.any_view import AnyView
from gaitdyn.crossview.background import Background
from gaitdyn.crossview.people import SharedModel, aspects_of, sightings_of
from gaitdyn.crossview.segments import pieces_of
from gaitdyn.crossview.space import SharedSpace
from gaitdyn.crossview.training import train_background
from gaitdyn.crossview.views import ViewFinder

__all__ = [
    "AnyHeading",
    "AnyView",
    "Background",
    "SharedModel",
    "SharedSpace",
    "ViewFinder",
    "aspects_of",
    "pieces_of",
    "sightings_of",
    "synthesized_states",
    "train_background",
]
