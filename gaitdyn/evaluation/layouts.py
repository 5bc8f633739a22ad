"""How the public data sets name their recordings."""

import re
from dataclasses import dataclass
from pathlib import PurePath
from typing import NamedTuple

from gaitdyn.base.names import UNNAMED


class Key(NamedTuple):
    """One camera's recording of one walk."""

    person: str
    walk: str
    camera: str


@dataclass(frozen=True)
class Layout:
    """A data set's naming scheme.

    Attributes
    ----------
    protocol : str
        The built-in protocol to use unless told otherwise.
    pattern : str
        Matches the end of a recording's path: a folder of frames, or a video.
    fps : float, optional
        Of its frames, if that is not 25. Videos have their own.
    passages : bool
        Whether a recording holds several walks, which are then numbered from 1.
    empty_scene : str
        The name, beside a video, of one that shows its empty scene.
    """

    protocol: str
    pattern: str
    fps: float | None = None
    passages: bool = False
    empty_scene: str = ""

    def key(self, path: PurePath) -> Key | None:
        """What `path` is a recording of, if it is one."""
        found = re.search(f"(?:^|/){self.pattern}$", path.as_posix(), re.IGNORECASE)
        if found is None:
            return None
        return Key(found["person"], found["walk"], found.groupdict().get("camera", UNNAMED))


_CASIA_B_WALK = r"(?P<walk>(?:nm|bg|cl)-\d\d)"

LAYOUTS = (
    Layout("casia-b-views", rf"(?P<person>\d{{3}})/{_CASIA_B_WALK}/(?P<camera>\d{{3}})"),
    Layout(
        "casia-b-views",
        rf"(?P<person>\d{{3}})-{_CASIA_B_WALK}-(?P<camera>\d{{3}})\.avi",
        empty_scene="{person}-bkgrd-{camera}.avi",
    ),
    Layout("casia-a", r"(?P<person>[^/]+)/(?P<camera>00|45|90)_(?P<walk>[1-4])"),
    Layout("casia-c", r"(?P<person>\d{3})/(?P<walk>f[nsqb]\d\d)"),
    Layout(
        "mobo",
        r"(?P<person>\d{5})/(?P<walk>slowWalk|fastWalk|incline|ball)/(?P<camera>vr\d\d)_7",
        fps=30.0,
    ),
    Layout("ou-mvlp", r"Silhouette_(?P<camera>\d{3})-(?P<walk>\d\d)/(?P<person>\d{5})"),
    Layout("ou-mvlp", r"(?P<person>\d{5})/(?P<walk>0[01])/(?P<camera>\d{3})"),
    Layout("kth", r"person(?P<person>\d\d)_walking_(?P<walk>d\d)(?:_uncomp)?\.avi", passages=True),
)


def recognize(path: PurePath) -> tuple[Layout, Key] | None:
    """The layout in which `path` names a recording, if any."""
    for layout in LAYOUTS:
        if key := layout.key(path):
            return layout, key
    return None


def loosely(name: str) -> str:
    """A name without its letter case and leading zeros, which people and spreadsheets vary.

    Examples
    --------
    >>> loosely("NM-01"), loosely("000"), loosely("090")
    ('nm-1', '0', '90')
    """
    return re.sub(r"(?<!\d)0+(?=\d)", "", name.strip().casefold())
