"""Walks with frames missing, at any frame rate."""

from functools import cache

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from walkers import EVERY_METHOD, gallery_of, masks, silhouettes, walk

from gaitdyn import Gallery, Walk
from gaitdyn.crossview import pieces_of
from gaitdyn.shape import WalkPixels
from gaitdyn.silhouettes import Silhouettes

RAGGED = np.r_[0, 3:12, 13, 14, 81, 83, 84, 86:90, 104, 105, 108:122, 123:133, 137, 138, 174]
RAGGED = np.r_[RAGGED, 180, 181, 184:187]

RATES = st.sampled_from([5, 8, 12.5, 15, 24, 25, 29.97, 30, 50, 60, 120])
STEPS = st.lists(st.sampled_from([1, 1, 1, 1, 2, 2, 3, 4, 7, 20, 60]), min_size=15, max_size=70)


def with_frames(numbers, fps):
    whole = silhouettes(0, treadmill=True, frames=200, fps=30)
    shown = np.round(np.asarray(numbers) * 30 / fps).astype(int) % len(whole)
    return Silhouettes(whole.frames[shown], np.asarray(numbers) / fps, whole.boxes_px[shown])


@cache
def gallery():
    return gallery_of(2)


@given(STEPS, RATES)
@example(np.diff(RAGGED).tolist(), 30)
@example([1, 7] * 10, 120)
def test_resampling_twice_is_resampling_once_and_every_stage_agrees(steps, fps):
    view = with_frames(np.cumsum([0, *steps]), fps)
    once = view.resampled()
    np.testing.assert_array_equal(once.resampled().times_s, once.times_s)
    assert all((np.diff(once.ticks()[run]) == 1).all() for run in once.runs())
    pixels = WalkPixels.of(view)
    assert len(pixels.frames) == len(pixels.phase) == len(once)
    assert all(max(map(len, each.phases)) > 1 for each in pieces_of(view))
    assert len(gallery().identify(Walk({"": view}), "shape-dynamics").ranking) == 2


@pytest.mark.parametrize("method", EVERY_METHOD.values(), ids=EVERY_METHOD)
def test_a_gallery_that_holds_a_ragged_walk_answers(method, tmp_path):
    frames = masks(0, treadmill=True, frames=200, fps=30).copy()
    frames[np.setdiff1d(np.arange(200), RAGGED)] = 0
    ragged = Walk.from_masks(frames, fps=30)
    gallery_of(2, tmp_path / "p.gait").enroll("Ada", ragged)
    known = Gallery(tmp_path / "p.gait")
    assert known.identify(walk(1), method).name == "Ben"
    assert known.identify(ragged, method).ranking[0].name == "Ada"
