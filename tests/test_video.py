"""Videos and photographs give the walks that their true masks give."""

import os
from fractions import Fraction
from itertools import chain, cycle, islice

import av
import cv2
import numpy as np
import pytest
from films import SIZE, crossing, film, gallery, nobody, overlap
from walkers import save_frames

from gaitdyn import GaitWarning, InputError, NoWalkError, Walk, read_walks
from gaitdyn.silhouettes import find_bodies
from gaitdyn.silhouettes.finder import LONGEST_PASSAGE_S, PassageFinder
from gaitdyn.sources.containers import misses_its_end
from gaitdyn.synthetic import Scene, write_video

TRUTH = crossing(1)


@pytest.fixture(scope="module")
def people():
    return gallery()


def best(people, walk):
    return people.identify(walk).ranking[0].name


def encode(path, frames, times_ms, rotation=0):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 25, options={"preset": "ultrafast", "crf": "20"})
        stream.height, stream.width = frames[0].shape[:2]
        stream.time_base = stream.codec_context.time_base = Fraction(1, 1000)
        stream.set_display_rotation(rotation)
        for image, time_ms in zip(frames, times_ms, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "bgr24")
            frame.pts = int(time_ms)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    "faults",
    [
        {},
        {"shadow": 0.4},
        {"shake_px": 1.0},
        {"exposure_drift": 0.3},
        {"noise": 9},
        {"shadow": 0.4, "shake_px": 0.7, "exposure_drift": 0.2, "noise": 5},
    ],
    ids=str,
)
def test_the_walker_is_cut_out_despite_the_camera(tmp_path, people, faults):
    (walk,) = read_walks(film(tmp_path / "Zoë 100%d.mp4", TRUTH, scene=Scene(**faults)))
    assert len(walk) > 0.85 * len(Walk.from_masks(TRUTH))
    assert overlap(walk, TRUTH) > 0.8
    assert best(people, walk) == "Ben"


def test_someone_who_stands_there_at_first_leaves_no_ghost(tmp_path):
    truth = np.concatenate([TRUTH[[45] * 110], TRUTH[45:]])
    (walk,) = read_walks(film(tmp_path / "a.mp4", truth))
    assert 4.1 < walk.start_s < 4.6
    assert overlap(walk, truth) > 0.8


def test_the_lights_may_change_between_passages(tmp_path):
    write_video(
        tmp_path / "a.mp4",
        chain(
            Scene(0).film([np.concatenate([TRUTH, nobody(40)])]),
            Scene(5).film([np.concatenate([nobody(50), TRUTH])]),
        ),
    )
    assert len(read_walks(tmp_path / "a.mp4")) == 2


@pytest.mark.parametrize("kind", ["png", "mp4"])
def test_the_empty_scene_shows_a_walker_who_never_leaves_the_spot(tmp_path, kind):
    truth = crossing(1, treadmill=True, seconds=2)
    cv2.imwrite(str(tmp_path / "empty.png"), Scene().empty(SIZE))
    film(tmp_path / "empty.mp4", nobody(5))
    (walk,) = read_walks(film(tmp_path / "a.mp4", truth), empty_scene=tmp_path / f"empty.{kind}")
    assert overlap(walk, truth) > 0.8


def test_the_scene_is_guessed_behind_someone_who_comes_straight_on(tmp_path):
    truth = crossing(1, 0, seconds=2.6, start_s=0, size=(180, 120))
    (walk,) = read_walks(film(tmp_path / "a.mp4", truth))
    assert overlap(walk, truth) > 0.8


def test_a_segmenter_replaces_the_background_model(tmp_path):
    answers, shapes = iter(crossing(2)), set()

    def segmenter(frame):
        shapes.add(frame.shape)
        return next(answers) > 0

    video = film(tmp_path / "a.mp4", TRUTH)
    (walk,) = read_walks(video, segmenter=segmenter)
    assert overlap(walk, crossing(2)) == 1
    assert shapes == {(*SIZE, 3)}
    with pytest.raises(InputError, match="the segmenter did not return a mask"):
        read_walks(video, segmenter=lambda frame: None)


def test_photographs_and_videos_of_masks_are_told_apart(tmp_path):
    (walk,) = read_walks(save_frames(tmp_path / "a", list(Scene().film([TRUTH])), "IMG_{}.jpg"))
    assert overlap(walk, TRUTH) > 0.8
    on_the_spot = crossing(1, treadmill=True, seconds=2)
    write_video(tmp_path / "a.mp4", on_the_spot[..., None].repeat(3, axis=3))
    assert overlap(read_walks(tmp_path / "a.mp4")[0], on_the_spot) > 0.95


@pytest.mark.parametrize("fps", [15, 30, 60])
def test_other_rates_match_a_gallery_made_at_25(tmp_path, people, fps):
    (walk,) = read_walks(film(tmp_path / "a.mp4", crossing(2, fps=fps), fps=fps))
    assert walk.start_s == pytest.approx(Walk.from_masks(crossing(2)).start_s, abs=0.2)
    assert best(people, walk) == "Chen"


def test_rotation_and_uneven_timestamps_are_honoured(tmp_path):
    kept = [*range(0, 60, 2), *range(60, len(TRUTH))]
    lying = [np.rot90(frame, -1) for frame in Scene().film([TRUTH[kept]])]
    (walk,) = read_walks(encode(tmp_path / "a.mp4", lying, np.multiply(kept, 40), rotation=90))
    assert overlap(walk, TRUTH) > 0.8


def test_large_frames_give_boxes_in_their_own_pixels(tmp_path):
    frames = (cv2.resize(f, None, fx=4, fy=4) for f in Scene().film([TRUTH[25:90]]))
    write_video(tmp_path / "a.mp4", frames)
    found, true = read_walks(tmp_path / "a.mp4")[0], Walk.from_masks(TRUTH[25:90])
    tops, true_tops = (np.median(walk.views[""].boxes_px[:, 1::2], 0) for walk in (found, true))
    np.testing.assert_allclose(tops, 4 * true_tops, atol=6)


@pytest.mark.parametrize("kind", ["video", "masks"])
def test_two_people_who_cross_are_two_walks_without_the_overlap(tmp_path, people, kind):
    one, other = (crossing(p, view, size=(120, 300)) for p, view in ((0, 90), (3, 270)))
    np.save(tmp_path / "a.npy", one | other)
    walks = read_walks(
        tmp_path / "a.npy" if kind == "masks" else film(tmp_path / "a.mp4", one, other)
    )
    assert sorted(best(people, walk) for walk in walks) == ["Ada", "Dara"]
    merged = set(np.flatnonzero((one & other).any(axis=(1, 2))))
    for view in (walk.views[""] for walk in walks):
        frames = set(np.round(view.times_s * 25))
        assert not frames & merged
        assert min(frames) < min(merged) < max(merged) < max(frames)
        assert "overlapping someone else" in {frame.reason for frame in view.dropped}


def test_clutter_that_flickers_beside_the_walker_is_no_second_walk(tmp_path):
    clutter = crossing(2, treadmill=True, seconds=3, size=(90, 200))
    np.save(tmp_path / "a.npy", np.concatenate([TRUTH[20:95], nobody(75)[:, :50], clutter], axis=1))
    (walk,) = read_walks(tmp_path / "a.npy")
    assert overlap(walk, TRUTH[20:95]) == 1


def test_standing_and_turning_are_left_out(tmp_path):
    there = TRUTH[:75]
    walks = read_walks(film(tmp_path / "a.mp4", [*there, *there[[-1] * 30], *there[::-1]]))
    assert len(walks) == 2
    assert walks[0].end_s < 3.2
    assert walks[1].start_s > 4.0


def test_a_turn_along_the_view_ends_the_passage(tmp_path):
    towards = crossing(1, 0, seconds=3, start_s=0)
    np.save(tmp_path / "a.npy", [*towards, *towards[::-1]])
    assert [round(walk.end_s) for walk in read_walks(tmp_path / "a.npy")] == [3, 6]


@pytest.mark.parametrize("size", [(30, 70), (70, 25)], ids=["car", "post"])
def test_things_that_glide_are_no_walk(tmp_path, size):
    things = nobody(100)
    for number, frame in enumerate(things):
        frame[30 : 30 + size[0], max(0, 3 * number - size[1]) : 3 * number] = 255
    with pytest.raises(NoWalkError, match="screening stage"):
        read_walks(film(tmp_path / "a.mp4", things))


def test_the_error_names_the_stage_that_lost_the_walk(tmp_path):
    with pytest.raises(NoWalkError, match=r"a\.mp4: .*mask stage.*gaitdyn inspect"):
        read_walks(film(tmp_path / "a.mp4", nobody(30), scene=Scene(shake_px=1, noise=6)))
    with pytest.raises(NoWalkError, match=r"screening stage.*cut off by the bottom edge"):
        read_walks(film(tmp_path / "a.mp4", TRUTH[:, :96]))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mp4", b"", "empty"),
        ("a.mp4", b"some words" * 300, "not a video"),
        ("a.txt", b"some words\n" * 900, "not a video"),
        ("a.mp4", None, "too damaged"),
        (os.fsdecode(b"\xe9.avi"), b"RIFF", "not a video"),
    ],
    ids=["empty", "words", "text file", "no index", "odd name"],
)
def test_what_is_no_video_is_refused_quietly(tmp_path, capfd, name, content, cause):
    whole = film(tmp_path / "whole.mp4", TRUTH[:20]).read_bytes()
    (tmp_path / name).write_bytes(whole[: len(whole) // 2] if content is None else content)
    with pytest.raises(InputError, match=cause):
        read_walks(tmp_path / name)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("kind", ["avi", "mkv"])
def test_a_video_that_breaks_midway_gives_its_whole_passages(tmp_path, kind):
    video = film(tmp_path / f"a.{kind}", np.concatenate([TRUTH, TRUTH]))
    whole = video.read_bytes()
    video.write_bytes(whole[: int(0.8 * len(whole))])
    with pytest.warns(GaitWarning, match="breaks off"):
        (walk,) = read_walks(video)
    assert walk.end_s < 4.6
    video.write_bytes(whole[: int(0.3 * len(whole))])
    with pytest.raises(InputError, match="No passage before that is whole"):
        read_walks(video)


@pytest.mark.parametrize("moving", [True, False], ids=["treadmill", "standing"])
def test_someone_who_never_leaves_is_held_for_half_a_minute_at_most(moving):
    frames = crossing(1, treadmill=True, fps=10, seconds=6)
    bodies = cycle([find_bodies(mask // 255) for mask in (frames if moving else frames[:1])])
    finder, held, lengths_s = PassageFinder(from_video=True, endless=True), [], []
    for number, seen in enumerate(islice(bodies, 1300)):
        lengths_s += [each.end_s - each.start_s for each in finder.add(seen, number / 10)]
        held.append(number / 10 - finder.settled_s)
    assert max(held) < LONGEST_PASSAGE_S + 3
    assert sum(lengths_s) > 110 if moving else not lengths_s


@pytest.mark.parametrize(
    "gains",
    [
        [0.0],
        [0.0, 0.3, 0.6],
        [0.0] * 160,
        [1.0] * 160 + [0.0] * 12,
        [1.0] * 160 + [0.5, 0.1, 0.02, 0.4],
    ],
    ids=["black first", "fade in", "black for long", "blackout", "dip"],
)
def test_black_frames_and_fades_do_not_blind_it(tmp_path, gains):
    truth = np.concatenate([nobody(len(gains) + 50), TRUTH])
    lit = zip(Scene().film([truth], [0]), chain(gains, cycle([1.0])), strict=False)
    write_video(tmp_path / "a.mp4", ((frame * gain).astype(np.uint8) for frame, gain in lit))
    (walk,) = read_walks(tmp_path / "a.mp4")
    assert overlap(walk, truth) > 0.8


@pytest.mark.parametrize("kind", ["mp4", "mkv"])
def test_longer_sound_and_wide_pixels_do_not_matter(tmp_path, kind):
    with av.open(str(tmp_path / f"a.{kind}"), "w") as container:
        stream = container.add_stream("libx264", 25, options={"preset": "ultrafast", "crf": "18"})
        stream.height, stream.width = SIZE[0], 150
        stream.codec_context.sample_aspect_ratio = Fraction(SIZE[1], 150)
        sound = container.add_stream("aac", 8000, layout="mono")
        for image in Scene().film([TRUTH[:80]], [0]):
            squeezed = cv2.resize(image, (150, SIZE[0]), interpolation=cv2.INTER_AREA)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(squeezed, "bgr24")))
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 48_000), "f4"), "fltp", "mono")
        silence.sample_rate = 8000
        container.mux([*stream.encode(), *sound.encode(silence), *sound.encode()])
    (walk,) = read_walks(tmp_path / f"a.{kind}")
    assert overlap(walk, TRUTH) > 0.8


def test_a_cut_mp4_misses_its_end_and_a_whole_one_does_not(tmp_path):
    video = film(tmp_path / "a.mp4", nobody(10))
    assert not misses_its_end(video)
    video.write_bytes(video.read_bytes()[:-50])
    assert misses_its_end(video)


def test_photographs_with_black_bars_are_no_masks(tmp_path):
    bars = (100, 100), (0, 0), (0, 0)
    frames = [np.pad(frame, bars) for frame in Scene(exposure_drift=0.3).film([TRUTH], [0])]
    (walk,) = read_walks(save_frames(tmp_path, frames))
    assert overlap(walk, TRUTH) > 0.8
