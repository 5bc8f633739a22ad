"""Names people as they pass."""

import warnings
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from typing import NamedTuple, Unpack

from gaitdyn.errors import CameraError, InputError, RigWarning
from gaitdyn.gallery import Gallery, Identification
from gaitdyn.matching.decision import OTHER_CAMERAS
from gaitdyn.matching.methods import find_method
from gaitdyn.recognizer import Recognizer
from gaitdyn.site.joining import DIFFERENT_PEOPLE, objection, separated
from gaitdyn.site.live import Event, LiveSources, live_walks
from gaitdyn.sources.options import ReadingOptions
from gaitdyn.walk import Walk


class Passing(NamedTuple):
    """A passage that has just ended, and whose it is."""

    walk: Walk
    found: Identification

    @property
    def name(self) -> str | None:
        """None for a stranger."""
        return self.found.name


def watch(
    gallery: Gallery,
    sources: LiveSources | Sequence[LiveSources],
    method: str | Recognizer | None = None,
    *,
    fps: float | Mapping[str, float] | None = None,
    on_event: Callable[[Event], None] | None = None,
    **options: Unpack[ReadingOptions],
) -> Generator[Passing, None, None]:
    """Follow cameras, streams or files, and name the walker as each passage ends.

    A stream that drops is connected again, with a `GaitWarning`. Leaving the loop stops the
    reading. The options are those of `read_walks`, but the segmenter is the gallery's.

    Parameters
    ----------
    sources : path, URL, camera number, mapping of camera name to one, or a list of these
        A mapping is one rig. The items of a list are followed apart.
    on_event : callable, optional
        Takes an `Event` when a stream drops or returns.
    """
    if not isinstance(gallery, Gallery):
        raise InputError("expected a Gallery first, as in watch(Gallery(path), source).")
    # Now, so that an empty gallery is reported before anyone has to walk by.
    gallery.fit(method)
    walks = live_walks(sources, {**options, "fps": fps}, gallery.segmenter, on_event)
    with closing(walks):
        for walk in walks:
            yield from passings(gallery, walk, method, presumed_one=False)


def passings(
    gallery: Gallery, walk: Walk, method: str | Recognizer | None, presumed_one: bool
) -> list[Passing]:
    """The answer for a walk or, if its cameras do not seem to show one person, one for each.

    Recordings that were given as one walk are `presumed_one`: only the gallery's answer parts them.
    """

    def answer(probe: Walk) -> Passing:
        try:
            return Passing(probe, gallery.identify(probe, method))
        except CameraError as error:
            if presumed_one and probe is walk:
                raise
            # A camera that nobody is enrolled from yet still sees people go by.
            why, name = str(error).rstrip("."), find_method(method).name
            return Passing(probe, Identification(None, [], name, probe.cameras, 1.0, why))

    together = answer(walk)
    why = DIFFERENT_PEOPLE if together.found.reason == OTHER_CAMERAS else None
    if len(walk.views) == 1 or (presumed_one and not why):
        return [together]
    apart = list(map(answer, separated(walk)))
    if not (why := why or objection(walk, together.found, [each.found for each in apart])):
        return [together]
    warnings.warn(
        f"cameras {' and '.join(walk.cameras)} are answered apart at {walk.start_s:.1f}-"
        f"{walk.end_s:.1f} s: {why}. If they watch different places, they are no rig.",
        RigWarning,
        stacklevel=2,
    )
    return apart
