"""What a video file's bytes say that the decoder does not: its true rate, and whether it is whole.

Longer sound, a start offset or a lossless trim all make a whole file state more time than it shows,
and a file that is written as it is recorded states no more than it has.
"""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import cv2

from gaitdyn.sources.opencv import open_capture

_FIRST_BOXES = (b"ftyp", b"styp", b"moov", b"mdat", b"wide", b"free")
_SEGMENT = bytes.fromhex("18538067")
_MOST_PARTS = 1_000_000

# MPEG-TS has packets of one length, with a mark in each: (the mark's place, the length) in bytes.
_PACKETS = (0, 188), (4, 192)

# How each kind of file starts. A bare stream has a start code, and no header of MPEG-1, -2 or -4.
_STARTS = {
    "avi": b"RIFF",
    "mkv": b"\x1a\x45\xdf\xa3",
    "flv": b"FLV",
    "jpegs": b"\xff\xd8\xff",
    "bare": rb"\x00{2,3}\x01[\x01-\x7f]",
}

# The headers of an MPEG program stream: of a pack, and of a video packet up to its length.
_PACK = bytes.fromhex("000001ba4400040004010189c3f8 000001e0")
_PACKET_BYTES = 2048

# How much of a bare stream is read to find its rate.
_PROBED_BYTES = 2**21

# Past its header, no compressed video has this many zeros in a row.
_HOLE_BYTES = 4096

# The start of a file that is not searched for holes, because a header may be padded with zeros.
_HEADER_BYTES = 16_384


def kind_of(path: Path) -> str:
    """By its start: "mp4", "avi", "mkv", "flv", "ts", "jpegs", "bare" H.264 or HEVC, or ""."""
    head = _head(path)
    if head[4:8] in _FIRST_BOXES:
        return "mp4"
    if _packet_length(head):
        return "ts"
    return next((kind for kind, start in _STARTS.items() if re.match(start, head)), "")


def bare_stream_fps(path: Path) -> float:
    """The rate in a bare stream's own parameters, which OpenCV reads only inside a container."""
    with path.open("rb") as file:
        packets = [file.read(_PACKET_BYTES) for _ in range(_PROBED_BYTES // _PACKET_BYTES)]
    wrapped = io.BytesIO(
        b"".join(_PACK + (len(p) + 3).to_bytes(2) + b"\x80\0\0" + p for p in packets if p)
    )
    capture = open_capture(wrapped, cv2.CAP_FFMPEG, [])
    fps = capture.get(cv2.CAP_PROP_FPS)
    capture.release()
    return fps


def misses_its_end(path: Path) -> bool:
    """Whether a file stops in the middle of one of its own parts."""
    kind = kind_of(path)
    head = _head(path)
    size = path.stat().st_size
    with path.open("rb") as file:
        if kind in _WALKERS:
            return _WALKERS[kind](file, size) > size
        if kind == "mp4":
            return any(end > size and box in b"mdat moof moov" for box, end in _boxes(file, size))
    if kind == "avi":
        return size < 8 + int.from_bytes(head[4:8], "little") < 2**32
    return kind == "ts" and size % _packet_length(head) > 0


def has_hole(path: Path) -> bool:
    """Whether a stretch of a file is zeroed, as a failing disk or a power cut leaves it."""
    with path.open("rb") as file:
        # Where a file has parts, one must start on the zeros. Silence is zeros too.
        if walker := _WALKERS.get(kind_of(path)):
            file.seek(walker(file, path.stat().st_size))
            return file.read(16) == bytes(16)
        file.seek(_HEADER_BYTES)
        return any(bytes(_HOLE_BYTES) in block for block in iter(lambda: file.read(2**22), b""))


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(400)


def _packet_length(head: bytes) -> int:
    return next((length for mark, length in _PACKETS if head[mark::length][:2] == b"GG"), 0)


def _boxes(file: BinaryIO, size: int) -> Iterator[tuple[bytes, int]]:
    end = 0
    for _ in range(_MOST_PARTS):
        if end + 8 > size:
            return
        file.seek(end)
        header = file.read(16)
        length = int.from_bytes(header[:4])
        end += int.from_bytes(header[8:]) if length == 1 else length or size - end
        yield header[4:8], end


def _matroska_end(file: BinaryIO, size: int) -> int:
    """Of the last element, or of the whole. It steps into that, and any of unknown length."""
    end = stated = 0
    for _ in range(_MOST_PARTS):
        file.seek(min(end, size))
        header = file.read(12).ljust(12, b"\0")
        start = 9 - header[0].bit_length()
        if end >= size or start > 4:
            break
        width = min(9 - header[start].bit_length(), 8)
        unknown = 2 ** (7 * width) - 1
        length = int.from_bytes(header[start : start + width]) & unknown
        end += start + width
        if header.startswith(_SEGMENT):
            stated = end + length % unknown
        else:
            end += length % unknown
    return stated if stated > size else end


def _flv_end(file: BinaryIO, size: int) -> int:
    end = 13
    for _ in range(_MOST_PARTS):
        file.seek(end)
        header = file.read(4)
        if not header.strip(b"\0"):
            break
        end += 15 + int.from_bytes(header[1:])
    return end


_WALKERS = {"mkv": _matroska_end, "flv": _flv_end}
