"""What a container says of its video tracks and OpenCV does not: how many, and which mirror."""

import re
import struct
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from gaitdyn.sources import containers, transport
from gaitdyn.sources.containers import Part

# A track with a smaller share of the fullest one's frames holds thumbnails.
_LEAST_SHARE = 0.1

# Frames are counted in so many of a file's first parts.
_PROBED_PARTS = 2000

# The boxes of MP4 that hold what is needed here.
_NESTING_BOXES = b"moov", b"trak", b"mdia", b"minf", b"stbl", b"moof", b"traf"

# Matroska's elements. Those that nest: segment, tracks, video, projection, cluster, block group.
_TRACK = 0xAE
_NESTING_ELEMENTS = _TRACK, 0x18538067, 0x1654AE6B, 0xE0, 0x7670, 0x1F43B675, 0xA0
_TRACK_NUMBER = 0xD7
_VIDEO_SETTINGS = 0xE0
_YAW = 0x7673
_BLOCKS = 0xA1, 0xA3

# A flat picture that is turned half round about its upright axis is mirrored.
_HALF_TURNS = [struct.pack(form, degrees) for form in (">f", ">d") for degrees in (180, -180)]

# A part that holds video, with its track's number as the first group.
_VIDEO_PARTS = {
    "avi": re.compile(rb"(\d\d)d[bc](?!\0\0\0\0)"),
    # Only a frame's first packet has a time.
    "mpg": re.compile(
        rb"\x00\x00\x01([\xe0-\xef])..(?:[\x80-\xbf][\x80-\xff]|\xff*(?:[@-\x7f].)?[ -?])",
        re.DOTALL,
    ),
    "mxf": re.compile(rb".{8}\x0d\x01\x03\x01([\x05\x15]...)", re.DOTALL),
}

# In the header of ASF: the properties of a stream, its size, and that it is video.
_ASF_VIDEO = re.compile(rb"\x91\x07\xdc\xb7.{20}\xc0\xef\x19\xbc", re.DOTALL)
_ASF_HEADER_BYTES = 2**16


class Track(NamedTuple):
    """A video track. `frames` may count only those near the start of the file."""

    frames: int
    is_mirrored: bool = False


def video_tracks(path: Path) -> list[Track]:
    """In the file's order, of which OpenCV reads the first. None for other kinds of file."""
    kind = containers.kind_of(path)
    size = path.stat().st_size
    with path.open("rb") as file:
        if kind == "mp4":
            return _of_mp4(file, size)
        if kind == "mkv":
            return _of_matroska(file)
        if kind == "ts":
            return [Track(frames) for frames in transport.frames_by_stream(path).values()]
        if kind == "asf":
            return [Track(_PROBED_PARTS) for _ in _ASF_VIDEO.findall(file.read(_ASF_HEADER_BYTES))]
        if kind in _VIDEO_PARTS:
            parts = islice(containers.parts(file, size, kind), _PROBED_PARTS)
            found = (_VIDEO_PARTS[kind].match(part.name) for part in parts)
            counts = Counter(match[1] for match in found if match)
            return [Track(frames) for _, frames in sorted(counts.items())]
    return []


def unread_tracks(tracks: list[Track]) -> list[int]:
    """The places of the others that show video, and not a cover or thumbnails.

    Examples
    --------
    >>> unread_tracks([Track(250), Track(1), Track(120), Track(10)])
    [2]
    """
    fullest = max((track.frames for track in tracks), default=0)
    least = max(2, _LEAST_SHARE * fullest)
    return [place for place, track in enumerate(tracks) if place and track.frames >= least]


def _of_mp4(file: BinaryIO, size: int) -> list[Track]:
    frames: Counter[bytes] = Counter()
    is_mirrored = {}
    videos = []
    number = b""
    movie_mirrors = False
    for box in islice(_nested_boxes(file, 0, size), _PROBED_PARTS):
        file.seek(box.start)
        body = file.read(96).ljust(96, b"\0")
        # In version 1 the times are longer.
        is_long = body[0] == 1
        if box.name == b"mvhd":
            movie_mirrors = _mirrors(body[48 if is_long else 36 :])
        elif box.name == b"tkhd":
            number = body[20:24] if is_long else body[12:16]
            is_mirrored[number] = _mirrors(body[52 if is_long else 40 :]) != movie_mirrors
        elif box.name == b"hdlr" and body[8:12] == b"vide" and number in is_mirrored:
            videos.append(number)
        elif box.name == b"stsz":
            frames[number] += int.from_bytes(body[8:12])
        elif box.name == b"tfhd":
            number = body[4:8]
        elif box.name == b"trun":
            frames[number] += int.from_bytes(body[4:8])
    return [Track(frames[number], is_mirrored[number]) for number in videos]


def _nested_boxes(file: BinaryIO, start: int, end: int, depth: int = 0) -> Iterator[Part]:
    for box in containers.boxes(file, start, end):
        yield box
        if box.name in _NESTING_BOXES and depth < len(_NESTING_BOXES):
            yield from _nested_boxes(file, box.start, min(box.end, end), depth + 1)


def _mirrors(matrix: bytes) -> bool:
    a, b, _, c, d = struct.unpack_from(">5i", matrix)
    return bool(a * d < b * c)


def _of_matroska(file: BinaryIO) -> list[Track]:
    frames: Counter[int] = Counter()
    numbers = {}
    videos = []
    mirrored = set()
    place = 0
    for name, body in _elements(file):
        if name == _TRACK:
            place += 1
        elif name == _TRACK_NUMBER:
            numbers[place] = int.from_bytes(body)
        elif name == _VIDEO_SETTINGS:
            videos.append(place)
        elif name == _YAW and body in _HALF_TURNS:
            mirrored.add(place)
        elif name in _BLOCKS and body:
            frames[body[0] & 0x7F] += 1
    return [Track(frames[numbers.get(place, 0)], place in mirrored) for place in videos]


def _elements(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """The first ones' names, each with the start of its body."""
    start = 0
    size = file.seek(0, 2)
    for _ in range(_PROBED_PARTS):
        file.seek(min(start, size))
        header = file.read(20).ljust(20, b"\0")
        if (element := containers.element_at(header)) is None:
            return
        name, inside, length, _ = element
        yield name, header[inside : inside + length]
        start += inside if name in _NESTING_ELEMENTS else inside + length
