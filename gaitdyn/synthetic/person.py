"""An invented person: a build, a way of walking, and the jointed body that follows from them."""

from dataclasses import dataclass, fields
from typing import NamedTuple, Self

import numpy as np

from gaitdyn.base.arrays import FloatArray


class Limb(NamedTuple):
    """The hull of two ellipsoids.

    Ends are (frames, 3) and radii (3,), in metres, along the walker's forward, left and up.
    """

    start: FloatArray
    end: FloatArray
    start_radii: FloatArray
    end_radii: FloatArray


# The range of each trait among people. Lengths other than the height are shares of the height.
_TRAITS = {
    "height_m": (1.55, 1.92),
    "leg": (0.46, 0.54),
    "thigh_share": (0.46, 0.54),
    "arm": (0.33, 0.40),
    "shoulders": (0.095, 0.130),
    "hips": (0.080, 0.110),
    "chest": (0.052, 0.080),
    "belly": (0.050, 0.085),
    "limb_girth": (0.85, 1.2),
    "head": (0.058, 0.070),
    "foot": (0.095, 0.130),
    "steps_per_s": (1.6, 2.1),
    "hip_swing_rad": (0.30, 0.46),
    "knee_bend_rad": (0.8, 1.25),
    "arm_swing_rad": (0.12, 0.50),
    "elbow_bend_rad": (0.1, 0.6),
    "lean_rad": (-0.03, 0.12),
    "stoop": (0.0, 0.035),
    "sway": (0.005, 0.018),
    "limp": (-0.08, 0.08),
}


@dataclass(frozen=True)
class Person:
    """Build and gait. `Person.random` draws one; change a trait with `dataclasses.replace`."""

    height_m: float
    leg: float
    thigh_share: float
    arm: float
    shoulders: float
    hips: float
    chest: float
    belly: float
    limb_girth: float
    head: float
    foot: float
    steps_per_s: float
    hip_swing_rad: float
    knee_bend_rad: float
    arm_swing_rad: float
    elbow_bend_rad: float
    lean_rad: float
    stoop: float
    sway: float
    limp: float

    @classmethod
    def random(cls, seed: int) -> Self:
        """The same seed always gives the same person."""
        rng = np.random.default_rng([seed, 1])
        return cls(**{trait.name: rng.uniform(*_TRAITS[trait.name]) for trait in fields(cls)})

    @property
    def step_length_m(self) -> float:
        """How far one step carries the body."""
        return 2 * self.leg * self.height_m * float(np.sin(self.hip_swing_rad))

    def limbs(self, steps: FloatArray, bag: bool = False, coat: bool = False) -> list[Limb]:
        """The body after each number of `steps`, above a point that moves with it on the floor."""
        cycle = np.pi * steps
        pelvis = _point(0 * cycle, -self.sway * np.cos(cycle), 0 * cycle)
        legs = [self._leg(pelvis, cycle, side) for side in (1, -1)]
        parts = legs[0] + legs[1] + self._upper_body(pelvis, cycle, bag, coat)

        soles = [limb.end[:, 2] - limb.end_radii[2] for leg in legs for limb in leg[1:]]
        lift = _point(0 * cycle, 0 * cycle, -np.min(soles, axis=0))
        size = self.height_m
        return [
            Limb((a + lift) * size, (b + lift) * size, r * size, s * size) for a, b, r, s in parts
        ]

    def _leg(self, pelvis: FloatArray, cycle: FloatArray, side: int) -> list[Limb]:
        # The thigh is furthest forward at phase π/2, and swings through around phase 0.
        phase = cycle + np.pi * (side < 0)
        thigh = 0.08 + self.hip_swing_rad * (1 + side * self.limp) * np.sin(phase + 0.25)
        bend = 0.06 + self.knee_bend_rad * _bump(phase + 0.35, 2.6) + 0.2 * _bump(phase - 2.2, 5)
        tilt = 0.25 * _bump(phase - 1.5, 4) - 0.95 * _bump(phase + 0.8, 3.5)

        length = self.leg - 0.025
        hip = pelvis + np.array([0, side * 0.5 * self.hips, 0])
        knee = hip + length * self.thigh_share * _hanging(thigh)
        ankle = knee + length * (1 - self.thigh_share) * _hanging(thigh - bend)
        toe = ankle + 0.8 * self.foot * _hanging(np.pi / 2 - 0.1 + tilt)
        girth = self.limb_girth
        return [
            Limb(hip, knee, _ball(0.050 * girth), _ball(0.034 * girth)),
            Limb(knee, ankle, _ball(0.034 * girth), _ball(0.024 * girth)),
            Limb(ankle, toe, _ball(0.025), np.array([0.02, 0.024, 0.014])),
        ]

    def _upper_body(
        self, pelvis: FloatArray, cycle: FloatArray, bag: bool, coat: bool
    ) -> list[Limb]:
        spine = np.array([np.sin(self.lean_rad), 0, np.cos(self.lean_rad)])
        trunk = 1 - self.leg - 2 * self.head - 0.06
        waist, chest = pelvis + 0.4 * trunk * spine, pelvis + (trunk - 0.02) * spine
        head = chest + np.array([self.stoop, 0, 0.08 + self.head])
        padding = 0.012 * coat
        hip_radii = np.array([0.064, self.hips, 0.055])
        waist_radii = np.array([self.belly, 0.92 * self.hips, 0.07])
        chest_radii = np.array([self.chest, self.shoulders - 0.01, 0.06]) + padding
        skull = np.array([0.86, 0.7, 1.0]) * self.head
        parts = [
            Limb(pelvis, waist, hip_radii, waist_radii),
            Limb(waist, chest, waist_radii, chest_radii),
            Limb(chest, head, _ball(0.032), _ball(0.03)),
            Limb(head, head, skull, skull),
        ]
        for side in (1, -1):
            swing = (
                -side * self.arm_swing_rad * np.sin(cycle + 0.25) * (0.3 if bag and side < 0 else 1)
            )
            shoulder = chest + np.array([0, side * (self.shoulders - 0.015), 0.015])
            outwards = np.array([0, side * 0.018, 0])
            elbow = shoulder + 0.47 * self.arm * _hanging(swing) + outwards
            hand = elbow + 0.53 * self.arm * _hanging(1.4 * swing + self.elbow_bend_rad)
            girth = 0.025 * self.limb_girth + padding / 2
            parts += [
                Limb(shoulder, elbow, _ball(1.15 * girth), _ball(girth)),
                Limb(elbow, hand, _ball(girth), _ball(0.018)),
            ]
        if coat:
            hem = pelvis + np.array([0, 0, -0.11])
            parts.append(Limb(chest, hem, chest_radii, np.array([0.09, self.hips + 0.02, 0.015])))
        if bag:
            strap = pelvis + np.array([-0.05, -self.hips - 0.035, 0.07])
            box = np.array([0.085, 0.035, 0.03])
            parts.append(Limb(strap, strap + np.array([0, 0, -0.09]), box, box))
        return parts


def _point(forward: FloatArray, left: FloatArray, up: FloatArray) -> FloatArray:
    return np.stack([forward, left, up], axis=-1)


def _hanging(angle_rad: FloatArray) -> FloatArray:
    """A unit vector swung forwards from straight down."""
    return _point(np.sin(angle_rad), 0 * angle_rad, -np.cos(angle_rad))


def _bump(phase: FloatArray, sharpness: float) -> FloatArray:
    return np.exp(sharpness * (np.cos(phase) - 1))


def _ball(radius: float) -> FloatArray:
    return np.full(3, radius)
