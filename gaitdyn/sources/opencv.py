"""Opens OpenCV's decoder: quietly, side by side, and with certificates to verify TLS by."""

import os
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import cv2

from gaitdyn.errors import GaitError

# Earlier ones decode interlaced video as blank, and AV1 not at all.
_OLDEST = 5, 1

# FFmpeg would print URLs and a line for each damaged packet. It reads this once, at first use.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")

#: A stream that is joined midway shows nothing until its next key frame.
LONGEST_KEY_FRAME_WAIT_S = 12

# OpenCV reads these at every opening. They are set only meanwhile, and only if the user has not.
_WHILE_OPENING = {
    # Without this, one lock is held while any source opens, and a silent camera holds up the
    # others. With it, OpenCV logs a warning at every opening.
    "OPENCV_FFMPEG_IS_THREAD_SAFE": "1",
    # The first is OpenCV's own default. FFmpeg would look for a picture only for 5 s or 5 MB.
    "OPENCV_FFMPEG_CAPTURE_OPTIONS": (
        "rtsp_flags;prefer_tcp"
        f"|analyzeduration;{LONGEST_KEY_FRAME_WAIT_S * 1_000_000}"
        "|probesize;30000000"
    ),
}

_lock = threading.Lock()
_before: list[tuple[int, set[str]]] = []


def check_opencv() -> None:
    """Refuse another package's `cv2`. They all install into one folder, and the last one wins."""
    if tuple(map(int, cv2.__version__.split(".")[:2])) < _OLDEST:
        raise GaitError(
            f"gaitdyn needs OpenCV {_OLDEST[0]}.{_OLDEST[1]} or later, but cv2 is "
            f"{cv2.__version__}: another package, such as opencv-python or opencv-contrib-python, "
            "has overwritten it. Uninstall that one, and then run: "
            "pip install --force-reinstall --no-deps opencv-python-headless"
        )


def open_capture(*arguments: Any) -> cv2.VideoCapture:
    """`cv2.VideoCapture`, which would print the source's name with any password in it."""
    check_opencv()
    with _opening():
        return cv2.VideoCapture(*arguments)


def codec_of(capture: cv2.VideoCapture) -> str:
    """Four letters, such as "h264"."""
    return (int(capture.get(cv2.CAP_PROP_FOURCC)) % 2**32).to_bytes(4, "little").decode("latin1")


def pixel_aspect_of(capture: cv2.VideoCapture) -> float:
    """A stored pixel's width over its height; 1 if none is stated that can be believed."""
    wide, tall = capture.get(cv2.CAP_PROP_SAR_NUM), capture.get(cv2.CAP_PROP_SAR_DEN)
    return wide / tall if 0 < wide < 4 * tall < 16 * wide else 1.0


def stamp_s_of(capture: cv2.VideoCapture) -> float:
    """The latest frame's timestamp, or 0 if it has none."""
    return capture.get(cv2.CAP_PROP_POS_MSEC) / 1000


def trust_system_certificates() -> None:
    """The wheel's own OpenSSL looks in a folder of the machine that built it."""
    import certifi

    system = ssl.get_default_verify_paths()
    os.environ.setdefault("SSL_CERT_FILE", system.cafile or certifi.where())
    if system.capath:
        os.environ.setdefault("SSL_CERT_DIR", system.capath)


@contextmanager
def _opening() -> Iterator[None]:
    """The first thread in changes the settings, and the last one out puts them back."""
    with _lock:
        level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        unset = _WHILE_OPENING.keys() - os.environ.keys()
        _before.append((level, unset))
        os.environ.update({name: _WHILE_OPENING[name] for name in unset})
    try:
        yield
    finally:
        with _lock:
            level, unset = _before.pop()
            cv2.utils.logging.setLogLevel(level)
            for name in unset:
                del os.environ[name]
