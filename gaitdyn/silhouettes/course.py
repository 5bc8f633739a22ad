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

        def column(name: str, kind: type = float) -> AnyArray:
            return np.fromiter(map(attrgetter(name), bodies), kind, len(bodies))

        return cls(
            times_s=np.array(times_s, float),
            frames=np.array([body.frame for body in bodies], np.uint8).reshape(-1, SIZE, SIZE),
            faults=column("fault", object),
            colours=column("colours", object),
            snapshots=column("snapshot", object),
            is_vouched=column("is_vouched", bool),
            is_largest=column("is_largest", bool),
            scene_height=np.array([body.scene[0] for body in bodies], float),
            scene_width=np.array([body.scene[1] for body in bodies], float),
            height=column("height"),
            left=column("left"),
            top=column("top"),
            right=column("right"),
            bottom=column("bottom"),
            centre_x=column("centre_x"),
            area=column("area"),
        )

    @classmethod
    def in_masks(cls, masks: ByteArray, times_s: FloatArray) -> "Course":
        """What `find_bodies` finds in each of (masks, height, width)."""
        if masks.max() > 1:
            found = list(map(find_bodies, masks))
            own_s = np.repeat(times_s, list(map(len, found))).tolist()
            return cls.of([body for bodies in found for body in bodies], own_s)
        frames, rows = _core.find_bodies(np.ascontiguousarray(masks))
        mask_index, rank, left, top, right, bottom, centre_x, area = rows.T.copy()
        count = len(rows)
        return cls(
            times_s=times_s[mask_index.astype(int)],
            frames=frames,
            faults=np.full(count, reasons.KEPT, object),
            colours=np.full(count, None, object),
            snapshots=np.full(count, None, object),
            is_vouched=np.zeros(count, bool),
            is_largest=rank == 0,
            scene_height=np.full(count, masks.shape[1], float),
            scene_width=np.full(count, masks.shape[2], float),
            height=bottom - top,
            left=left,
            top=top,
            right=right,
            bottom=bottom,
            centre_x=centre_x,
            area=area,
        )

    @classmethod
    def joined(cls, parts: Sequence["Course"]) -> "Course":
        """One after another."""
        if len(parts) == 1:
            return parts[0]
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def bodies(self) -> list[Body]:
        """The inverse of `of`."""
        return [
            Body(
                frame=frame,
                left=self.left.item(index),
                top=self.top.item(index),
                right=self.right.item(index),
                bottom=self.bottom.item(index),
                centre_x=self.centre_x.item(index),
                area=self.area.item(index),
                scene=(int(self.scene_height[index]), int(self.scene_width[index])),
                colours=self.colours[index],
                is_largest=self.is_largest[index],
                fault=self.faults[index],
                is_vouched=self.is_vouched[index],
                snapshot=self.snapshots[index],
            )
            for index, frame in enumerate(self.frames)
        ]

    def at(self, places: IntArray) -> "Course":
        """The bodies at some rising places."""
        if len(places) == len(self.times_s):
            return self
        return Course._make(field[places] for field in self)

    def touches_edge(self) -> BoolArray:
        """For each body."""
        at_side = (self.left == 0) | (self.right == self.scene_width)
        return np.asarray(at_side | (self.top == 0) | (self.bottom == self.scene_height))

    def travel(self) -> FloatArray:
        """One person's distance to the right, in body heights."""
        across = self.centre_x - self.scene_width / 2
        way = np.zeros(len(self.times_s))
        np.cumsum((across[1:] - across[:-1]) / self.height[1:], out=way[1:])
        return way

    def running_median(self, values: FloatArray, radius_s: float) -> FloatArray:
        """The median of the values within `radius_s` of each frame; of two, the higher."""
        values = np.ascontiguousarray(values, float)
        return _core.running_median(values, self.times_s, radius_s + 1e-6)
