"""Gives every frame one verdict, however many shapes it shows, so that the counts add up."""

from collections import Counter, OrderedDict
from collections.abc import Callable

from gaitdyn.silhouettes import reasons
from gaitdyn.silhouettes.mounting import Mounting
from gaitdyn.silhouettes.passages import MIN_WALK_S

_ADD_LIGHT = "The picture is dark: add light."


class Ledger:
    """A frame is kept if any passage has it. Otherwise its largest body gives the reason."""

    def __init__(self, on_verdict: Callable[[float, str], None]) -> None:
        self._on_verdict = on_verdict
        self._open: OrderedDict[float, tuple[float, str]] = OrderedDict()
        self._counts: Counter[str] = Counter()

    def open(self, time_s: float, has_bodies: bool) -> None:
        """Take the next frame."""
        self._open[time_s] = 0, reasons.TOO_SHORT if has_bodies else reasons.BLANK

    def note(self, time_s: float, verdict: str, area: float) -> None:
        """Take what became of one body."""
        if time_s in self._open and area >= self._open[time_s][0]:
            self._open[time_s] = area, verdict

    def close_before(self, end_s: float) -> None:
        """Count the frames on which nothing more will be noted."""
        while self._open and next(iter(self._open)) < end_s:
            time_s, (_, verdict) = self._open.popitem(last=False)
            self._counts[verdict] += 1
            self._on_verdict(time_s, verdict)

    def why_no_walk(self, from_video: bool, is_dark: bool, mounting: Mounting) -> str:
        """The stage that lost the walk, the frames by reason, and a cause or the likeliest cure."""
        if not self._counts:
            return "there are no frames."
        counted = (_in_the_dark(self._counts) if is_dark else self._counts).most_common()
        main = next((reason for reason, _ in counted if reason != reasons.BLANK), reasons.BLANK)
        if main == reasons.BLANK:
            lost = "nobody stands out from the scene" if from_video else "no body"
            verdict = f"no walk found at the mask stage: {lost}"
        elif 2 * self._counts[reasons.TOO_SHORT] > self._counts.total():
            verdict = "the walk is too short"
        else:
            verdict = "no walk found at the screening stage"
        causes = ", ".join(f"{count} {reason}" for reason, count in counted)
        way_out = mounting.turn or mounting.obstacle or _way_out(main, mounting, from_video)
        if is_dark:
            way_out = f"{_ADD_LIGHT} {way_out}"
        return (
            f"{verdict} (of {self._counts.total()} frames: {causes}). gaitdyn needs the whole body "
            f"walking for {MIN_WALK_S} s, in consecutive frames. {way_out}"
        ).rstrip()


def _in_the_dark(counts: Counter[str]) -> Counter[str]:
    renamed: Counter[str] = Counter()
    for reason, count in counts.items():
        renamed[reasons.DARK if reason in reasons.MISSHAPEN else reason] += count
    return renamed


def _way_out(reason: str, mounting: Mounting, from_video: bool) -> str:
    sentences = [reasons.WAYS_OUT.get(reason), mounting.tilt]
    # In a turned picture, the person model may find nobody at all.
    may_be_turned = mounting.turn_deg is None and (from_video or reason != reasons.BLANK)
    if may_be_turned and reason not in (reasons.LYING, reasons.UPSIDE_DOWN):
        sentences.append("If the picture is on its side or upside down, give --rotate.")
    return " ".join(filter(None, sentences))
