"""Bodies over time, as arrays."""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from gaitdyn import _core
from gaitdyn.base.arrays import AnyArray, BoolArray, ByteArray, FloatArray, IntArray
from gaitdyn.silhouettes import reasons
from gaitdyn.silhouettes.bodies import Body, find_bodies
from gaitdyn.silhouettes.sequence import SIZE

_MEASURES = attrgetter("height", "left", "top", "right", "bottom", "centre_x", "area")


class Course(NamedTuple):
    """Each field holds one value for each body, in the order of time. Most are those of `Body`."""

    times_s: FloatArray
    frames: ByteArray
    faults: AnyArray
    colours: AnyArray
    snapshots: AnyArray
    is_vouched: BoolArray
    is_largest: BoolArray
    scene_height: FloatArray
    scene_width: FloatArray
    height: FloatArray
    left: FloatArray
    top: FloatArray
    right: FloatArray
    bottom: FloatArray
    centre_x: FloatArray
    area: FloatArray

    @classmethod
    def of(cls, bodies: Sequence[Body], times_s: Sequence[float]) -> "Course":
        """From bodies, and the time of each."""
        rows = [
            (body.is_vouched, body.is_largest, *body.scene, *_MEASURES(body)) for body in bodies
        ]
        is_vouched, is_largest, *measures = np.array(rows, float).reshape(-1, 11).T
        frames = np.array([body.frame for body in bodies], np.uint8).reshape(-1, SIZE, SIZE)
        faults, colours, snapshots = (
            np.fromiter(map(attrgetter(name), bodies), object)
            for name in ("fault", "colours", "snapshot")
        )
        known = faults, colours, snapshots, is_vouched > 0, is_largest > 0
        return cls(np.array(times_s, float), frames, *known, *measures)

    @classmethod
    def in_masks(cls, masks: ByteArray, times_s: FloatArray) -> "Course":
        """What `find_bodies` finds in each of (masks, height, width)."""
        if masks.max() > 1:
            found = list(map(find_bodies, masks))
            own_s = np.repeat(times_s, list(map(len, found))).tolist()
            return cls.of([body for bodies in found for body in bodies], own_s)
        frames, rows = _core.find_bodies(np.ascontiguousarray(masks))
        mask, rank, left, top, right, bottom, centre_x, area = rows.T.copy()
        faults, nothing = np.array([[reasons.KEPT], [None]]).repeat(len(rows), axis=1)
        scene = np.array(masks.shape[1:], float)[:, None].repeat(len(rows), axis=1)
        known = faults, nothing, nothing, np.zeros(len(rows), bool), rank == 0, scene[0], scene[1]
        measures = bottom - top, left, top, right, bottom, centre_x, area
        return cls(times_s[mask.astype(int)], frames, *known, *measures)

    @classmethod
    def joined(cls, parts: Sequence["Course"]) -> "Course":
        """One after another."""
        if len(parts) == 1:
            return parts[0]
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def bodies(self) -> list[Body]:
        """The inverse of `of`."""
        measures = self.left, self.top, self.right, self.bottom, self.centre_x, self.area
        scenes = map(tuple, np.array([self.scene_height, self.scene_width], int).T.tolist())
        rest = self.colours, self.is_largest, self.faults, self.is_vouched, self.snapshots
        return list(map(Body, self.frames, *(each.tolist() for each in measures), scenes, *rest))

    def at(self, places: IntArray) -> "Course":
        """The bodies at some rising places."""
        if len(places) == len(self.times_s):
            return self
        return Course._make(field[places] for field in self)

    def travel(self) -> FloatArray:
        """One person's distance to the right, in body heights."""
        across, way = self.centre_x - self.scene_width / 2, np.zeros(len(self.times_s))
        np.cumsum((across[1:] - across[:-1]) / self.height[1:], out=way[1:])
        return way

    def running_median(self, values: FloatArray, radius_s: float) -> FloatArray:
        """The median of the values within `radius_s` of each frame; of two, the higher."""
        values = np.ascontiguousarray(values, float)
        return _core.running_median(values, self.times_s, radius_s + 1e-6)
