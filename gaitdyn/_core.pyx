# cython: boundscheck=False, wraparound=False, cdivision=True
"""The one door to C: checks that sizes agree, then drops the GIL. The parts are in csrc/bindings."""

from libc.math cimport logf, sqrt
from libc.stdint cimport INT32_MAX, int8_t, int32_t, int64_t, uint8_t, uint16_t, uint64_t
from libc.string cimport memcpy

import os

import numpy as np

include "kernels.pxi"
include "banks.pxi"
include "bodies.pxi"
include "series.pxi"
include "pixels.pxi"
include "shapes.pxi"
include "bands.pxi"
include "mask_head.pxi"
include "lattice.pxi"
include "pictures.pxi"
include "scene.pxi"
