"""Finds a data set's recordings, as pieces of work that can be read in any process."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from gaitdyn.base.arrays import AnyArray
from gaitdyn.base.names import UNNAMED
from gaitdyn.base.paths import named_errors
from gaitdyn.capture.reading import in_order, read_rig
from gaitdyn.errors import InputError
from gaitdyn.evaluation import archives
from gaitdyn.evaluation.layouts import Key, Layout, recognize
from gaitdyn.evaluation.manifest import read_manifest
from gaitdyn.silhouettes import Silhouettes, normalize_masks
from gaitdyn.silhouettes.recordings import normalize_numbered
from gaitdyn.sources.folders import is_image, numbered_frames, visible_entries
from gaitdyn.sources.images import DamagedImageError, decode_image
from gaitdyn.sources.options import DEFAULT_FPS, Options
from gaitdyn.sources.pickles import read_pickled_array
from gaitdyn.walk import Walk, checked_stack

# From a folder above the download to a recording in the deepest layout, with a level to spare.
_DEEPEST = 6
_MOST_PASSAGES = 9

Wanted = Callable[[Key], bool]

#: A recording's frames, or why there are none.
Reading = tuple[Key, Silhouettes | str]


@dataclass(frozen=True)
class Recording:
    """A folder of frames, a pickle, a stack or a video."""

    key: Key
    path: Path
    fps: float | None
    passages: bool = False
    empty_scene: Path | None = None

    def keys(self) -> list[Key]:
        """The walks that it may hold."""
        numbers = range(1, _MOST_PASSAGES + 1) if self.passages else ()
        return [self.key._replace(walk=f"{self.key.walk}-{n}") for n in numbers] or [self.key]

    def read(self, wanted: Wanted) -> list[Reading]:
        """Its wanted walks."""
        try:
            passages = self._passages()
        except InputError as error:
            return [(next(filter(wanted, self.keys())), str(error))]
        views = passages if self.passages else [max(passages, key=len)]
        return [(key, view) for key, view in zip(self.keys(), views, strict=False) if wanted(key)]

    def _passages(self) -> list[Silhouettes]:
        files = visible_entries(self.path) if self.path.is_dir() else [self.path]
        pickles = [file for file in files if file.suffix.lower() == ".pkl"]
        if not pickles:
            setups = Options({"fps": self.fps, "empty_scene": self.empty_scene}).setups([UNNAMED])
            found = read_rig({UNNAMED: self.path}, setups)
            # A damaged frame in a data set is just a gap, and gives no warning.
            walks = in_order(each for each in found if isinstance(each, Walk))
            return [walk.views[walk.cameras[0]] for walk in walks]
        with named_errors(pickles[0]):
            return _from_pickles([file.read_bytes() for file in pickles[:2]], self.fps)


@dataclass(frozen=True)
class Archive:
    """A zip or tarball of frames, or one tarball inside a zip."""

    path: Path
    tarball: str | None = None

    def read(self, wanted: Wanted) -> Iterator[Reading]:
        """Its wanted recordings. Their files stay encoded in memory until their turn."""
        folders: dict[PurePosixPath, _Folder | None] = {}

        def visit(member: archives.Member) -> None:
            path, read = member
            name = path if read is None else path.parent
            if name not in folders:
                found = recognize(name)
                folders[name] = _Folder(*found) if found and wanted(found[1]) else None
            folder = folders[name]
            if folder and read and (is_image(path) or path.suffix.lower() == ".pkl"):
                folder.add(path, read())

        archives.members(self.path, self.tarball, visit)
        for name, folder in folders.items():
            if folder is None:
                continue
            try:
                yield folder.key, max(folder.passages(), key=len)
            except InputError as error:
                yield folder.key, f"{self.path}, {name}: {error}"

    def layout(self) -> Layout | None:
        """The layout of the first recording in it."""

        def visit(member: archives.Member) -> None:
            if found := recognize(member[0].parent):
                raise _Found(found[0])

        try:
            archives.members(self.path, self.tarball, visit)
        except _Found as found:
            return found.args[0]
        return None


class _Found(Exception):
    pass


@dataclass
class _Folder:
    layout: Layout
    key: Key
    files: dict[PurePosixPath, bytes] = field(default_factory=dict)
    size: int = 0

    def add(self, path: PurePosixPath, data: bytes) -> None:
        self.files[path] = data
        self.size += len(data)
        if self.size > archives.MAX_MEMBER_BYTES:
            raise InputError(
                f"{path.parent} is past the limit of {archives.MAX_MEMBER_BYTES >> 20} MB."
            )

    def passages(self) -> list[Silhouettes]:
        if pickles := [data for path, data in self.files.items() if not is_image(path)]:
            return _from_pickles(pickles, self.layout.fps)
        return normalize_numbered(self._frames(), self.layout.fps or DEFAULT_FPS)

    def _frames(self) -> Iterator[tuple[int, AnyArray]]:
        for number, path in numbered_frames(self.files):
            with suppress(DamagedImageError):
                yield number, decode_image(self.files[path])


def _from_pickles(pickles: list[bytes], fps: float | None) -> list[Silhouettes]:
    if len(pickles) > 1:
        raise InputError("there are several pickles; keep only the one with the silhouettes.")
    return normalize_masks(checked_stack(read_pickled_array(pickles[0])), fps or DEFAULT_FPS)


def find_sources(root: Path) -> tuple[list[Recording | Archive], str | None]:
    """Everything to read, and the built-in protocol that suits it (None for a manifest)."""
    if not root.exists():
        raise InputError(f"{root}: no such file or folder.")
    if root.is_file() and not archives.is_archive(root):
        archives.refuse_unsupported([root])
        return [Recording(*row) for row in read_manifest(root.absolute())], None

    by_protocol: dict[str, list[Recording | Archive]] = defaultdict(list)
    packed: list[Archive] = []
    for path in _candidates(root.absolute(), _DEEPEST):
        if found := recognize(path):
            layout, key = found
            empty = path.with_name(layout.empty_scene.format(**key._asdict()) or path.name)
            scene = empty if layout.empty_scene and empty.exists() else None
            by_protocol[layout.protocol].append(
                Recording(key, path, layout.fps, layout.passages, scene)
            )
        else:
            packed += [Archive(path, name) for name in archives.tarballs_in(path)] or [
                Archive(path)
            ]

    # An archive that lies beside its unpacked tree would only say everything twice.
    if not by_protocol and (layout_found := next(filter(None, map(Archive.layout, packed)), None)):
        by_protocol[layout_found.protocol] += packed
    if not by_protocol:
        archives.refuse_unsupported(sorted([*root.glob("*"), *root.glob("*/*")]))
    if len(by_protocol) != 1:
        found_kinds = " and ".join(sorted(by_protocol)) or "no layout that gaitdyn knows"
        raise InputError(
            f"{root}: found {found_kinds}. Give one data set's folder, or a CSV manifest."
        )
    ((protocol, sources),) = by_protocol.items()
    return sources, protocol


def _candidates(path: Path, depth: int) -> Iterator[Path]:
    """Recordings and archives, without listing the frames inside a recording."""
    if recognize(path) or (archives.is_archive(path) and path.is_file()):
        yield path
    elif depth and path.is_dir():
        for entry in visible_entries(path):
            if not is_image(entry):
                yield from _candidates(entry, depth - 1)
