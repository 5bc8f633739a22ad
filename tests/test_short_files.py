"""A recorder's short files give each passage once, and unrelated clips stay apart."""

import json
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from films import crossing, gallery, overlap, record

import gaitdyn
from gaitdyn import GaitWarning, NoWalkError, Walk, read_walks
from gaitdyn.sources.runs import runs_of
from gaitdyn.sources.video import Video
from gaitdyn.synthetic import Scene

TRUTH = np.concatenate([crossing(1), crossing(1, take=3)])


@cache
def filmed(person, take=0, outfit=0, view=90):
    return list(Scene(noise=1 + take).film([crossing(person, view, take=take)], [outfit]))


def twice():
    return filmed(1) + filmed(1, take=3)


def in_files(folder, frames, cuts, kind="mp4", repeated=0):
    """Their numbers pass from 9 to 10, which an alphabetic order gets wrong."""
    folder = Path(folder)
    folder.mkdir(parents=True)
    for number, (start, end) in enumerate(pairwise([0, *cuts, len(frames)]), start=8):
        record(folder / f"{number}.{kind}", frames[max(start - repeated, 0) : end])
    return folder


def lengths_of_runs(folder):
    return [len(run.files) for run in runs_of(folder.iterdir())]


@pytest.mark.parametrize(
    ("cuts", "kind", "repeated"),
    [([50, 170], "mp4", 0), (range(23, 230, 23), "ts", 0), ([50, 115, 170], "mkv", 20)],
    ids=["in both passages", "every second", "overlapping"],
)
def test_each_passage_comes_once_on_one_clock(tmp_path, cuts, kind, repeated):
    folder = in_files(tmp_path / "door", twice(), cuts, kind, repeated)
    first, second = read_walks(folder)
    true = Walk.from_masks(crossing(1))
    assert (first.start_s, first.end_s) == pytest.approx((true.start_s, true.end_s), abs=0.2)
    assert overlap(first, crossing(1)) > 0.8
    assert len(second) > 0.85 * len(true)
    assert second.start_s > 4.6


def test_repeated_frames_do_not_hide_that_a_walk_goes_on(tmp_path):
    frames = [filmed(1)[number // 3 * 3] for number in range(100)]
    assert lengths_of_runs(in_files(tmp_path / "door", frames, [40, 65])) == [3]


def test_the_commands_and_watch_take_the_folder(run):
    in_files("door", twice(), [50, 170])
    with gallery("p.gait") as people:
        seen = [each.found.ranking[0].name for each in gaitdyn.watch(people, "door")]
    assert seen == ["Ben", "Ben"]
    done = run("identify", "p.gait", "door", "--json", "--annotate", "named.mp4")
    assert [each["ranking"][0]["name"] for each in json.loads(done.stdout)] == ["Ben", "Ben"]
    assert Video(Path("named.mp4")).length == len(TRUTH)
    assert "overwrite" in run("identify", "p.gait", "door", "--annotate", "door/9.mp4").stderr
    assert run("enroll", "q.gait", "Ben", "door").stdout.startswith("Enrolled Ben: 2 walks")


@pytest.mark.parametrize("place", ["tree/Ben", "tree/Ben/monday"])
def test_a_persons_folder_may_hold_them(run, place):
    in_files(place, twice(), [50, 115, 170])
    assert run("enroll", "p.gait", "--from", "tree").stdout.startswith("Enrolled Ben: 2 walks")


@pytest.mark.parametrize(
    "other",
    [{"person": 3}, {"person": 1, "outfit": 3}, {"person": 1, "view": 270}],
    ids=["another figure", "other clothes", "the other way"],
)
def test_someone_else_on_the_same_spot_is_not_joined(run, other):
    before = filmed(1)[:55]
    start = np.argmin([np.abs(each.astype(int) - before[-1]).sum() for each in filmed(**other)]) + 1
    folder = in_files("clips", before + filmed(**other)[start:], [55])
    assert lengths_of_runs(folder) == [1, 1]
    first, second = read_walks(folder)
    assert first.end_s < 55 / 25 <= second.start_s


def test_unrelated_clips_keep_their_own_names_and_times(run):
    gallery("p.gait").close()
    in_files("clips", filmed(1) + filmed(3), [115])
    answers = json.loads(run("identify", "p.gait", "clips", "--json").stdout)
    assert [Path(each["source"]).name for each in answers] == ["8.mp4", "9.mp4"]
    assert max(each["end_s"] for each in answers) < 4.6


def test_a_bad_file_among_them_is_named_and_the_others_are_read(tmp_path):
    folder = in_files(tmp_path / "door", filmed(1), [5, 50])
    (folder / "7.mp4").touch()
    with pytest.warns(GaitWarning, match=r"7\.mp4: the file is empty"):
        assert len(read_walks(folder)) == 1
    with pytest.raises(NoWalkError, match=r"idle: 8\.mp4: no walk"):
        read_walks(in_files(tmp_path / "idle", filmed(1)[:8], [4]))
