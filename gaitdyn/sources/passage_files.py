"""One kept passage as a file: a zip of its facts, its silhouettes and its snapshot."""

import errno
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from gaitdyn.errors import InputError
from gaitdyn.silhouettes import blobs
from gaitdyn.walk import Walk

SUFFIX = ".passage"
FORMAT_VERSION = 2

#: The mark of a passage whose name a person has said is not its walker's.
REJECTED_MARK = "rejected"

NO_FRAMES = "a kept passage is a whole walk, and has no frames of video. gaitdyn review shows it."

_FACTS = "passage.json"
_SNAPSHOT = "snapshot.jpg"
_MOST_BYTES = 200_000_000


class DamagedPassageError(InputError):
    """No gaitdyn can read the file."""


class LaterPassageError(InputError):
    """Only a later gaitdyn can read the file."""


@dataclass(frozen=True)
class Facts:
    """What is known of a passage beside its walk.

    Attributes
    ----------
    time_s, expires_s : float
        Unix times: when it was seen or, from a file, read; and when it is to be erased.
    cameras : str
        As a user knows them: their names, or else the source.
    name, reason : str or None
        The answer, and why it had no name.
    gallery : str
        The absolute path of the one that answered; empty if that was in memory.
    mark : str
        What a person has decided about it, such as "rejected" or "discarded".
    identities : tuple of str
        Those of the member with that `name`. Unlike the name, they never change.
    """

    time_s: float
    expires_s: float
    cameras: str
    source: str
    start_s: float
    name: str | None
    reason: str | None
    false_name_chance: float
    gallery: str
    mark: str = ""
    identities: tuple[str, ...] = ()


def write_passage(draft: Path, facts: Facts, walk: Walk) -> None:
    """Write a `private_draft`."""
    frames = {camera: len(view) for camera, view in walk.views.items()}
    stored = {
        "format": FORMAT_VERSION,
        "facts": asdict(facts),
        "frames": frames,
        "offsets_s": dict(walk.offsets_s),
        "segmenter": walk.segmenter,
    }
    with zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(_FACTS, json.dumps(stored))
        for number, view in enumerate(walk.views.values()):
            archive.writestr(f"{number}.silhouettes", blobs.pack_silhouettes(view))
        if snapshot := next(filter(None, map(walk.snapshots.get, walk.cameras)), None):
            archive.writestr(_SNAPSHOT, snapshot)


def copy_passage(path: Path, draft: Path, facts: Facts, cameras: Mapping[str, str]) -> None:
    """Write a `private_draft` with other facts, and with new names for some `cameras`."""
    with _opened(path) as (archive, stored):
        members = {name: archive.read(name) for name in archive.namelist()}
        for key in "frames", "offsets_s":
            stored[key] = {cameras.get(old, old): each for old, each in stored[key].items()}
    changed = stored | {"format": FORMAT_VERSION, "facts": asdict(facts)}
    members[_FACTS] = json.dumps(changed).encode()
    with zipfile.ZipFile(draft, "w") as copy:
        for name, content in members.items():
            copy.writestr(name, content)


def read_cameras(path: Path) -> list[str]:
    """Those of the walk, without reading it."""
    with _opened(path) as (_, stored):
        return list(stored["frames"].keys())


def read_facts(path: Path) -> Facts:
    """Without the pixels."""
    with _opened(path) as (_, stored):
        facts = Facts(**stored["facts"])
        numbers = facts.time_s, facts.expires_s, facts.start_s, facts.false_name_chance
        texts = [facts.cameras, facts.source, facts.gallery, facts.name or "", facts.reason or ""]
        texts += [facts.mark, *facts.identities]
        if not all(0 <= each < 1e11 for each in numbers) or {*map(type, texts)} != {str}:
            raise ValueError
        return replace(facts, identities=tuple(facts.identities))


def read_passage(path: Path, rename_to: str = "") -> Walk:
    """The walk, with the file as its source. One camera can be given another name."""
    with _opened(path) as (archive, stored):
        views = {
            camera: blobs.unpack_silhouettes(archive.read(f"{number}.silhouettes"), count)
            for number, (camera, count) in enumerate(stored["frames"].items())
        }
        if rename_to and len(views) == 1:
            views = {rename_to: views.popitem()[1]}
        offsets_s = {camera: float(each) for camera, each in stored["offsets_s"].items()}
        has_one = _SNAPSHOT in archive.namelist()
        snapshots = {next(iter(views)): archive.read(_SNAPSHOT)} if has_one else {}
        segmenter = stored["segmenter"] and str(stored["segmenter"])
        return Walk(views, offsets_s, str(path), segmenter=segmenter, snapshots=snapshots)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, Any]]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
                raise ValueError
            stored = json.loads(archive.read(_FACTS))
            if stored["format"] > FORMAT_VERSION:
                message = f"{path}: a later gaitdyn kept it. Upgrade gaitdyn to open it."
                raise LaterPassageError(message)
            yield archive, stored
    except LaterPassageError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"{path}: no such file. A kept passage goes when it expires.") from error
    except Exception as error:  # zipfile, json and a value of the wrong type raise many kinds
        # A damaged offset makes a seek invalid. Any other refusal is the system's.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise InputError(f"{path}: {error.strerror}.") from error
        raise DamagedPassageError(f"{path}: it is damaged, or not a kept passage.") from error
