"""One person's bodies over time, as arrays."""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from gaitdyn import _core
from gaitdyn.arrays import AnyArray, BoolArray, ByteArray, FloatArray, IntArray
from gaitdyn.silhouettes.bodies import Body

_MEASURES = attrgetter("left", "top", "right", "bottom", "centre_x", "area", "is_largest")


class Course(NamedTuple):
    """Each field holds one value for each frame. Most are those of `Body`."""

    times_s: FloatArray
    frames: ByteArray
    faults: AnyArray
    is_vouched: BoolArray
    scene_height: FloatArray
    scene_width: FloatArray
    height: FloatArray
    left: FloatArray
    top: FloatArray
    right: FloatArray
    bottom: FloatArray
    centre_x: FloatArray
    area: FloatArray
    is_largest: FloatArray

    @classmethod
    def of(cls, bodies: Sequence[Body], times_s: Sequence[float]) -> "Course":
        """From one or more bodies."""
        rows = [(body.is_vouched, *body.scene, body.height, *_MEASURES(body)) for body in bodies]
        vouched, *measures = np.array(rows, float).T
        frames = np.array([body.frame for body in bodies])
        faults = np.array([body.fault for body in bodies], object)
        return cls(np.array(times_s, float), frames, faults, vouched > 0, *measures)

    def at(self, places: IntArray) -> "Course":
        """The frames at some rising places."""
        if len(places) == len(self.times_s):
            return self
        return Course._make(field[places] for field in self)

    def travel(self) -> FloatArray:
        """Distance to the right, in body heights."""
        across, way = self.centre_x - self.scene_width / 2, np.zeros(len(self.times_s))
        np.cumsum((across[1:] - across[:-1]) / self.height[1:], out=way[1:])
        return way

    def running_median(self, values: FloatArray, radius_s: float) -> FloatArray:
        """The median of the values within `radius_s` of each frame; of two, the higher."""
        values = np.ascontiguousarray(values, float)
        return _core.running_median(values, self.times_s, radius_s + 1e-6)
