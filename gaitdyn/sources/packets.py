"""A video's undecoded packets, and a decoder for packets that are in hand."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, count
from typing import NamedTuple

import cv2

from gaitdyn.sources.opencv import open_capture, stamp_s_of

#: The setting that makes a capture give packets in place of pictures.
UNDECODED = cv2.CAP_PROP_FORMAT, -1


class Codec(NamedTuple):
    """How a video is coded.

    Attributes
    ----------
    name : bytes
        As in Matroska.
    size_header : pattern
        Finds the bytes of a key frame that state the picture's size.
    parameters : bytes
        What the video states once, outside its packets.
    """

    name: bytes
    size_header: re.Pattern[bytes]
    parameters: bytes = b""


def _codec(name: bytes, size_header: bytes) -> Codec:
    return Codec(name, re.compile(size_header, re.DOTALL))


#: Those whose pictures can change their size, by OpenCV's name.
CODECS = {
    "h264": _codec(b"V_MPEG4/ISO/AVC", rb"\x00\x00\x01[\x27\x47\x67].*?\x00\x00\x01"),
    "hevc": _codec(b"V_MPEGH/ISO/HEVC", rb"\x00\x00\x01\x42\x01.*?\x00\x00\x01"),
    "mpg2": _codec(b"V_MPEG2", rb"\x00\x00\x01\xb3.{4}"),
    "FMP4": _codec(b"V_MPEG4/ISO/ASP", rb"\x00\x00\x01[\x20-\x2f].{10}"),
    "MJPG": _codec(b"V_MJPEG", rb"\xff[\xc0\xc2]\x00.\x08.{4}"),
    "VP80": _codec(b"V_VP8", rb"\x9d\x01\x2a.{4}"),
    "VP90": _codec(b"V_VP9", rb"\x49\x83\x42.{5}"),
    "AV01": _codec(b"V_AV1", rb"\A(?:\x12\x00)?\x0a.{12}"),
}

_START_CODE = b"\0\0\0\x01"


class Packet(NamedTuple):
    """One coded frame. They come in the order of decoding."""

    number: int
    stamp_s: float
    is_key: bool
    data: bytes


def with_parameters(codec: Codec, capture: cv2.VideoCapture) -> Codec:
    """Those of an `UNDECODED` capture."""
    index = int(capture.get(cv2.CAP_PROP_CODEC_EXTRADATA_INDEX))
    return codec._replace(parameters=_retrieved(capture, index))


def read_packets(capture: cv2.VideoCapture, tries: int = 1) -> Iterator[Packet]:
    """Of an `UNDECODED` capture, which reports a damaged packet just as it does the end."""
    for number in count():
        if not any(capture.grab() for _ in range(tries)):
            return
        is_key = bool(capture.get(cv2.CAP_PROP_LRF_HAS_KEY_FRAME))
        yield Packet(number, stamp_s_of(capture), is_key, _retrieved(capture))


class Decoder:
    """Its `capture` takes each packet only when it needs it.

    Keep this until that is released: OpenCV aborts if it holds the last reference to its input.
    """

    def __init__(
        self, packets: Iterable[Packet], codec: Codec, fps: float, settings: list[int]
    ) -> None:
        self._input = _Pipe(_as_matroska(packets, codec, fps))
        self.capture = open_capture(self._input, cv2.CAP_FFMPEG, settings)


def _retrieved(capture: cv2.VideoCapture, what: int = 0) -> bytes:
    is_there, data = capture.retrieve(flag=what)
    return data.tobytes() if is_there and data is not None else b""


def _as_matroska(packets: Iterable[Packet], codec: Codec, fps: float) -> Iterator[bytes]:
    """The least that FFmpeg accepts: a segment of unknown length, timed in microseconds."""
    rest = iter(packets)
    if (first := next(rest, None)) is None:
        return
    # OpenCV rewrites the H.264 and HEVC of some containers, with the parameters in the packets.
    is_rewritten = first.data.startswith(_START_CODE) and codec.parameters.startswith(b"\x01")
    yield _element("1a45dfa3", _element("4282", b"matroska"))
    yield bytes.fromhex("18538067 01ffffffffffffff")
    yield _element("1549a966", _number("2ad7b1", 1000))
    track = _element(
        "ae",
        _number("d7", 1),  # its number
        _number("83", 1),  # it is video
        _number("23e383", round(1e9 / fps)),  # or FFmpeg would wait for frames to tell the rate
        _element("86", codec.name),
        _element("63a2", b"" if is_rewritten else codec.parameters),
    )
    yield _element("1654ae6b", track)
    for packet in chain([first], rest):
        time = _number("e7", max(round(1e6 * packet.stamp_s), 0))
        block = _element("a3", b"\x81\0\0", b"\x80" if packet.is_key else b"\0", packet.data)
        yield _element("1f43b675", time, block)


def _element(name: str, *contents: bytes) -> bytes:
    length = sum(map(len, contents))
    return b"".join([bytes.fromhex(name), b"\x01", length.to_bytes(7), *contents])


def _number(name: str, value: int) -> bytes:
    return _element(name, value.to_bytes(8))


class _Pipe(io.BufferedIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = pieces
        self._piece = io.BytesIO()

    def read(self, size: int | None = -1) -> bytes:
        if data := self._piece.read(size):
            return data
        self._piece = io.BytesIO(next(self._pieces, b""))
        return self._piece.read(size)

    def seek(self, offset: int, whence: int = 0) -> int:
        """FFmpeg takes this for a refusal."""
        return -1
