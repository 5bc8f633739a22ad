"""Streams the files out of zip and tar archives, nested ones too. Nothing is written to disk."""

import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO

from gaitdyn.errors import InputError
from gaitdyn.sources.folders import is_hidden

#: One file in an archive, and all of one recording's files together.
MAX_MEMBER_BYTES = 512 * 2**20

#: Unpacked over packed size. Tarballs of masks reach about 10, and of pickles about 100.
MAX_ARCHIVE_EXPANSION = 500

_TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.xz", ".tar.bz2")
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError)

# Expansion is not held against an archive until it has yielded this much.
_ALLOWANCE_BYTES = 256 * 2**20

#: A member's path, and a function that reads it while it is current; None for a folder.
Member = tuple[PurePosixPath, Callable[[], bytes] | None]


def is_archive(path: PurePath) -> bool:
    """Whether a file is named like a zip or a tarball."""
    return path.name.lower().endswith((".zip", *_TAR_SUFFIXES))


def refuse_unsupported(paths: Iterable[Path]) -> None:
    """Name the first archive that gaitdyn cannot open."""
    for path in paths:
        if re.search(r"\.(7z|rar)(\.\d+)?$", path.name, re.IGNORECASE):
            raise InputError(
                f"{path}: gaitdyn reads only zip and tar archives. Unpack it, as with "
                "`7z x`, and give the folder."
            )


def tarballs_in(path: Path) -> list[str]:
    """The tarballs inside a zip, which can be read apart from one another."""
    if path.suffix.lower() != ".zip":
        return []
    try:
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if _is_visible(PurePosixPath(name))]
    except (*_DAMAGE, ValueError, NotImplementedError) as error:
        raise InputError(f"{path}: the archive is damaged or incomplete ({error}).") from error
    return sorted(name for name in names if name.lower().endswith(_TAR_SUFFIXES))


def members(path: Path, tarball: str | None, visit: Callable[[Member], None]) -> None:
    """Visit the files and folders of an archive, or of one `tarball` inside a zip."""
    where = f"{path}" if tarball is None else f"{path}, {tarball}"
    try:
        packed, expanded = path.stat().st_size, 0
        for name, size, read in _entries(path, tarball):
            expanded += size + tarfile.BLOCKSIZE
            if size > MAX_MEMBER_BYTES:
                raise InputError(f"{name} is past the limit of {MAX_MEMBER_BYTES >> 20} MB.")
            if expanded > _ALLOWANCE_BYTES + MAX_ARCHIVE_EXPANSION * packed:
                raise InputError(
                    f"it expands past the limit of {MAX_ARCHIVE_EXPANSION} times its size."
                )
            member = PurePosixPath(name.replace("\\", "/"))
            if _is_visible(member):
                visit((member, read))
    except InputError as error:
        raise InputError(f"{where}: {error}") from error
    except (*_DAMAGE, ValueError, RuntimeError) as error:
        raise InputError(f"{where}: the archive is damaged or incomplete ({error}).") from error


_Entry = tuple[str, int, Callable[[], bytes] | None]


def _entries(path: Path, tarball: str | None) -> Iterator[_Entry]:
    if path.suffix.lower() != ".zip":
        with path.open("rb") as stream:
            yield from _tar_entries(stream)
        return
    with zipfile.ZipFile(path) as archive:
        if tarball is not None:
            with archive.open(tarball) as stream:
                yield from _tar_entries(stream)
            return
        for info in archive.infolist():
            yield (
                info.filename,
                info.file_size,
                None if info.is_dir() else partial(_unzip, archive, info),
            )


def _unzip(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    with archive.open(info) as member:
        return member.read(info.file_size + 1)


class _BoundedHeader(tarfile.TarInfo):
    """Refuses a huge header, which tarfile would otherwise read whole before telling us."""

    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        if not self.isreg() and self.size > 2**20:
            raise tarfile.ReadError("a header is too long")
        return super()._proc_member(archive)  # type: ignore[misc]


def _tar_entries(stream: IO[bytes]) -> Iterator[_Entry]:
    with tarfile.open(fileobj=stream, tarinfo=_BoundedHeader) as archive:
        for info in archive:
            if info.isdir():
                yield info.name, 0, None
            elif info.isreg() and (member := archive.extractfile(info)):
                yield info.name, info.size, member.read


def _is_visible(path: PurePosixPath) -> bool:
    return not any(map(is_hidden, (path, *path.parents)))
