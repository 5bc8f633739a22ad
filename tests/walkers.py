"""Synthetic walks for the tests, rendered once."""

from functools import cache

import cv2
import numpy as np

from gaitdyn import METHODS, Gallery, Walk
from gaitdyn.ehi import EhiAnfis
from gaitdyn.synthetic import Person, render_walk

NAMES = ["Ada", "Ben", "Chen", "Dara", "Emil", "Fay"]

# A few people need less training than the default, which is meant for hundreds.
EVERY_METHOD = METHODS | {"ehi-anfis": EhiAnfis(updates=100)}


@cache
def masks(person, view=90, **options):
    frames = render_walk(Person.random(person), view, **options)
    frames.flags.writeable = False
    return frames


@cache
def walk(person, view=90, **options):
    return Walk.from_masks(masks(person, view, **options), options.get("fps", 25))


def silhouettes(person, view=90, **options):
    return walk(person, view, **options).views[""]


def rig_walk(person, views=(90, 0), **options):
    side = silhouettes(person, views[0], **options)
    front = silhouettes(person, views[1], start_s=0.3, frames=60, **options)
    return Walk({"side": side, "front": front})


def turning_walk(person, views):
    """Three seconds from each view, on the spot and in one take."""
    parts = [masks(person, v, take=3, start_s=3 * i, treadmill=True) for i, v in enumerate(views)]
    return Walk.from_masks(np.concatenate(parts))


def gallery_of(people, path=None, takes=(1, 2), make=walk):
    gallery = Gallery(path)
    gallery.enroll_all({NAMES[p]: [make(p, take=take) for take in takes] for p in range(people)})
    return gallery


def save_frames(folder, frames, name="{:03}.png", numbers=None):
    folder.mkdir(parents=True, exist_ok=True)
    for number, frame in zip(numbers or range(1, len(frames) + 1), frames, strict=True):
        path = folder / name.format(number)
        path.write_bytes(cv2.imencode(path.suffix.lower(), frame)[1].tobytes())
    return folder
