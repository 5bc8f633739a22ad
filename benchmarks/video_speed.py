"""Time from 1080p video to names beside decoding alone, and memory on a long video beside a short.

    python benchmarks/video_speed.py [speed] [memory] [--write]

The videos are synthetic H.264, made with PyAV. Memory is the peak of `gaitdyn identify`, on Unix.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import av
import cv2
import numpy as np
from pages import command_line, publish, table

import gaitdyn
from gaitdyn.synthetic import Camera, Person, Scene, render_walk

FPS, CLIP_S = 25, 6


def crossing(person, size, take=0, frames=CLIP_S * FPS, start_s=-1.5):
    camera = Camera(90, size, field_m=3.2)
    return render_walk(Person.random(person), camera, take=take, frames=frames, start_s=start_s)


def encode(path, frames, size):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", FPS, options={"preset": "veryfast", "bf": "0"})
        stream.height, stream.width = size
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "bgr24")))
        container.mux(stream.encode())


def repeated(clip, times):
    """The clip over and over, without encoding it again."""
    path = clip.with_stem(f"{clip.stem}-{times}")
    with av.open(str(path), "w") as joined:
        for turn in range(times):
            with av.open(str(clip)) as part:
                source = part.streams.video[0]
                stream = (
                    joined.streams.video[0] if turn else joined.add_stream_from_template(source)
                )
                for packet in filter(lambda each: each.size, part.demux(source)):
                    packet.pts = packet.dts = packet.pts + int(turn * CLIP_S / source.time_base)
                    packet.stream = stream
                    joined.mux(packet)
    return path


def speed(folder, gallery):
    cv2.setNumThreads(1)  # as the command does; the decoder keeps its own threads
    there = crossing(1, (360, 640), frames=CLIP_S * FPS // 2, start_s=0)
    walker, rows = np.concatenate([there, there[:, :, ::-1]]), []
    for label, masks in ("One walker always in view", walker), ("Empty", 0 * walker):
        small = Scene(shadow=0.3, shake_px=0.3).film([masks])
        encode(folder / "hd.mp4", (cv2.resize(each, (1920, 1080)) for each in small), (1080, 1920))
        video, length_s = repeated(folder / "hd.mp4", 10), 10 * CLIP_S
        start, capture = time.perf_counter(), cv2.VideoCapture(str(video))
        while capture.read()[0]:
            pass
        decoding_s = time.perf_counter() - start
        for segmenter in "scene", "person":
            start, busy_s, names = time.perf_counter(), time.process_time(), []
            with suppress(gaitdyn.NoWalkError):
                for walk in gaitdyn.iter_walks(video, segmenter=segmenter):
                    names.append(gallery.identify(walk).ranking[0].name)
            naming_s, busy_s = time.perf_counter() - start, time.process_time() - busy_s
            ratios = length_s / naming_s, busy_s / naming_s, naming_s / decoding_s
            right = f"{names.count('1')}/{len(names)}" if names else ""
            rows.append([label, segmenter, *(f"{each:.1f}" for each in ratios), right])
    header = ["Scene", "Segmenter", "Times real time", "Busy cores", "Times the cost of decoding"]
    return table([*header, "Rank first"], rows)


def memory(folder, gallery):
    size = 120, 160
    encode(folder / "small.mp4", Scene().film([crossing(1, size)]), size)
    peaks, found = [], []
    for minutes in 6, 60:
        video = repeated(folder / "small.mp4", minutes * 60 // CLIP_S)
        # Not through this process: a child's peak starts from that of its parent.
        words = [sys.executable, "-m", "gaitdyn", "identify", gallery.path, video, "--top", "1"]
        words += ["--segmenter", "scene"]
        output = subprocess.check_output([sys.executable, "-c", PEAK, *map(os.fspath, words)])
        *lines, peak = output.splitlines()
        peaks.append(int(peak))
        found.append(f"{len(lines) // 2}/{minutes * 60 // CLIP_S}")
    return (
        f"With the scene model, `identify`'s peak memory on an hour of video is "
        f"{np.divide(*peaks[::-1]):.2f} times that on six minutes.\n"
        f"It finds {found[1]} and {found[0]} passages."
    )


PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""

if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("parts", nargs="*", help="speed, memory or, by default, both")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, gaitdyn.Gallery(f"{scratch}/p.gait") as people:
        for seed in range(5):
            people.enroll(str(seed), gaitdyn.Walk.from_masks(crossing(seed, (180, 320), take=1)))
        people.fit()
        for part in args.parts or ["speed", "memory"]:
            text = {"speed": speed, "memory": memory}[part](Path(scratch), people)
            publish(part, text, args.write)
