import json
import re
from pathlib import Path

import cv2
import numpy as np
import pytest
from films import crossing, film, gallery, nobody

from gaitdyn import Gallery, read_walks
from gaitdyn.synthetic import Scene, write_video


def one_after_another(path, *people, outfits=(0, 0)):
    takes = (Scene().film([crossing(p, take=n)], [outfits[n]]) for n, p in enumerate(people))
    write_video(path, (frame for take in takes for frame in take))


def test_identify_answers_for_each_passage(run):
    gallery("p.gait").close()
    one_after_another("a.mp4", 3, 1)
    answers = json.loads(run("identify", "p.gait", "a.mp4", "--json").stdout)
    assert [each["ranking"][0]["name"] for each in answers] == ["Dara", "Ben"]
    assert answers[0]["end_s"] < 4.6 < answers[1]["start_s"]


def test_one_persons_passages_are_enrolled_together(run):
    Path("tree/Ben").mkdir(parents=True)
    one_after_another("tree/Ben/monday.mp4", 1, 1)
    assert run("enroll", "p.gait", "--from", "tree").stdout.startswith("Enrolled Ben: 2 walks")


@pytest.mark.parametrize("sign", ["in view together", "the clothes", "the figures"])
def test_several_people_are_enrolled_only_when_told_which(run, sign):
    source = "a.npy" if sign == "the figures" else "a.mp4"
    if sign == "the figures":
        np.save(source, np.concatenate([crossing(0), crossing(3)]))
    elif sign == "the clothes":
        one_after_another(source, 0, 0, outfits=(0, 3))
    else:
        film(source, crossing(0), crossing(3, 270))
    refused = run("enroll", "p.gait", "Eve", source)
    assert refused.exit_code == 2
    assert sign in refused.stderr
    assert "--passage" in refused.stderr
    assert not Path("p.gait").exists()

    assert run("enroll", "p.gait", "Eve", source, "--passage", 2).exit_code == 0
    with Gallery("p.gait") as people:
        assert [len(walk) for walk in people.walks("Eve")] == [len(read_walks(source)[1])]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--passage", "2"], "it has 1 passage"),
        (["--passage", "some"], "a number, or all"),
        (["--offset", "soon"], "CAMERA=SECONDS"),
        (["--offset", "b=1"], "offset for camera b"),
        (["--empty-scene", "b=x.png"], "empty scene for camera b"),
    ],
)
def test_wrong_options_are_explained(run, words, message):
    np.save("a.npy", crossing(0))
    assert message in run("enroll", "p.gait", "Eve", "a.npy", *words).stderr


def test_inspect_draws_a_rig_as_a_picture_and_as_a_video(run):
    film("$a$.mp4", crossing(0)[30:80])
    np.save("b.npy", crossing(0, 0)[35:80])
    rig = "$x^$=$a$.mp4", "_b=b.npy"
    assert run("inspect", *rig).stdout.startswith("1. ")
    assert cv2.imread("gaitdyn-inspect.png").std() > 20
    assert run("inspect", *rig, "-o", "stages.mp4").exit_code == 0
    assert cv2.VideoCapture("stages.mp4").get(cv2.CAP_PROP_FRAME_COUNT) >= 50


def test_inspect_numbers_passages_as_enroll_does_and_counts_each_frame_once(run):
    long, short = crossing(0, size=(120, 300)), crossing(3, 270, size=(120, 300), start_s=-1.2)
    short[:12] = short[60:] = 0
    np.save("a.npy", np.concatenate([np.hstack([long, short]), nobody(90, (240, 300))]))
    done = run("inspect", "a.npy")
    listed = run("enroll", "p.gait", "Eve", "a.npy").stderr.splitlines()[1:3]
    assert done.stdout.splitlines() == [line.strip() for line in listed]
    total, *counts = map(int, re.findall(r"\d+", done.stderr.splitlines()[0]))
    assert total == sum(counts) == len(long) + 90


def test_inspect_draws_what_it_saw_even_without_a_walk(run):
    before = Path(film("a.mp4", nobody(20))).read_bytes()
    failed = run("inspect", "a.mp4")
    assert (failed.exit_code, "mask stage" in failed.stderr) == (2, True)
    assert cv2.imread("gaitdyn-inspect.png").std() > 20
    assert "overwrite" in run("inspect", "a.mp4", "-o", "a.mp4").stderr
    assert Path("a.mp4").read_bytes() == before


def test_real_videos_give_their_four_passages(real_data):
    for scenario in "d1", "d4":
        walks = read_walks(real_data / "kth" / f"person01_walking_{scenario}_uncomp.avi")
        assert len(walks) == 4
