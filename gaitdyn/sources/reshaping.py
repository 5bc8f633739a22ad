"""Follows a picture that changes its shape. OpenCV scales every frame to the first one's size."""

import math
from collections import deque
from collections.abc import Iterable, Iterator

import cv2

from gaitdyn.sources.opencv import pixel_aspect_of
from gaitdyn.sources.options import DEFAULT_FPS
from gaitdyn.sources.packets import Codec, Decoder, Packet

# The size is stated within so many bytes of a key frame's start.
_HEADER_BYTES = 2**16

# A key frame is shown within so many frames of its place among the packets.
_REORDERED = 4

# Some streams have key packets that never become key frames.
_MOST_WAITING = 64

# Sizes are rounded to even numbers, so shapes that are closer than this share are the same.
_SAME_SHAPE = 0.02


class Reshaping:
    """Pairs the decoder's key frames with their packets, which state their true size.

    Parameters
    ----------
    packets : iterable of Packet
        A file's, which are read beside the decoder. A stream's come through `noting`.
    has_own_aspect : bool
        Whether the shape of the pixels is the one that the video states.
    """

    def __init__(self, codec: Codec, packets: Iterable[Packet], has_own_aspect: bool) -> None:
        self._codec = codec
        self._unread = (packet for packet in packets if packet.is_key)
        self._has_own_aspect = has_own_aspect
        self._coming: deque[Packet] = deque(maxlen=_MOST_WAITING)
        # How many more packets than decoded frames there have been.
        self._lost: int | None = None
        self._first: Packet | None = None
        self._headers: list[bytes] = []
        self._widening = 1.0

    def noting(self, packets: Iterable[Packet]) -> Iterator[Packet]:
        """The same packets, on their way to the decoder."""
        for packet in packets:
            if packet.is_key:
                self._coming.append(packet)
            yield packet

    def widening(self, number: int, stamp_s: float) -> float:
        """How much wider than at first the picture is, from this decoded key frame on."""
        packet = self._peek()
        if packet is None:
            return self._widening
        place = packet.number if self._lost is None else number + self._lost
        # Damage upsets the count, and bare or joined streams the stamps. One of them serves.
        has_its_stamp = stamp_s > 0 and math.isclose(packet.stamp_s, stamp_s, abs_tol=1e-3)
        if has_its_stamp or packet.number <= place + _REORDERED:
            packet = self._take()
            while (following := self._peek()) and following.number <= place:
                packet = self._take()
            self._lost = packet.number - number
        return self._widening

    def _peek(self) -> Packet | None:
        if not self._coming and (packet := next(self._unread, None)):
            self._coming.append(packet)
        return self._coming[0] if self._coming else None

    def _take(self) -> Packet:
        packet = self._coming.popleft()
        headers = self._codec.size_header.findall(packet.data, 0, _HEADER_BYTES)
        if self._first is None:
            self._first = packet
        elif headers and headers != self._headers:
            renewed = self._codec._replace(parameters=b"")
            ratio = self._shape_of(packet, renewed) / self._shape_of(self._first, self._codec)
            if not math.isnan(ratio):
                self._widening = ratio if abs(ratio - 1) > _SAME_SHAPE else 1.0
        self._headers = headers or self._headers
        return packet

    def _shape_of(self, key_frame: Packet, codec: Codec) -> float:
        """Its width over its height, as a new decoder finds them; NaN if it is damaged."""
        decoder = Decoder([key_frame], codec, DEFAULT_FPS, [cv2.CAP_PROP_N_THREADS, 1])
        width = decoder.capture.get(cv2.CAP_PROP_FRAME_WIDTH)
        height = decoder.capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
        aspect = pixel_aspect_of(decoder.capture) if self._has_own_aspect else 1.0
        decoder.capture.release()
        return aspect * width / height if min(width, height) > 0 else math.nan
