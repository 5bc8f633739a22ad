"""How many live cameras `watch` keeps up with, and how late its answers are.

    python benchmarks/live.py [--cameras 1 4 6 8] [--write]

Each camera is a stream of synthetic H.264, 720p at 25 frames a second, that this script serves on
the loopback address at the pace of filming. The person model cuts the walkers out.
An answer is due when its walker has been gone for 3 s, and is late from then on.
"""

import tempfile
import threading
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle
from pathlib import Path

import av
import cv2
import numpy as np
from pages import command_line, hardware, publish, table
from video_speed import FPS, encode

import gaitdyn
from gaitdyn.base.arrays import ByteArray
from gaitdyn.silhouettes.tracking import PASSAGE_GAP_S
from gaitdyn.synthetic import Camera, Person, Scene, render_walk

SIZE, DRAWN = (720, 1280), (360, 640)
PEOPLE = 6
LENGTH_S = 36

# An empty scene that is sent at once, so that the decoder opens when the stream's clock starts.
LEAD_S = 3


def alone(person: int, take: int) -> list[ByteArray]:
    """Someone who crosses in 4 s. In a loop, the next comes in as they leave."""
    camera = Camera(90, DRAWN, field_m=3.2)
    return [render_walk(Person.random(person), camera, take=take, frames=4 * FPS, start_s=-0.5)]


def in_lane(person: int, take: int) -> ByteArray:
    """Someone who crosses the upper or the lower half in 6 s."""
    lane = DRAWN[0] // 2
    camera = Camera(90, (lane, DRAWN[1]), field_m=2.3)
    masks = render_walk(Person.random(person), camera, take=take, frames=6 * FPS, start_s=-1.5)
    above = person % 2 * lane
    return np.pad(masks, ((0, 0), (above, lane - above), (0, 0)))


def crowd() -> list[ByteArray]:
    """Two lanes, with three walkers always in each."""
    return [np.roll(in_lane(person, 0), person * FPS, axis=0) for person in range(PEOPLE)]


def filmed(path: Path, walkers: Sequence[ByteArray], outfits: Sequence[int]) -> Path:
    frames = Scene(shadow=0.3, shake_px=0.3).film(walkers, outfits)
    encode(path, (cv2.resize(each, SIZE[::-1]) for each in frames), SIZE)
    return path


def packets(path: Path) -> list[bytes]:
    with av.open(str(path)) as video:
        return [bytes(each) for each in video.demux(video=0) if each.size]


@contextmanager
def cameras(lead: list[bytes], loop: list[bytes], started_s: list[float]) -> Iterator[str]:
    """A URL at which every connection is a camera. Each notes when it started."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.end_headers()
            start_s = time.monotonic()
            started_s.append(start_s)
            with suppress(ConnectionError):
                self.wfile.write(b"".join(lead))
                for number, packet in enumerate(cycle(loop)):
                    time.sleep(max(start_s + number / FPS - time.monotonic(), 0))
                    self.wfile.write(packet)

        def log_message(self, *words: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/camera.h264"
        server.shutdown()


def watched(gallery: gaitdyn.Gallery, lead: Path, loop: Path, count: int) -> list[str]:
    """The cells of one trial. Whoever is still in view at its end is left out."""
    started_s, delays_s, names = list[float](), [], []
    with cameras(packets(lead), packets(loop), started_s) as url:
        watch = gaitdyn.watch(gallery, [url] * count)
        threading.Timer(LENGTH_S, watch.stop).start()
        start_s, busy_s = time.monotonic(), time.process_time()
        for walk, found in watch:
            now_s = time.monotonic()
            if now_s - start_s < LENGTH_S:
                delays_s.append(now_s - min(started_s) - (walk.end_s - LEAD_S) - PASSAGE_GAP_S)
                names.append(found.name)
        busy = (time.process_time() - busy_s) / (time.monotonic() - start_s)
    shed = sum(each.dropped_frames for each in watch.health())
    return [
        f"{busy:.1f}",
        f"{shed}/{count * (LEAD_S + LENGTH_S) * FPS}",
        f"{np.median(delays_s):.1f}, {max(delays_s):.1f}" if delays_s else "",
        f"{len(names) - names.count(None)}/{len(names)}",
    ]


def main(folder: Path, counts: Sequence[int]) -> str:
    cv2.setNumThreads(1)  # as the command does
    warnings.simplefilter("ignore", gaitdyn.GaitWarning)
    gallery = gaitdyn.Gallery()
    for person in range(PEOPLE):
        for walkers in alone(person, take=1), [in_lane(person, take=1)]:
            known = filmed(folder / "known.mp4", walkers, [person])
            gallery.enroll_all(
                {str(person): gaitdyn.read_walks(known, segmenter="person")}, check=False
            )
    lead = filmed(folder / "lead.h264", [np.zeros((LEAD_S * FPS, *DRAWN), np.uint8)], [0])
    one = filmed(folder / "one.h264", alone(1, take=0), [1])
    six = filmed(folder / "six.h264", crowd(), range(PEOPLE))
    rows = [[count, 1, *watched(gallery, lead, one, count)] for count in counts]
    rows.append([1, PEOPLE, *watched(gallery, lead, six, 1)])
    header = ["Cameras", "Walkers in each", "Busy cores", "Frames shed"]
    header += ["Seconds late: median, most", "Passages named"]
    return f"{table(header, rows)}\n\nHardware: {hardware()}."


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--cameras", nargs="*", type=int, default=[1, 4, 6, 8])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        publish("live", main(Path(scratch), args.cameras), args.write)
