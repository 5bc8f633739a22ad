"""MPEG-TS: the packets of a transport stream, and whether its last frames are whole."""

import io
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2

from gaitdyn.sources.opencv import codec_of, open_capture

#: Of H.264 and of HEVC. A stream that starts in the middle has its first before a key frame.
PARAMETER_SET = re.compile(rb"\x00?\x00\x00\x01(?:[\x27\x47\x67]|\x40\x01)")

# A packet starts with a mark. Blu-ray and camcorders put four bytes of time before each.
_PACKET_BYTES = 188
_SPACINGS = 188, 192
_MARK = b"G"

# How many packets are looked at, from either end: about 7 MB.
_PROBED_PACKETS = 40_000

# A unit (PES packet) holds a frame or some sound, and is spread over packets.
_START_CODE = b"\0\0\x01"
_VIDEO_UNIT = re.compile(rb"\x00\x00\x01[\xe0-\xef]")

# Any start code but those of parameters, delimiters and remarks, whose number varies.
# 0x28 starts parameters in H.264, but with 0x01 after it a key frame's slice in HEVC.
_SLICE = re.compile(rb"\x00\x00\x01(?![\x06\x09\x27\x47\x48\x67\x68]|\x28[^\x01]|[@BDFN]\x01)")

# It takes so many frames to show into how many slices the encoder cuts each.
_LEAST_FRAMES = 10

# Any bytes that hold no start code.
_FILLINGS = b"\x55" * 512, b"\xc3" * 512


class _Packet(NamedTuple):
    stream: int
    starts_unit: bool
    is_stuffed: bool
    payload: bytes


def packet_spacing(head: bytes) -> int:
    """In bytes, by a file's start; 0 if it is no transport stream."""
    for spacing in _SPACINGS:
        if head[spacing - _PACKET_BYTES :: spacing][:2] == 2 * _MARK:
            return spacing
    return 0


def frames_by_stream(path: Path) -> Counter[int]:
    """How many frames each video stream has near the start of the file."""
    return Counter(
        packet.stream
        for packet in _packets(path, first=0)
        if packet.starts_unit and _VIDEO_UNIT.match(packet.payload)
    )


def is_cut(path: Path) -> bool:
    """Whether it stops inside a packet or a frame. A cut between frames leaves a whole file."""
    with path.open("rb") as file:
        spacing = packet_spacing(file.read(2 * max(_SPACINGS)))
        count = path.stat().st_size // spacing
        file.seek((count + 1) * spacing - _PACKET_BYTES)
        rest = file.read(3)
    packets = list(_packets(path, first=max(count - _PROBED_PACKETS, 0)))
    # Other bytes after the video may start with the mark too, but then name none of its streams.
    known = {packet.stream for packet in packets}
    if rest.startswith(_MARK) and (len(rest) < 3 or _stream_of(rest) in known):
        return True
    streams: dict[int, list[list[_Packet]]] = {}
    for packet in packets:
        if packet.starts_unit and packet.payload.startswith(_START_CODE):
            streams.setdefault(packet.stream, []).append([])
        if packet.stream in streams:
            streams[packet.stream][-1].append(packet)
    return any(map(_lacks_its_end, streams.values()))


def _packets(path: Path, first: int) -> Iterator[_Packet]:
    """Those that carry something."""
    with path.open("rb") as file:
        spacing = packet_spacing(file.read(2 * max(_SPACINGS)))
        file.seek(first * spacing)
        data = file.read(_PROBED_PACKETS * spacing)
    for end in range(spacing, len(data) + 1, spacing):
        packet = data[end - _PACKET_BYTES : end]
        if not (packet.startswith(_MARK) and packet[3] & 0x10):
            continue
        has_field = bool(packet[3] & 0x20)
        yield _Packet(
            stream=_stream_of(packet),
            starts_unit=bool(packet[1] & 0x40),
            # A field that announces nothing only fills the packet up.
            is_stuffed=has_field and not (packet[4] and packet[5]),
            payload=packet[5 + packet[4] if has_field else 4 :],
        )


def _stream_of(packet: bytes) -> int:
    return int.from_bytes(packet[1:3]) & 0x1FFF


def _lacks_its_end(units: list[list[_Packet]]) -> bool:
    last = _joined(units[-1])
    if units[-1][-1].is_stuffed:
        return False
    if stated := int.from_bytes(last[4:6]):
        return len(last) < 6 + stated
    if not _VIDEO_UNIT.match(last):
        return False
    # Video states no length as a rule, and a whole frame may happen to fill its last packet.
    frames = [_without_header(_joined(unit)) for unit in units]
    return _lacks_slices(frames) or _stops_in_a_slice(b"".join(frames))


def _lacks_slices(frames: list[bytes]) -> bool:
    """Whether the last has fewer, where the encoder cuts every picture into the same number."""
    *earlier, last = (len(_SLICE.findall(frame)) for frame in frames)
    if len(earlier) < _LEAST_FRAMES:
        return False
    return last < min(earlier) and earlier.count(min(earlier)) > len(earlier) / 2


def _joined(unit: list[_Packet]) -> bytes:
    return b"".join(packet.payload for packet in unit)


def _without_header(unit: bytes) -> bytes:
    return unit[9 + int.from_bytes(unit[8:9]) :]


def _stops_in_a_slice(stream: bytes) -> bool:
    """Whether the pictures depend on what follows. The decoder stops where a whole one ends."""
    starts = [match.start() for match in PARAMETER_SET.finditer(stream)]
    if not starts:
        return False
    # From the last but one, since half a key frame is too little to recognize the codec by.
    stream = stream[starts[-2:][0] :]
    return len({_checksum(stream + filling) for filling in (b"", *_FILLINGS)}) > 1


def _checksum(stream: bytes) -> int:
    source = io.BytesIO(stream)
    capture = open_capture(source, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    checksum = 0
    # MPEG-2 has slices that start like a parameter set, and its decoder does read on.
    while codec_of(capture) in ("h264", "hevc") and capture.grab():
        decoded, image = capture.retrieve()
        checksum = zlib.crc32(image.tobytes() if decoded else b"", checksum)
    capture.release()
    return checksum
