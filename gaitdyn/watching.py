"""Names people as they pass."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from typing import NamedTuple, Unpack

from gaitdyn.capture.live import LiveSources, live_walks
from gaitdyn.capture.options import ReadingOptions
from gaitdyn.errors import InputError
from gaitdyn.gallery import Gallery, Identification
from gaitdyn.recognizer import Recognizer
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
    **options: Unpack[ReadingOptions],
) -> Iterator[Passing]:
    """Follow cameras, streams or files, and name the walker as each passage ends.

    A stream that drops is connected again, with a `GaitWarning`. Leaving the loop stops the
    reading. The options are those of `read_walks`, but the segmenter is the gallery's.

    Parameters
    ----------
    sources : path, URL, camera number, mapping of camera name to one, or a list of these
        A mapping is one rig. The items of a list are followed apart.
    """
    if not isinstance(gallery, Gallery):
        raise InputError("expected a Gallery first, as in watch(Gallery(path), source).")
    # Now, so that an empty gallery is reported before anyone has to walk by.
    gallery.fit(method)
    segmenter = options.get("segmenter") or gallery.segmenter
    walks = live_walks(sources, {**options, "fps": fps, "segmenter": segmenter})
    with closing(walks):
        for walk in walks:
            yield Passing(walk, gallery.identify(walk, method))
