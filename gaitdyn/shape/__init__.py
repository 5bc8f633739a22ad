"""The learned shape space, and the drawn coats and bags that harden it."""

from gaitdyn.shape.pixels import LEG_STATES, WalkPixels
from gaitdyn.shape.space import ShapeLearner, ShapeSpace
from gaitdyn.shape.strides import with_stride
from gaitdyn.shape.wardrobe import dressed, with_bag, with_coat

__all__ = [
    "LEG_STATES",
    "ShapeLearner",
    "ShapeSpace",
    "WalkPixels",
    "dressed",
    "with_bag",
    "with_coat",
    "with_stride",
]
