"""Decodes video files, streams and cameras into timed frames."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import cv2

from gaitdyn.base.arrays import AnyArray, ByteArray
from gaitdyn.base.limits import MAX_FPS, MIN_FPS, check_frame_size
from gaitdyn.base.parallel import thread_count
from gaitdyn.errors import GaitWarning, InputError, NoWalkError
from gaitdyn.sources import containers
from gaitdyn.sources.bursts import LEAST_INTERVAL_S, Spread
from gaitdyn.sources.opencv import (
    LONGEST_KEY_FRAME_WAIT_S,
    codec_of,
    open_capture,
    pixel_aspect_of,
    stamp_s_of,
    trust_system_certificates,
)
from gaitdyn.sources.options import DEFAULT_FPS, Setup
from gaitdyn.sources.packets import CODECS, UNDECODED, Decoder, read_packets, with_parameters
from gaitdyn.sources.reshaping import Reshaping
from gaitdyn.sources.tracks import unread_tracks, video_tracks

VIDEO_SUFFIXES = frozenset(
    f".{kind}"
    for kind in (
        *("264", "265", "3gp", "asf", "avi", "dav", "dv", "flv", "gif", "h264", "h265", "hevc"),
        *("m2ts", "m4v", "mjpeg", "mkv", "mov", "mp4", "mpeg", "mpg", "mts", "mxf", "ogv", "ts"),
        *("webm", "wmv", "y4m"),
    )
)

# Opening a stream lasts until its first key frame.
_OPEN_TIMEOUT_MS = 1000 * (LONGEST_KEY_FRAME_WAIT_S + 3)
_READ_TIMEOUT_MS = 5000

# FFmpeg's decoders gain nothing from more.
_MOST_THREADS = 16

# The decoder reports a damaged packet just as it does the end. So a file is asked again for every
# frame that it still owes, within these bounds.
_LEAST_RETRIES = 100
_MOST_RETRIES = 200_000

# An AVI file that was written to a pipe states this many frames.
_UNKNOWN_LENGTH = 2**30

# This much time without a frame may be damage.
_MISSING_S = 0.5

# After damage, frames are smeared until the next key frame, if one comes this soon.
_LONGEST_SMEAR_S = 2.0
_KEY_FRAME = ord("I")


class Frame(NamedTuple):
    """A picture (height, width, 3) in OpenCV's blue, green and red, and when it was taken."""

    time_s: float
    image: ByteArray


class BrokenVideoError(InputError):
    """A video stops before its end."""


class Video:
    """An open file, stream URL or camera number.

    Attributes
    ----------
    fps : float
        The stated rate. Frames carry their own times, unless the setup gives a rate.
    length : int
        The stated number of frames, or 0 if there is none.
    codec : str
    setup : Setup
        What is still to be done to the frames. Their pixels are square already.
    unread : str
        Says which of a file's video tracks are not read, if any, and what to do.
    problems : list of GaitWarning
        What was lost, once the frames have been read.
    """

    def __init__(self, source: Path | str | int, setup: Setup | None = None) -> None:
        setup = setup or Setup()
        self.setup = replace(setup, pixel_aspect=None)
        self._path = source if isinstance(source, Path) else None
        if isinstance(source, Path):
            self._capture = _open_file(source, _threads())
        else:
            self._capture = _open_live(source)
        self._captures = [self._capture]
        get = self._capture.get
        self.codec = codec_of(self._capture)
        # FFmpeg would play a text file as a scrolling terminal.
        if not self._capture.isOpened() or self.codec == "ansi":
            raise InputError(
                "it is not a video, or is too damaged to open. Check that a player can show it."
                if self._path
                else "cannot connect. Check the address and password, that the camera is on and, "
                "for TLS, that its certificate is trusted."
            )
        check_frame_size(int(get(cv2.CAP_PROP_FRAME_HEIGHT)), int(get(cv2.CAP_PROP_FRAME_WIDTH)))
        self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        stated = int(get(cv2.CAP_PROP_FRAME_COUNT))
        self.length = stated if 0 < stated < _UNKNOWN_LENGTH else 0
        kind = containers.kind_of(self._path) if self._path else ""
        # A bare stream that starts in the middle is known only by its lack of a length.
        if self._path and not (kind or self.length) and self.codec.lower() in ("h264", "hevc"):
            kind = "bare"
        self._is_indexed = kind in ("mp4", "avi")
        self._hides_damage = kind in ("bare", "ts")
        fps = get(cv2.CAP_PROP_FPS)
        fps = containers.bare_stream_fps(self._path) if self._path and kind == "bare" else fps
        self._is_timed = 0 < fps <= MAX_FPS and kind != "jpegs"
        self.fps = fps if self._is_timed else DEFAULT_FPS
        self._aspect = setup.pixel_aspect or pixel_aspect_of(self._capture)
        self._is_turned = get(cv2.CAP_PROP_ORIENTATION_META) % 180 == 90
        tracks = video_tracks(self._path) if self._path else []
        self._is_mirrored = bool(tracks) and tracks[0].is_mirrored
        self.unread = _about_unread(source, unread_tracks(tracks))
        self._damaged_s: list[float] = []
        self.problems: list[GaitWarning] = []
        self._reshaping = self._follow_shape(source, has_own_aspect=setup.pixel_aspect is None)

    def frames(self) -> Iterator[Frame]:
        """Frames as a player shows them, with rising times.

        Damage in the middle leaves a gap. At the end, it raises `BrokenVideoError` after the
        last whole frame.
        """
        count = 0
        own_s = 0.0
        spread = Spread()
        given_s = smeared_until_s = -1.0
        widening = 1.0
        try:
            for count, (own_s, is_after_damage) in enumerate(self._grabbed(), start=1):
                spread = spread.after(own_s)
                time_s = (count - 1) / self.setup.fps if self.setup.fps else spread.time_s
                if count == 50 and self._path and count / time_s < 0.9 * MIN_FPS > self.fps:
                    raise InputError(
                        f"under {MIN_FPS:g} frames a second cannot show a walk. If the file states "
                        "the wrong rate, give the right one with --fps."
                    )
                if is_after_damage:
                    self._damaged_s.append(max(given_s, 0))
                    smeared_until_s = time_s + _LONGEST_SMEAR_S
                if self._capture.get(cv2.CAP_PROP_FRAME_TYPE) == _KEY_FRAME:
                    smeared_until_s = -1
                    if self._reshaping:
                        widening = self._reshaping.widening(count - 1, stamp_s_of(self._capture))
                if time_s - given_s >= LEAST_INTERVAL_S and time_s > smeared_until_s:
                    decoded, image = self._capture.retrieve()
                    if decoded:
                        given_s = time_s
                        yield Frame(round(time_s, 6), self._as_shown(image, widening))
        finally:
            for capture in self._captures:
                capture.release()
        if not count:
            raise NoWalkError("no frame of it can be decoded. Check that a player can show it.")
        self._check_whole(count, own_s, given_s)

    def skip_to_last(self, count: int) -> None:
        """Before `frames`: start about so many from the end, if the length is known."""
        if self.length > count:
            self._capture.set(cv2.CAP_PROP_POS_FRAMES, self.length - count)
            self.length = count

    def _follow_shape(self, source: Path | str | int, has_own_aspect: bool) -> Reshaping | None:
        """Only the packets tell of a new shape. A file is opened again for them."""
        codec = CODECS.get(self.codec)
        if codec is None or isinstance(source, int):
            return None
        if isinstance(source, Path):
            again = _open_file(source, [*UNDECODED])
            self._captures.append(again)
            codec = with_parameters(codec, again)
            return Reshaping(codec, read_packets(again, _LEAST_RETRIES), has_own_aspect)
        # A stream has one connection, so its packets are taken from that and handed to a decoder.
        # That decoder would not know of a rotation.
        if self._capture.get(cv2.CAP_PROP_ORIENTATION_META) or not self._capture.set(*UNDECODED):
            return None
        codec = with_parameters(codec, self._capture)
        reshaping = Reshaping(codec, [], has_own_aspect)
        packets = reshaping.noting(read_packets(self._capture))
        self._decoder = Decoder(packets, codec, self.fps, _threads())
        self._capture = self._decoder.capture
        self._captures.append(self._capture)
        return reshaping

    def _grabbed(self) -> Iterator[tuple[float, bool]]:
        """Each frame's own time, and whether frames were lost just before it."""
        count = 0
        time_s = stamp_s = 0.0
        while (failures := self._grab(self.length - count)) is not None:
            earlier_s, stamp_s = stamp_s, stamp_s_of(self._capture)
            if not count:
                interval_s = max(stamp_s, 0) if self._path else 0
            else:
                # Bare streams have no timestamps, and joined files start theirs again.
                rises = stamp_s > earlier_s and (earlier_s > 0 or count == 1)
                interval_s = stamp_s - earlier_s if rises else 1 / self.fps
            # A recorder that waits for motion skips time too, but leaves no hole in its file.
            skips = interval_s > _MISSING_S and not self._is_indexed and self._has_hole
            yield (time_s := time_s + interval_s), bool(count and (failures or skips))
            count += 1

    def _grab(self, owed: int) -> int | None:
        """How many tries failed before one gave a frame; None at the end."""
        retries = min(max(owed, 0) + _LEAST_RETRIES, _MOST_RETRIES) if self._path else 0
        return next((tried for tried in range(1 + retries) if self._capture.grab()), None)

    @cached_property
    def _has_hole(self) -> bool:
        return bool(self._path and containers.has_hole(self._path))

    def _check_whole(self, count: int, own_s: float, end_s: float) -> None:
        stated_s = self.length / self.fps
        ends_early = min(stated_s - count / self.fps, stated_s - own_s) > _MISSING_S
        if self._path is None:
            is_cut = ends_early
        else:
            is_cut = containers.misses_its_end(self._path)
            may_hide_damage = ends_early or self._hides_damage
            if self._damaged_s or (may_hide_damage and not is_cut and self._has_hole):
                where = f" after {self._damaged_s[0]:.1f} s" if self._damaged_s else ""
                self._warn(f"the video is damaged{where}, and frames are lost. The rest is used.")
            if not (self._is_timed or self.setup.fps):
                self._warn(f"it states no frame rate, so {self.fps:g} is assumed. Give --fps.")
        if is_cut:
            stated = f" of {stated_s:.1f}" if ends_early else ""
            raise BrokenVideoError(f"the video breaks off at {end_s:.1f} s{stated}.")

    def _warn(self, message: str) -> None:
        self.problems.append(GaitWarning(f"{self._path}: {message}"))

    def _as_shown(self, image: AnyArray, widening: float) -> ByteArray:
        """OpenCV has turned the stored rows the right way, but neither mirrors nor stretches."""
        if self._is_mirrored:
            image = cv2.flip(image, 1 if self._is_turned else 0)
        stretch = self._aspect * widening
        if stretch != 1:
            across, down = (1.0, stretch) if self._is_turned else (stretch, 1.0)
            check_frame_size(round(down * image.shape[0]), round(across * image.shape[1]))
            image = cv2.resize(image, None, fx=across, fy=down)
        return image.astype("u1", copy=False)


def _about_unread(source: object, places: list[int]) -> str:
    if not places:
        return ""
    held = "a second video track" if len(places) == 1 else f"{len(places)} more video tracks"
    return (
        f"The file has {held}, and only the first is read. Give each track a file of its own: "
        f"ffmpeg -i {source} -map 0:v:{places[0]} -c copy track{places[0] + 1}.mkv"
    )


def _open_file(path: Path, settings: list[int]) -> cv2.VideoCapture:
    if not path.is_file():
        raise InputError("it is not an ordinary file.")
    with path.open("rb") as file:
        if not file.read(1):
            raise InputError("the file is empty. Copy or record it again.")
    # Absolute, so that FFmpeg takes no name for a protocol; bytes, so that any name works.
    return open_capture(os.fsencode(path.absolute()), cv2.CAP_FFMPEG, settings)


def _open_live(source: str | int) -> cv2.VideoCapture:
    if isinstance(source, int):
        return open_capture(source, cv2.CAP_ANY)
    trust_system_certificates()
    settings = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, _OPEN_TIMEOUT_MS]
    settings += [cv2.CAP_PROP_READ_TIMEOUT_MSEC, _READ_TIMEOUT_MS]
    return open_capture(os.fsencode(source), cv2.CAP_FFMPEG, settings + _threads())


def _threads() -> list[int]:
    return [cv2.CAP_PROP_N_THREADS, min(thread_count(), _MOST_THREADS)]
