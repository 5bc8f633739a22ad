"""What one camera's tracks tell about how it is mounted, and about what stands before it."""

from collections import Counter, deque

import numpy as np

from gaitdyn.base.arrays import median
from gaitdyn.silhouettes import reasons
from gaitdyn.silhouettes.course import Course
from gaitdyn.silhouettes.orientation import turn_votes

# The tilt is that of so many of the latest passages, if over this share of them show one.
_PASSAGES = 32
_TILTED_SHARE = 1 / 3

# In body heights: a shape that is no passage tells of the tilt only if it goes this far.
_LEAST_WAY = 1.0

# A turn needs this many times the votes of all others, and those of this many of the largest body.
_MAJORITY = 1.8
_LEAST_BODIES = 2.0

_TURNED = {90: "on its side", 180: "upside down", 270: "on its side"}

# Legs that are hidden in a smaller share of the frames, or in fewer, are the segmenter's slip.
_OFTEN_HIDDEN = 0.15
_LEAST_HIDDEN = 6

_MAYBE_WALKING = reasons.KEPT, reasons.BROKEN, reasons.NOT_A_PERSON, reasons.TOO_SHORT


class Mounting:
    """Collects the evidence in flat memory, and puts it into words.

    Parameters
    ----------
    rotate : int
        The degrees by which the pictures have been turned already.
    """

    def __init__(self, rotate: int = 0) -> None:
        self._rotate = rotate
        self._tilts_deg: deque[float] = deque(maxlen=_PASSAGES)
        self._lost_tilts_deg: deque[float] = deque(maxlen=_PASSAGES)
        self._votes = np.zeros(4)
        self._largest_area = 0.0
        self._verdicts: Counter[str] = Counter()
        self._told: set[str] = set()

    def saw_passage(self, tilt_deg: float) -> None:
        """Take the tilt of a passage's track."""
        self._tilts_deg.append(tilt_deg)

    def saw_no_passage(self, course: Course, tilt_deg: float) -> None:
        """Take a track that gave none. They count only until one does."""
        if self._tilts_deg:
            return
        self._votes += turn_votes(course)
        self._largest_area = max(self._largest_area, median(course.area))
        if np.ptp(course.travel()) > _LEAST_WAY:
            self._lost_tilts_deg.append(tilt_deg)

    def judged(self, verdict: str) -> None:
        """Take what became of a frame."""
        self._verdicts[verdict] += 1

    def new_causes(self) -> list[str]:
        """A sentence on each thing that costs walks, the first time that it shows."""
        causes = {"turn": self.turn, "obstacle": self.obstacle}
        new = {kind: text for kind, text in causes.items() if text and kind not in self._told}
        self._told.update(new)
        return list(new.values())

    @property
    def tilt_deg(self) -> float:
        """How far the picture is turned clockwise; 0 if the camera seems level."""
        tilts_deg = self._tilts_deg or self._lost_tilts_deg
        clockwise = [each for each in tilts_deg if each > 0]
        anticlockwise = [each for each in tilts_deg if each < 0]
        agreeing = max(clockwise, anticlockwise, key=len)
        return median(agreeing) if len(agreeing) > _TILTED_SHARE * len(tilts_deg) else 0.0

    @property
    def tilt(self) -> str | None:
        """A sentence, if the camera is off level."""
        if not (tilt_deg := self.tilt_deg):
            return None
        side = "right" if tilt_deg > 0 else "left"
        return (
            f"The camera is {abs(tilt_deg):.0f} degrees off level: people lean to the {side}. "
            "They are set upright, but a level camera names more of them."
        )

    @property
    def turn_deg(self) -> int | None:
        """The clockwise turn that would set the picture upright; None if nothing shows it."""
        # Both a passage and a body without legs have their head at the top.
        if self._tilts_deg or self.obstacle:
            return 0
        most = self._votes.max()
        others = self._votes.sum() - most
        if most <= max(_MAJORITY * others, _LEAST_BODIES * self._largest_area):
            return None
        return 90 * int(self._votes.argmax())

    @property
    def turn(self) -> str | None:
        """A sentence with the --rotate to give, if the picture is on its side or upside down."""
        if not (degrees := self.turn_deg):
            return None
        rotate = (self._rotate + degrees) % 360
        way_out = f"give --rotate {rotate}" if rotate else "leave --rotate out"
        return f"The picture seems to be {_TURNED[degrees]}: {way_out}."

    @property
    def obstacle(self) -> str | None:
        """A sentence, if the legs are often hidden."""
        hidden = self._verdicts[reasons.LEGS_HIDDEN]
        walking = hidden + sum(self._verdicts[verdict] for verdict in _MAYBE_WALKING)
        if hidden < max(_LEAST_HIDDEN, _OFTEN_HIDDEN * walking):
            return None
        advice = reasons.WAYS_OUT[reasons.LEGS_HIDDEN]
        return f"The legs are hidden in {hidden} of {walking} frames. {advice}"
