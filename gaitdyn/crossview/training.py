"""Trains a background on people who need not be in any gallery."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from gaitdyn.base.arrays import ByteArray
from gaitdyn.base.limits import MAX_BACKGROUND_RECORDINGS
from gaitdyn.base.names import clean_name
from gaitdyn.base.parallel import serial_blas, side_by_side, thread_map
from gaitdyn.base.progress import progress
from gaitdyn.crossview.background import MARK_BYTES, Background
from gaitdyn.crossview.contrast import Contrast
from gaitdyn.crossview.encoders import pose_encoder, step_encoder
from gaitdyn.crossview.impostors import ImpostorTable, crowded
from gaitdyn.crossview.segments import Segment, pieces_of
from gaitdyn.crossview.space import SharedSpace, state_axes
from gaitdyn.crossview.views import ViewFinder
from gaitdyn.errors import InputError
from gaitdyn.nn import Network
from gaitdyn.recognizer import spread_sample
from gaitdyn.silhouettes.summaries import fingerprint
from gaitdyn.walk import Walk, as_walks

#: With fewer people, too few are left to play the impostors.
FEWEST_FOR_NAMES = 12

_STEP, _POSE = Contrast(0.006, 0.1), Contrast(0.003, 0.05, one_state=True, reshaping=0)

# Steps grow as a power of the number of segments. The most take 10 to 20 minutes.
_STEPS_FOR_ONE, _GROWTH, _MOST_STEPS = 18, 0.6, 4000
_POSE_STEPS_PER_STEP, _HOLD_OUT_SHARE = 1.5, 0.5

# These bound the time and memory of what follows the encoders.
_MOST_HELD_OUT, _SEGMENTS_EACH, _SEGMENTS_IN_SAMPLE = 48, 120, 1000

People = Sequence[Sequence[Segment]]


@dataclass
class TrainingSet:
    """Walks reduced to what training needs, so that their frames need not stay in memory."""

    people: dict[str, list[Segment]] = field(default_factory=dict)
    owners: dict[bytes, str] = field(default_factory=dict)

    def add(self, name: str, walks: Walk | Iterable[Walk]) -> None:
        """Take some of a person's walks. A recording that they already have is passed over."""
        name, new = clean_name(name, "person"), []
        for walk in as_walks(walks):
            for view in walk.views.values():
                mark = fingerprint(view)[:MARK_BYTES]
                if mark not in self.owners:
                    self.owners[mark] = name
                    new.append(view)
                elif self.owners[mark] != name:
                    where = f"{walk.source}: " if walk.source else ""
                    raise InputError(
                        f"{where}one recording is given for both {self.owners[mark]} and {name}."
                    )
        check_recordings(len(self.owners))
        segments = self.people.setdefault(name, [])
        segments += [segment for own in thread_map(pieces_of, new) for segment in own]

    def train(self, steps: int | None = None) -> Background:
        """See `train_background`."""
        people = [self.people[name] for name in sorted(self.people)]
        if sum(len(own) > 1 for own in people) < 2:
            raise InputError(
                "a background needs two or more people who each have two or more recordings: "
                f"other walks, or other cameras. Names across views take {FEWEST_FOR_NAMES} people."
            )
        usual = min(_MOST_STEPS, round(_STEPS_FOR_ONE * sum(map(len, people)) ** _GROWTH))
        steps = checked_steps(steps) or usual
        # A model knows its own people too well, so a second run holds some out as impostors.
        held_out = []
        if len(people) >= FEWEST_FOR_NAMES:
            held_out = spread_sample(people, min(len(people) // 3, _MOST_HELD_OUT))
        rest = [own for own in people if not any(own is other for other in held_out)]
        runs = [(people, steps), (rest, int(np.ceil(_HOLD_OUT_SHARE * steps)))]
        with serial_blas:
            views = ViewFinder.learn([_sketches(own) for own in people])
            space, *hold_out_runs = _spaces(runs if held_out else runs[:1])
            templates = space.templates(_sample(people))
            table = ImpostorTable.unknown(len(views))
            for hold_out_run in hold_out_runs:
                shift = crowded(templates) - crowded(hold_out_run.templates(_sample(rest)))
                samples = [spread_sample(own, _SEGMENTS_EACH) for own in held_out]
                seen = thread_map(hold_out_run.templates, samples)
                impostors = list(zip(seen, (views(_sketches(own)) for own in samples), strict=True))
                table = ImpostorTable.measure(impostors, len(views), shift)
            axes = state_axes(templates)
        marks = np.frombuffer(b"".join(sorted(self.owners)), np.uint8).reshape(-1, MARK_BYTES)
        return Background(len(people), space, axes, views, table, marks)


def train_background(
    people: Mapping[str, Walk | Iterable[Walk]], *, steps: int | None = None
) -> Background:
    """Learn a space in which a person's walks lie together, whatever their view.

    Parameters
    ----------
    people : mapping of name to walks
        Each seen from several sides: by several cameras, or walking different ways. Angles and
        the cameras' names are not used. Give generators, and only one person's frames are in
        memory at a time.
    steps : int, optional
        Batches to learn from. By default their number grows with the data, up to 4,000.
    """
    if not isinstance(people, Mapping):
        raise InputError("expected a dictionary from names to walks.")
    checked_steps(steps)
    training_set = TrainingSet()
    for name in progress(people, "preparing", len(people)):
        training_set.add(name, people[name])
    return training_set.train(steps)


def check_recordings(count: int) -> None:
    """Refuse more than `MAX_BACKGROUND_RECORDINGS`."""
    if count > MAX_BACKGROUND_RECORDINGS:
        raise InputError(
            f"{count:,} recordings are past a background's limit of {MAX_BACKGROUND_RECORDINGS:,}."
        )


def checked_steps(steps: int | None) -> int | None:
    """Refuse what is neither None nor a count."""
    if steps is not None and not (isinstance(steps, int | np.integer) and steps > 0):
        raise InputError(f"the number of steps must be a whole number above 0, not {steps!r}.")
    return steps


def _spaces(runs: Sequence[tuple[People, int]]) -> list[SharedSpace]:
    """Train each run's two encoders. Each has a thread to itself, so cores change nothing."""
    encoders: list[Network] = []
    courses: list[Iterator[None]] = []
    total = 0
    for make, contrast, share in (
        (step_encoder, _STEP, 1),
        (pose_encoder, _POSE, _POSE_STEPS_PER_STEP),
    ):
        for people, steps in runs:
            rng, count = np.random.default_rng(len(encoders)), round(share * steps)
            encoders.append(make(rng))
            images = [[segment.images for segment in own] for own in people]
            courses.append(contrast.steps(encoders[-1], images, count, rng))
            total += count
    for _ in progress(side_by_side(courses), "training", total):
        pass
    return list(map(SharedSpace, encoders[: len(runs)], encoders[len(runs) :]))


def _sample(people: People) -> list[Segment]:
    return spread_sample([segment for own in people for segment in own], _SEGMENTS_IN_SAMPLE)


def _sketches(segments: Sequence[Segment]) -> ByteArray:
    return np.stack([segment.sketch for segment in segments])
