"""Frames and masks that a program pushes itself."""

import gc
import runpy
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
from films import SIZE, crossing, film, gallery, nobody
from walkers import NAMES, gallery_of, masks, silhouettes

import gaitdyn
from gaitdyn import GaitWarning, Gallery, InputError, Monitor, Walk
from gaitdyn.site import tracks
from gaitdyn.sources.video import Video

UNIX_S = 1_790_000_000.37
VIEWS = {"side": 90, "front": 18, "slant": 54, "back": 144}


@pytest.fixture(scope="module")
def people():
    return gallery()


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """Ben, and then Chen."""
    path = tmp_path_factory.mktemp("monitor") / "door.mp4"
    return film(path, np.concatenate([crossing(1), nobody(40), crossing(2), nobody(20)]))


@pytest.fixture(scope="module")
def frames(video):
    return list(Video(video).frames())


def rig_gallery(cameras):
    def seen(person, take):
        return Walk({camera: silhouettes(person, VIEWS[camera], take=take) for camera in cameras})

    return gallery_of(4, make=seen)


def timed(camera, stack, start_s=0.0, fps=25):
    return [(camera, start_s + number / fps, mask) for number, mask in enumerate(stack)]


def then_nobody(stack, seconds, fps=25):
    return [*stack, *[0 * stack[0]] * round(seconds * fps)]


def pushed(monitor, items, track=None):
    return [passing for item in items for passing in monitor.push_mask(*item, track=track)]


def names(passings):
    return [passing.name for passing in passings]


def cropped(person, take=3, **options):
    return silhouettes(person, take=take, **options).frames


@pytest.fixture(scope="module")
def from_crops():
    return gallery_of(4, make=lambda person, take: Walk.from_masks(cropped(person, take)))


@pytest.mark.parametrize("start_s", [0, -50, UNIX_S])
def test_pushed_frames_give_the_files_walks_on_any_clock(people, video, frames, start_s):
    monitor, buffer, passings = Monitor(people), np.empty_like(frames[0].image), []
    threads = set(threading.enumerate())
    for time_s, image in frames:
        buffer[:] = image
        passings += monitor.push("door", start_s + time_s, buffer)
    assert {each.name[:8] for each in set(threading.enumerate()) - threads} <= {"gaitdyn_"}
    assert monitor.finish() == []
    assert [each.found.ranking[0].name for each in passings] == ["Ben", "Chen"]
    for (walk, found), expected in zip(passings, gaitdyn.read_walks(video), strict=True):
        np.testing.assert_array_equal(walk.views["door"].frames, expected.views[""].frames)
        assert walk.start_s - start_s == pytest.approx(expected.start_s, abs=1e-6)
        assert found.name == people.identify(expected).name
        assert found.false_name_chance == pytest.approx(
            people.identify(expected).false_name_chance, rel=0.01
        )
        assert walk.track is None
        is_dated = start_s == UNIX_S
        assert walk.time == (datetime.fromtimestamp(walk.end_s, UTC) if is_dated else None)


def test_it_takes_the_reading_options(people, video, frames):
    region = 10, 0, 180, 120
    monitor = Monitor(people, rotate={"door": 90}, region=region, fps=20, snapshots=True)
    passings = []
    for number, (_, image) in enumerate(frames):
        passings += monitor.push("door", 1000 * number, np.rot90(image))
    expected = gaitdyn.read_walks(video, 20, region=region)
    for (walk, _), same in zip(passings + monitor.finish(), expected, strict=True):
        np.testing.assert_array_equal(walk.views["door"].boxes_px, same.views[""].boxes_px)
        assert (walk.start_s, list(walk.snapshots)) == (same.start_s, ["door"])
    with pytest.raises(TypeError, match="rotation"):
        Monitor(people, rotation=90)


def test_the_segmenter_is_the_gallerys(frames):
    known = Gallery()
    known.enroll("Ada", Walk({"": silhouettes(0)}, segmenter="person"))
    with pytest.raises(gaitdyn.GaitError, match="person model"):
        Monitor(known).push("door", *frames[0])
    assert Monitor(known, segmenter="scene").push("door", *frames[0]) == []


def test_the_first_person_is_enrolled_from_the_stream_and_can_be_removed():
    known = Gallery()
    monitor = Monitor(known, rigs={"hall": ["side", "front"]})

    def passes(take):
        for camera in "side", "front":
            pushed(monitor, timed(camera, masks(0, VIEWS[camera], take=take)))
        (passing,) = monitor.finish()
        return passing

    for take in 1, 2:
        walk, found = passes(take)
        assert walk.cameras == ("side", "front")
        assert take == 2 or found.reason == "nobody is enrolled yet"
        known.enroll("Ada", walk)
    assert passes(3).name == "Ada"
    known.remove("Ada")
    assert passes(3).name is None


@pytest.mark.parametrize("count", [2, 3, 4])
@pytest.mark.parametrize("order", ["by time", "in bursts", "threads"])
def test_a_rigs_cameras_come_in_any_order_and_at_their_own_rates(count, order):
    cameras = list(VIEWS)[:count]
    monitor = Monitor(rig_gallery(cameras), rigs={"hall": cameras})
    feeds = []
    for camera, fps in zip(cameras, [25, 15, 30, 20], strict=False):
        stacks = (masks(p, VIEWS[camera], take=3, fps=fps, frames=3 * fps) for p in (1, 3))
        stack = [mask for each in stacks for mask in then_nobody(each, 5, fps)]
        feeds.append(timed(camera, stack, UNIX_S, fps))
    if order == "threads":
        seconds = threading.Barrier(count)

        def feed(items):
            found = []
            for second in range(0, 16, 2):
                seconds.wait()
                found += pushed(monitor, [i for i in items if 0 <= i[1] - UNIX_S - second < 2])
            return found

        with ThreadPoolExecutor(count) as pool:
            passings = [passing for own in pool.map(feed, feeds) for passing in own]
    else:
        burst_s = 4 if order == "in bursts" else 0.001
        items = [item for own in feeds for item in own]
        passings = pushed(monitor, sorted(items, key=lambda item: item[1] // burst_s))
    assert names(sorted(passings, key=lambda each: each.walk.start_s)) == ["Ben", "Dara"]
    assert {each.walk.cameras for each in passings} == {tuple(cameras)}
    assert monitor.finish() == []


@pytest.mark.parametrize("front_frames", [0, 50], ids=["from the start", "midway"])
def test_a_silent_camera_does_not_hold_up_its_rig_and_may_return(front_frames):
    monitor = Monitor(rig_gallery(["side", "front"]), rigs={"hall": ["side", "front"]})
    side, front = (masks(1, VIEWS[camera], take=3) for camera in ("side", "front"))
    items = timed("side", then_nobody(side, 6)) + timed("front", front[:front_frames])
    (passing,) = pushed(monitor, sorted(items, key=lambda item: item[1]))
    assert passing.name == "Ben"
    assert passing.walk.cameras == (("side", "front") if front_frames else ("side",))
    items = timed("side", then_nobody(side, 4), 60) + timed("front", then_nobody(front, 4), 60)
    (passing,) = pushed(monitor, sorted(items, key=lambda item: item[1]))
    assert passing.walk.cameras == ("side", "front")


def test_a_camera_on_another_clock_is_not_waited_for_unless_it_has_an_offset():
    known, rigs = rig_gallery(["side", "front"]), {"hall": ["side", "front"]}
    side, front = (then_nobody(masks(1, VIEWS[c], take=3), 6) for c in ("side", "front"))
    pairs = zip(timed("side", side, UNIX_S), timed("front", front), strict=True)
    items = [item for pair in pairs for item in pair]
    with pytest.warns(GaitWarning, match="front is 1790000000 s behind"):
        assert names(pushed(Monitor(known, rigs), items)) == ["Ben", "Ben"]
    assert names(pushed(Monitor(known, rigs, offsets_s={"front": UNIX_S}), items)) == ["Ben"]


def test_a_rig_that_shows_two_people_answers_them_apart():
    monitor = Monitor(rig_gallery(["side", "front"]), rigs={"hall": ["side", "front"]})
    pushed(monitor, timed("side", masks(0, take=3)), track="a")
    pushed(monitor, timed("front", masks(1, VIEWS["front"], take=3)), track="b")
    with pytest.warns(GaitWarning, match="cameras side and front"):
        passings = monitor.finish()
    assert {(each.name, each.walk.track) for each in passings} == {("Ada", "a"), ("Ben", "b")}


def test_tracks_in_one_place_stay_apart_and_expire(from_crops):
    monitor, passings = Monitor(from_crops), []
    for number, crops in enumerate(zip(cropped(0), cropped(2), strict=True)):
        for track, crop in zip([0, "x"], crops, strict=True):
            passings += monitor.push_mask("door", number / 25, crop, track)
    assert passings == []
    passings = monitor.push_mask("door", 10, nobody(1)[0])
    assert [(each.walk.track, each.name) for each in passings] == [(0, "Ada"), ("x", "Chen")]


def test_a_tracks_passages_are_answered_together_while_they_fit(from_crops):
    known = from_crops
    monitor, passings = Monitor(known), []
    for start_s, person, take in (0, 1, 3), (10, 1, 4), (20, 30, 3), (30, 2, 3), (400, 2, 4):
        stack = then_nobody(cropped(person, take), 3.5)
        passings += pushed(monitor, timed("door", stack, start_s), track=7)
    assert names(passings) == ["Ben", "Ben", None, "Chen", "Chen"]
    first, second, _, _, late = passings
    assert second.found == known.identify_together([first.walk, second.walk])
    assert second.found != known.identify(second.walk)
    assert late.found == known.identify(late.walk)


@pytest.mark.parametrize("people", [(0, 1), (2, 30), (31, 3), (0, 30, 2)], ids=str)
@pytest.mark.parametrize("fps", [25, 12])
def test_a_track_that_jumps_to_another_person_is_split(from_crops, people, fps):
    monitor = Monitor(from_crops)
    stack = np.concatenate([cropped(person, fps=fps, frames=2 * fps) for person in people])
    passings = pushed(monitor, timed("door", stack, fps=fps), track=7) + monitor.finish()
    assert names(passings) == [NAMES[person] if person < 4 else None for person in people]
    starts_s = [each.walk.start_s for each in passings]
    assert starts_s == pytest.approx([0, 2, 4][: len(people)], abs=1.01 / fps)
    assert {each.walk.track for each in passings} == {7}


def test_one_persons_track_is_not_split_by_a_skip(from_crops):
    monitor = Monitor(from_crops)
    pushed(monitor, timed("door", np.concatenate([cropped(1, 3)[:40], cropped(1, 4)])), track=7)
    assert names(monitor.finish()) == ["Ben"]


@pytest.mark.parametrize(
    ("camera", "time_s", "frame", "cause"),
    [
        ("door", 99, None, "NumPy array, not NoneType"),
        ("door", 99, np.zeros(SIZE, np.uint8), r"not \(120, 200\).*push_mask"),
        ("door", 99, np.zeros((3, *SIZE), np.uint8), "height, width, 3"),
        ("door", 99, np.zeros((*SIZE, 3)), "uint8.*not float64"),
        ("door", 99, np.zeros((9, 9, 3), np.uint8), "door: .*too small"),
        ("door", 0.5, np.zeros((*SIZE, 3), np.uint8), "door: time runs backwards"),
        ("door", float("nan"), np.zeros((*SIZE, 3), np.uint8), "number of seconds"),
        ("door", datetime(2026, 1, 1), np.zeros((*SIZE, 3), np.uint8), "number of seconds"),
        (None, 99, np.zeros((*SIZE, 3), np.uint8), "camera"),
    ],
)
def test_a_bad_frame_is_refused_and_changes_nothing(people, frames, camera, time_s, frame, cause):
    def run(spoil):
        monitor = Monitor(people)
        for number, good in enumerate(frames[:80]):
            monitor.push("door", *good)
            if spoil and number == 50:
                with pytest.raises(InputError, match=cause):
                    monitor.push(camera, time_s, frame)
        return [each.found for each in monitor.finish()]

    assert run(spoil=True) == run(spoil=False) != []


@pytest.mark.parametrize(
    ("time_s", "mask", "track", "cause"),
    [
        (99, "mask.png", 7, "numbers or booleans"),
        (99, np.zeros(64), 7, "shape"),
        (99, np.full((64, 64), np.nan), 7, "NaN"),
        (99, np.zeros((64, 64)), [7], "number or text, not a list"),
        (1.0, np.zeros((64, 64)), 7, "has a mask for 1.0 s already"),
        (0.9, np.zeros((64, 64)), 8, "backwards"),
    ],
)
def test_a_bad_mask_is_refused_and_changes_nothing(time_s, mask, track, cause):
    monitor, items = Monitor(Gallery()), timed("door", cropped(0))
    pushed(monitor, items[:26], track=7)
    with pytest.raises(InputError, match=cause):
        monitor.push_mask("door", time_s, mask, track)
    pushed(monitor, items[26:], track=7)
    assert [len(each.walk) for each in monitor.finish()] == [len(items)]


@pytest.mark.parametrize(
    ("rigs", "cause"),
    [
        (["side", "front"], "give each rig"),
        ({"hall": "side"}, "give each rig"),
        ({"hall": ["side"]}, "two cameras or more"),
        ({"hall": ["a", "b"], "yard": ["b", "c"]}, "b is listed twice"),
    ],
)
def test_a_slip_in_the_rigs_is_named(rigs, cause):
    with pytest.raises(InputError, match=cause):
        Monitor(Gallery(), rigs)


@pytest.mark.parametrize("burst", [2, 5, 12])
def test_times_that_come_in_bursts_are_spread(people, frames, burst):
    def stamp(number):
        return UNIX_S + number // burst * burst / 25 + number % burst / 500

    monitor, passings = Monitor(people), []
    for number, (_, image) in enumerate(frames):
        passings += monitor.push("door", stamp(number), image)
    for number, mask in enumerate([*nobody(25), *crossing(1)]):
        passings += monitor.push_mask("hall", stamp(number), mask)
    passings += monitor.finish()
    assert [each.found.ranking[0].name for each in passings] == ["Ben", "Chen", "Ben"]
    for walk, _ in passings:
        (view,) = walk.views.values()
        assert np.median(np.diff(view.times_s)) == pytest.approx(1 / 25, rel=0.02)


def test_counted_frames_keep_a_rig_together_after_a_dropout():
    monitor = Monitor(rig_gallery(["side", "front"]), {"hall": ["side", "front"]}, fps=25)
    side, front = (masks(1, VIEWS[camera], take=3) for camera in ("side", "front"))
    items = timed("side", [*0 * side, *0 * side, *side])
    items += timed("front", 0 * front[:10]) + timed("front", front, start_s=6)
    pushed(monitor, sorted(items, key=lambda item: item[1]))
    assert [each.walk.cameras for each in monitor.finish()] == [("side", "front")]


def test_a_gallery_that_is_away_or_replaced_loses_no_passage(tmp_path):
    path = tmp_path / "p.gait"
    monitor = Monitor(gallery_of(2, path))
    gallery_of(3, tmp_path / "other.gait").close()
    path.unlink()
    pushed(monitor, timed("door", masks(2, take=3)))
    ((_, found),) = monitor.finish()
    assert (found.name, "p.gait" in found.reason) == (None, True)
    (tmp_path / "other.gait").rename(path)
    pushed(monitor, timed("door", masks(2, take=3)))
    assert names(monitor.finish()) == ["Chen"]


def test_a_sliver_of_a_crop_is_nobody_and_an_unused_option_is_noticed():
    monitor = Monitor(Gallery(), rotate={"Door": 90})
    assert monitor.push_mask("door", 0, np.ones((30, 2)), track=1) == []
    with pytest.warns(GaitWarning, match="options for camera Door"):
        monitor.finish()


def test_milliseconds_are_noticed():
    with pytest.warns(GaitWarning, match="40 s apart.*in seconds"):
        pushed(Monitor(Gallery()), timed("door", masks(0), fps=0.025))


def test_a_camera_that_changes_its_size_starts_afresh(people, frames):
    monitor, passings = Monitor(people), []
    for time_s, image in frames:
        larger = image.repeat(2, axis=0).repeat(2, axis=1)
        passings += monitor.push("door", time_s, larger if time_s > 5.5 else image)
    small, large = (
        walk.views["door"].boxes_px[:, 3].max() for walk, _ in passings + monitor.finish()
    )
    assert large / small == pytest.approx(2, abs=0.1)


def test_memory_stays_flat_with_new_tracks_and_one_that_never_ends(from_crops, monkeypatch):
    monkeypatch.setattr(tracks, "_MEMORY_S", 30)
    monkeypatch.setattr(tracks, "_PASSAGES_TOGETHER", 2)
    from_crops.fit()
    monitor, stack = Monitor(from_crops), cropped(1, fps=6, frames=24)
    count, held = 0, []
    tracemalloc.start()
    try:
        for number in range(6 * 150):
            for track in "stays", number // len(stack):
                count += len(
                    monitor.push_mask("door", number / 6, stack[number % len(stack)], track)
                )
            if number % (6 * 24) == 0:
                gc.collect()
                held.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert count > 40
    assert held[-1] < 1.1 * max(held[:4])


def test_the_example_enrols_and_names_from_two_captures(tmp_path, monkeypatch, capsys):
    script = str(Path(__file__).parents[1] / "examples" / "own_capture.py")
    monkeypatch.chdir(tmp_path)
    for take, name in (1, ["Ada"]), (2, ["Ada"]), (3, []):
        for camera, view in ("side.mp4", 90), ("slant.mp4", 54):
            film(tmp_path / camera, crossing(0, view, take=take))
        monkeypatch.setattr(sys, "argv", [script, "side.mp4", "slant.mp4", *name])
        runpy.run_path(script, run_name="__main__")
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == [
        "Enrolled",
        "Enrolled",
        "Ada",
    ]
