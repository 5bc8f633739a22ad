"""Small neural networks on the CPU: layers, a loss and an optimizer. They know nothing of gait."""

from gaitdyn.nn.layers import BandMaps, Convolution, Layer, Standardize, UnitLength
from gaitdyn.nn.loss import contrastive_gradient
from gaitdyn.nn.network import Network
from gaitdyn.nn.optimizer import AdamW

__all__ = [
    "AdamW",
    "BandMaps",
    "Convolution",
    "Layer",
    "Network",
    "Standardize",
    "UnitLength",
    "contrastive_gradient",
]
