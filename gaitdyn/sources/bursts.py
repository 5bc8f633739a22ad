"""Times that were stamped in bursts, as a buffer gave its frames up, spread out again."""

import math
from statistics import median
from typing import NamedTuple, Self

#: Frames closer together than this add nothing: 50 a second are thinned to 25, and 60 to 30.
LEAST_INTERVAL_S = 1 / 45

# The mean interval is measured from one burst's start to another's, at least this far apart. The
# median of the latest few counts.
_SPAN_S = 0.4
_SPANS = 5

# A longer wait is a pause in the recording, and says nothing of its rate.
_PAUSE_S = 1.5

# Spread times run ahead of the stamps, and fall back by this share.
_FALLING_BACK = 0.01


class Spread(NamedTuple):
    """The latest frame's `time_s`. Stamps that never bunch up come out as they went in.

    Examples
    --------
    >>> spread, times_s = Spread(), []
    >>> for number in range(30):
    ...     spread = spread.after(number // 5 / 5 + number % 5 / 1000)
    ...     times_s.append(round(spread.time_s, 2))
    >>> times_s[-6:]
    [0.96, 1.0, 1.04, 1.08, 1.12, 1.16]
    """

    time_s: float = -math.inf
    stamp_s: float = -math.inf
    span_start_s: float = -math.inf
    frames_in_span: int = 0
    means_s: tuple[float, ...] = ()

    def after(self, stamp_s: float) -> Self:
        """With the next frame."""
        interval_s = stamp_s - self.stamp_s
        is_close = interval_s < LEAST_INTERVAL_S
        start_s, frames, means_s = self.span_start_s, self.frames_in_span + 1, self.means_s
        if interval_s > _PAUSE_S:
            start_s, frames = stamp_s, 0
        elif not is_close and stamp_s - start_s >= _SPAN_S:
            means_s = (*means_s[1 - _SPANS :], (stamp_s - start_s) / frames)
            start_s, frames = stamp_s, 0
        mean_s = median(means_s) if means_s else 0.0
        is_bunched = is_close and interval_s < mean_s / 2
        step_s = mean_s if is_bunched else min(interval_s, mean_s)
        return type(self)(
            time_s=max(stamp_s, self.time_s + (1 - _FALLING_BACK) * step_s),
            stamp_s=stamp_s,
            span_start_s=start_s,
            frames_in_span=frames,
            means_s=means_s,
        )
