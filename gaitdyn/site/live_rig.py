"""A rig whose cameras send frames as they please: from any thread, out of step, or not at all."""

import math
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from gaitdyn.capture.camera import Camera
from gaitdyn.capture.rig import Rig, Update
from gaitdyn.errors import CrowdError, GaitWarning, RigWarning
from gaitdyn.silhouettes.passages import Passage
from gaitdyn.sources.options import Setup
from gaitdyn.walk import Walk

# A passage waits this long, by its own camera's times, for a camera that sends nothing meanwhile.
_SILENCE_S = 5.0

# A camera that still sends is waited for until its times are this far behind.
_LONGEST_LAG_S = 120.0

# From 2001 to 2128. No other clock in seconds has run for so long.
_UNIX_TIMES_S = 1e9, 5e9

Found = list[Walk | GaitWarning]


@dataclass(eq=False)
class _Member:
    """One camera. `time_s` is on the rig's clock, and `heard_s` has it as each other last sent."""

    setup: Setup
    chain: Camera
    lock: threading.Lock = field(default_factory=threading.Lock)
    time_s: float = -math.inf
    skew_s: float = 0.0
    heard_s: dict[str, float] = field(default_factory=dict)
    is_told_of_lag: bool = False


class LiveRig:
    """One camera or several on one clock. Different cameras' frames are looked at side by side.

    Parameters
    ----------
    sources, exact
        As for `Rig`.
    started_s : float, optional
        The `time.monotonic` that the cameras' times count from, if they do.

    Attributes
    ----------
    problems : list of GaitWarning
        With the setups.
    """

    def __init__(
        self,
        sources: Mapping[str, str],
        setups: Mapping[str, Setup],
        exact: bool,
        started_s: float | None = None,
    ) -> None:
        self._sources = sources
        self._started_s = started_s
        self._rig = Rig(sources, {c: setups[c].offset_s or 0.0 for c in sources}, exact)
        self._members = {c: _Member(setups[c], Camera(setups[c], endless=True)) for c in sources}
        self._lock = threading.Lock()
        self.problems = [each for own in self._members.values() for each in own.chain.problems]

    def push(self, camera: str, time_s: float, step: Callable[[Camera], list[Passage]]) -> Found:
        """Have `step` give one frame to a camera's chain. Return the walks that are complete."""
        member = self._members[camera]
        with member.lock:
            try:
                passages = step(member.chain)
            except CrowdError as error:
                member.chain = member.chain.restarted()
                return [GaitWarning(f"{self._sources[camera]}: {error}")]
            with self._lock:
                found = self._rig.add(camera, Update(passages, member.chain.settled_s))
                found += member.chain.new_warnings(self._sources[camera])
                member.time_s = time_s + self._rig.offsets_s[camera]
                for name, other in self._members.items():
                    other.heard_s[camera] = other.time_s
                    if member.heard_s.get(name, -math.inf) == -math.inf:
                        member.heard_s[name] = member.time_s
                if member.time_s - self._rig.waiting_since_s > _SILENCE_S:
                    found += self._without_the_absent(camera)
        return self._dated(found)

    def finish(self, camera: str) -> Found:
        """End a camera's passages. The rig does without it until it sends again."""
        member = self._members[camera]
        with member.lock:
            last = self._last_update(member)
            with self._lock:
                return self._dated(self._rig.add(camera, last))

    def set_skew(self, camera: str, skew_s: float) -> None:
        """Say how far a camera's times have fallen behind the rig's clock."""
        member = self._members[camera]
        with self._lock:
            member.skew_s = skew_s
            self._rig.offsets_s[camera] = (member.setup.offset_s or 0.0) + skew_s

    def _dated(self, found: Found) -> Found:
        return [
            replace(each, time=self._time_of(each)) if isinstance(each, Walk) else each
            for each in found
        ]

    def _time_of(self, walk: Walk) -> datetime | None:
        unix_s = walk.end_s + self._members[walk.cameras[0]].skew_s
        if self._started_s is not None:
            ago_s = time.monotonic() - self._started_s - unix_s
            unix_s = time.time() - max(ago_s, 0)
        is_a_date = _UNIX_TIMES_S[0] < unix_s < _UNIX_TIMES_S[1]
        return datetime.fromtimestamp(unix_s, UTC) if is_a_date else None

    def _without_the_absent(self, camera: str) -> Found:
        member = self._members[camera]
        found: Found = []
        for name, other in self._members.items():
            if other is member:
                continue
            is_silent = member.time_s - member.heard_s[name] > _SILENCE_S
            # A camera whose lock is held is busy with a frame.
            if is_silent and other.lock.acquire(blocking=False):
                try:
                    found += self._rig.add(name, self._last_update(other))
                finally:
                    other.lock.release()
            elif _LONGEST_LAG_S < member.time_s - other.time_s < math.inf:
                if not other.is_told_of_lag:
                    other.is_told_of_lag = True
                    found.append(_lag_warning(name, camera, member.time_s - other.time_s))
                found += self._rig.add(name, Update([], math.inf))
        return found

    def _last_update(self, member: _Member) -> Update:
        chain, member.chain = member.chain, member.chain.restarted()
        member.time_s = -math.inf
        member.heard_s = {}
        return Update(chain.finish(), math.inf)


def _lag_warning(behind: str, ahead: str, lag_s: float) -> RigWarning:
    return RigWarning(
        f"camera {behind} is {lag_s:.0f} s behind camera {ahead}, and is not waited for. "
        "Give a rig's cameras their times on one clock, or give offsets_s."
    )
