"""Synthetic videos for the tests."""

from fractions import Fraction
from functools import cache

import av
import numpy as np
from walkers import NAMES, masks

from gaitdyn import Gallery, Walk
from gaitdyn.synthetic import Camera, Scene, write_video

SIZE = (120, 200)
SETTINGS = {"preset": "ultrafast", "crf": "18", "g": "25", "x265-params": "log-level=none"}


def crossing(person, view=90, fps=25, seconds=4.6, start_s=-0.8, size=SIZE, **options):
    """Masks of someone who comes into view, crosses it and leaves."""
    camera = Camera(view, size, field_m=2.5)
    return masks(person, camera, fps=fps, frames=round(seconds * fps), start_s=start_s, **options)


def nobody(frames, size=SIZE):
    return np.zeros((frames, *size), np.uint8)


def film(path, *walkers, scene=None, fps=25, outfits=range(9)):
    write_video(path, (scene or Scene()).film(walkers, outfits), fps)
    return path


def record(path, frames, fps=25, codec="libx264", **options):
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, Fraction(fps), SETTINGS)
        stream.height, stream.width = frames[0].shape[:2]
        for image in frames:
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "bgr24")
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@cache
def known(person, take):
    return Walk.from_masks(crossing(person, take=take))


def gallery(path=None, people=4):
    made = Gallery(path)
    made.enroll_all({NAMES[p]: [known(p, 1), known(p, 2)] for p in range(people)})
    return made


def overlap(walk, truth):
    """Intersection over union of a walk's frames and those of the true masks at the same times."""
    view, true = walk.views[walk.cameras[0]], Walk.from_masks(truth).views[""]
    _, own, theirs = np.intersect1d(
        np.round(view.times_s * 25), np.round(true.times_s * 25), return_indices=True
    )
    both = np.stack([view.frames[own], true.frames[theirs]])
    return both.min(axis=0).sum() / both.max(axis=0).sum()
