"""The learned shape space, and the drawn coats and bags that harden it."""

from gaitdyn.shape.learner import ShapeLearner
from gaitdyn.shape.pixels import LEG_STATES, WalkPixels
from gaitdyn.shape.space import ShapeSpace, WalkShape
from gaitdyn.shape.wardrobe import dressed, with_bag, with_coat, with_stride

__all__ = [
    "LEG_STATES",
    "ShapeLearner",
    "ShapeSpace",
    "WalkPixels",
    "WalkShape",
    "dressed",
    "with_bag",
    "with_coat",
    "with_stride",
]
