"""What a video file's bytes say that the decoder does not: its true rate, and whether it is whole.

Longer sound, a start offset or a lossless trim all make a whole file state more time than it shows,
and a file that is written as it is recorded states no more than it has.
"""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import cv2

from gaitdyn.sources import transport
from gaitdyn.sources.opencv import open_capture

_FIRST_BOXES = (b"ftyp", b"styp", b"moov", b"mdat", b"wide", b"free")
_VITAL_BOXES = b"mdat", b"moof", b"moov"
_SEGMENT = bytes.fromhex("18538067")
_MXF_KEY = b"\x06\x0e\x2b\x34"

# What a recorder may be writing when it stops: a cluster, its blocks, or the index.
_MATROSKA_PARTS = bytes.fromhex("1f43b675"), b"\xa3", b"\xa0", bytes.fromhex("1c53bb6b")

# The objects of ASF that may follow each other: the header, the data, and the index.
_ASF_OBJECTS = b"\x30\x26\xb2\x75", b"\x36\x26\xb2\x75", b"\x90\x08\x00\x33"

# Of FLV: sound, video and a script.
_FLV_TAGS = 8, 9, 18

_MOST_PARTS = 1_000_000
_PART_HEADER_BYTES = 25

# How each kind of file starts. A bare stream has a start code, and no header of MPEG-1, -2 or -4.
_STARTS = {
    "avi": b"RIFF",
    "mkv": b"\x1a\x45\xdf\xa3",
    "flv": b"FLV",
    "asf": b"\x30\x26\xb2\x75",
    "mxf": re.escape(_MXF_KEY),
    "mpg": b"\0\0\x01\xba",
    "jpegs": rb"\xff\xd8\xff|\s*--[ -~]*\r?\n(?i:content-)",
    "bare": rb"\x00{2,3}\x01[\x01-\x7f]",
}

# The headers of an MPEG program stream: of a pack, and of a video packet up to its length.
_PACK = bytes.fromhex("000001ba4400040004010189c3f8 000001e0")
_PACKET_BYTES = 2048

# How much of a bare stream is read to find its rate.
_PROBED_BYTES = 2**21

# Past its header, no compressed video has this many zeros in a row.
_HOLE_BYTES = 4096

# No part of Matroska or FLV starts with so many zeros, and none that is a file's last ends so.
_BLANK_BYTES = 16
_ENDING_BYTES = 4

# The most that a recorder is taken to write after the padding.
_TRAILER_BYTES = 1024

_BLOCK_BYTES = 2**22

# The start of a file that is not searched for holes, because a header may be padded with zeros.
_HEADER_BYTES = 16_384


class Part(NamedTuple):
    """A piece of a container: the bytes that say what it is, and where its content lies."""

    name: bytes
    start: int
    end: int


class Element(NamedTuple):
    """The header of a part of Matroska. One that is not `is_sized` has the greatest `length`."""

    name: int
    header_bytes: int
    length: int
    is_sized: bool


def kind_of(path: Path) -> str:
    """By its start: "mp4", "ts", one of `_STARTS`, or "". "bare" is H.264 or HEVC."""
    head = _head(path)
    if head[4:8] in _FIRST_BOXES:
        return "mp4"
    if transport.packet_spacing(head):
        return "ts"
    return next((kind for kind, start in _STARTS.items() if re.match(start, head)), "")


def bare_stream_fps(path: Path) -> float:
    """The rate in a bare stream's own parameters, which OpenCV reads only inside a container."""
    with path.open("rb") as file:
        parameters = transport.PARAMETER_SET.search(file.read(_PROBED_BYTES))
        file.seek(parameters.start() if parameters else 0)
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
        # An AVI file that was written to a pipe states no length.
        if kind == "avi" and 0 < (stated := int.from_bytes(head[4:8], "little")) < 2**32 - 8:
            return size < 8 + stated
        if kind in _LENGTHS:
            return any(part.end > size for part in parts(file, size, kind))
        if kind == "ts":
            return transport.is_cut(path)
        if kind in _WALKERS:
            return _WALKERS[kind](file, size) > size
        if kind == "mp4":
            return any(box.end > size and box.name in _VITAL_BOXES for box in boxes(file, 0, size))
    return False


def has_hole(path: Path) -> bool:
    """Whether a stretch of a file is zeroed, as a failing disk or a power cut leaves it."""
    with path.open("rb") as file:
        # Where a file has parts, one must start on the zeros. Silence is zeros too.
        if walker := _WALKERS.get(kind_of(path)):
            end = walker(file, path.stat().st_size)
            file.seek(end)
            if file.read(_BLANK_BYTES) != bytes(_BLANK_BYTES):
                return False
            # Padding starts after the last part, and damage inside one.
            file.seek(max(end - _ENDING_BYTES, 0))
            return not any(file.read(_ENDING_BYTES)) or _goes_on(file)
        file.seek(_HEADER_BYTES)
        ending = b""
        for block in iter(lambda: file.read(_BLOCK_BYTES), b""):
            searched = ending + block
            if (place := searched.find(bytes(_HOLE_BYTES))) >= 0:
                file.seek(place - len(searched), io.SEEK_CUR)
                return _goes_on(file)
            ending = block[-_HOLE_BYTES:]
        return False


def boxes(file: BinaryIO, start: int, end: int) -> Iterator[Part]:
    """Those of MP4 or MOV that follow each other in a stretch of a file."""
    for _ in range(_MOST_PARTS):
        if start + 8 > end:
            return
        file.seek(start)
        header = file.read(16)
        length = int.from_bytes(header[:4])
        if length == 1:
            box = Part(header[4:8], start + 16, start + int.from_bytes(header[8:]))
        else:
            box = Part(header[4:8], start + 8, start + length if length else end)
        yield box
        start = box.end


def parts(file: BinaryIO, size: int, kind: str) -> Iterator[Part]:
    """Those of AVI, ASF, MXF or MPG, until something else follows. A name is a whole header."""
    start = 0
    for _ in range(_MOST_PARTS):
        file.seek(min(start, size))
        header = file.read(_PART_HEADER_BYTES).ljust(_PART_HEADER_BYTES, b"\0")
        length = _LENGTHS[kind](header)
        if not length:
            return
        yield Part(header, start, start + length)
        start += length


def element_at(header: bytes) -> Element | None:
    """The element that twelve or more bytes of Matroska start, if they can start one."""
    name_end = 9 - header[0].bit_length()
    if name_end > 4:
        return None
    width = min(9 - header[name_end].bit_length(), 8)
    greatest = 2 ** (7 * width) - 1
    length = int.from_bytes(header[name_end : name_end + width]) & greatest
    return Element(int.from_bytes(header[:name_end]), name_end + width, length, length < greatest)


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(400)


def _goes_on(file: BinaryIO) -> bool:
    """Whether more is left to read than zeros, which are padding, and a recorder's trailer."""
    filled = 0
    while filled <= _TRAILER_BYTES and (block := file.read(_BLOCK_BYTES)):
        filled += len(block) - block.count(0)
    return filled > _TRAILER_BYTES


def _matroska_end(file: BinaryIO, size: int) -> int:
    """Of the last element, or of the whole. It steps into that, and any of unknown length."""
    end = whole_at = 0
    for _ in range(_MOST_PARTS):
        file.seek(min(end, size))
        header = file.read(12).ljust(12, b"\0")
        element = element_at(header)
        if end >= size or element is None or (whole_at and end >= whole_at):
            break
        inside = end + element.header_bytes
        length = element.length if element.is_sized else 0
        if header.startswith(_SEGMENT):
            whole_at = inside + length if length else 0
            end = inside
        elif inside + length <= size or header.startswith(_MATROSKA_PARTS):
            end = inside + length
        else:
            break  # bytes that trail the video
    return whole_at if whole_at > size else end


def _flv_end(file: BinaryIO, size: int) -> int:
    end = 13
    for _ in range(_MOST_PARTS):
        file.seek(end)
        header = file.read(11)
        # A tag's stream is always 0.
        if not header or header[0] not in _FLV_TAGS or any(header[8:]):
            break
        end += 15 + int.from_bytes(header[1:4])
    return end


def _avi_length(header: bytes) -> int:
    """Lists are stepped into."""
    if header[:4] in (b"RIFF", b"LIST"):
        return 12
    length = int.from_bytes(header[4:8], "little")
    is_chunk = re.match(rb"\d\d[a-z]{2}|avih|str[hfnd]|vprp|dmlh|idx1|indx|ISFT|JUNK", header)
    return 8 + length + length % 2 if is_chunk else 0


def _asf_length(header: bytes) -> int:
    return int.from_bytes(header[16:24], "little") if header.startswith(_ASF_OBJECTS) else 0


def _mxf_length(header: bytes) -> int:
    """A key of 16 bytes, and a length in one byte or in as many as that says."""
    if not header.startswith(_MXF_KEY):
        return 0
    if header[16] < 0x80:
        return 17 + header[16]
    width = header[16] - 0x80
    return 17 + width + int.from_bytes(header[17 : 17 + width])


def _mpg_length(header: bytes) -> int:
    if not header.startswith(b"\0\0\x01") or header[3] < 0xBA:
        return 0
    if header[3] > 0xBA:
        return 6 + int.from_bytes(header[4:6])
    is_mpeg_2 = header[4] >> 6 == 1
    return 14 + header[13] % 8 if is_mpeg_2 else 12


_WALKERS = {"mkv": _matroska_end, "flv": _flv_end}

# Each takes a part's first bytes, and gives 0 if they start none.
_LENGTHS = {"avi": _avi_length, "asf": _asf_length, "mxf": _mxf_length, "mpg": _mpg_length}
