import json
import os
import re
from pathlib import Path

import cv2
import numpy as np
import pytest
from films import SIZE, crossing, film, gallery, nobody
from panels import image_in, legend_of, likeness, saved_part, titled

from gaitdyn import Gallery, read_walks
from gaitdyn.sources.video import Video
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


def test_inspect_draws_a_rig_as_a_picture_and_as_a_video(run, drawn):
    film("$a$.mp4", crossing(0)[30:80])
    np.save("b.npy", crossing(0, 0)[35:80])
    rig = "$x^$=$a$.mp4", "_b=b.npy"
    assert run("inspect", *rig).stdout.startswith("1. ")
    (picture,) = drawn
    assert [len(titled(picture, f"Camera {name}: frames")) for name in ("$x^$", "_b")] == [1, 1]
    totals = [axes.get_title("left").split()[-2] for axes in titled(picture, "What became")]
    assert totals == ["50", "45"]
    filmed, given = titled(picture, "Masks")
    for strip in filmed, given:
        assert likeness("gaitdyn-inspect.png", strip) > 0.9
    side, front = titled(picture, "Energy images")
    for strip in side, front:
        assert likeness("gaitdyn-inspect.png", strip) < -0.9
    # From the side, the feet are furthest apart in the first of the five states.
    feet = image_in(side)[56:].reshape(8, 5, 64).max(axis=0) > 0.3
    assert np.argmax([np.ptp(np.flatnonzero(state)) for state in feet]) == 0
    labels = [label.split() for label in legend_of(*titled(picture, "Alignment"))]
    assert [label[0] for label in labels] == ["$x^$", "_b"]
    assert float(labels[1][1]) == pytest.approx(5 / 25, abs=0.04)
    assert run("inspect", *rig, "-o", "stages.mp4").exit_code == 0
    assert cv2.VideoCapture("stages.mp4").get(cv2.CAP_PROP_FRAME_COUNT) >= 50


def test_inspect_numbers_passages_as_enroll_does_and_counts_each_frame_once(run):
    long, short = crossing(0, size=(120, 300)), crossing(3, 270, size=(120, 300), start_s=-1.2)
    short = short * (np.abs(np.arange(len(short)) - 36) < 24)[:, None, None]
    np.save("a.npy", np.concatenate([np.hstack([long, short]), nobody(90, (240, 300))]))
    done = run("inspect", "a.npy")
    listed = run("enroll", "p.gait", "Eve", "a.npy").stderr.splitlines()[1:3]
    assert done.stdout.splitlines()[:2] == [line.strip() for line in listed]
    total, *counts = map(int, re.findall(r"\d+", done.stderr.splitlines()[0]))
    assert total == sum(counts) == len(long) + 90
    record = json.loads(run("inspect", "a.npy", "--json").stdout)
    assert list(record["cameras"][0]["frames"].values()) == counts
    for each, line in zip(record["passages"], listed, strict=True):
        assert line.strip().startswith(f"{each['passage']}. {each['start_s']:.1f}-")


def test_inspect_draws_what_it_saw_even_without_a_walk(run, drawn):
    before = Path(film("a.mp4", nobody(20))).read_bytes()
    failed = run("inspect", "a.mp4")
    assert (failed.exit_code, "mask stage" in failed.stderr) == (2, True)
    (picture,) = drawn
    (frames,) = titled(picture, "Frames at")
    scene = Scene().empty(SIZE)
    assert saved_part("gaitdyn-inspect.png", frames).mean() == pytest.approx(scene.mean(), abs=10)
    assert np.median(saved_part("gaitdyn-inspect.png", *titled(picture, "Masks"))) == 0
    (verdicts,) = titled(picture, "What became of the 20 frames")
    assert "blank (20)" in [label.get_text() for label in verdicts.get_yticklabels()]
    assert not titled(picture, "Energy images")
    assert "overwrite" in run("inspect", "a.mp4", "-o", "a.mp4").stderr
    assert Path("a.mp4").read_bytes() == before


def test_real_videos_give_their_four_passages(real_data):
    for scenario in "d1", "d4":
        walks = read_walks(real_data / "kth" / f"person01_walking_{scenario}_uncomp.avi")
        assert len(walks) == 4


def test_inspect_ends_with_what_to_change(run):
    np.save("good.npy", crossing(0, size=(180, 300)))
    np.save("poor.npy", crossing(0, 0, size=(60, 60), fps=8, seconds=1.2))
    good = run("inspect", "good.npy").stdout
    assert ("Placement: good" in good, "from the side" in good) == (True, True)
    poor = run("inspect", "poor.npy", "--fps", 8).stdout
    assert all(word in poor for word in ("Placement: poor", "Move nearer", "8 a second", "longer"))


def test_a_folder_of_clips_is_answered_as_far_as_it_can_be(run):
    gallery("p.gait").close()
    Path("clips/monday").mkdir(parents=True)
    film("clips/monday/1.mp4", crossing(3))
    for n in range(4):
        cv2.imwrite(f"clips/{n}.jpg", nobody(1)[0])
    film("clips/2.mp4", nobody(20))
    film("clips/3.mp4", crossing(1))
    done = run("identify", "p.gait", "clips", "--json")
    assert [each["ranking"][0]["name"] for each in json.loads(done.stdout)] == ["Ben", "Dara"]
    assert (done.exit_code, "2.mp4: no walk" in done.stderr) == (0, True)
    Path("clips/0.mp4").touch()
    again = run("identify", "p.gait", "clips", "--json")
    assert (again.exit_code, again.stdout) == (2, done.stdout)
    assert "0.mp4: the file is empty" in again.stderr


def test_annotation_boxes_the_walker_in_a_private_file(run):
    gallery("p.gait").close()
    truth = crossing(1)
    np.save("a.npy", truth)
    assert (
        "overwrite" in run("identify", "p.gait", film("a.mp4", truth), "--annotate", "a.mp4").stderr
    )
    run("identify", "p.gait", "a.npy", "--annotate", "out.mp4")
    frames = [frame.image for frame in Video(Path("out.mp4")).frames()]
    is_green = frames[50][..., 1] > frames[50][..., 2].astype(int) + 60
    left, top, _, height = cv2.boundingRect(is_green.view(np.uint8))
    x, y, _, true_height = cv2.boundingRect(truth[50])
    assert (len(frames), np.ptp(frames[0], axis=2).max() < 40) == (len(truth), True)
    assert (left, top + height) == pytest.approx((x, y + true_height), abs=2)
    run("inspect", "a.npy")
    if os.name == "posix":
        assert {Path(n).stat().st_mode & 0o777 for n in ("out.mp4", "gaitdyn-inspect.png")} == {
            0o600
        }
