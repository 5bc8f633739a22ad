import json
import re
from pathlib import Path

import numpy as np
import pytest
from panels import image_in, legend_of, likeness, titled
from walkers import NAMES, gallery_of, masks, save_frames


def test_the_demo_names_everyone_and_its_recordings_feed_the_other_commands(run, drawn):
    shown = run("demo", "--recordings", "walks")
    assert shown.stdout.splitlines()[-1] == "5 of 5 right"
    (picture,) = drawn
    side, front = titled(picture, "Camera")
    for strip in side, front, *titled(picture, "Synthesized"):
        assert likeness("gaitdyn-demo.png", strip) < -0.9
    # Sixteen moments, of 48 columns each. Only from the side do the feet swing far apart.
    feet = [image_in(strip)[56:].reshape(8, 16, 48).max(axis=0) > 127 for strip in (side, front)]
    spans = [max(np.ptp(np.flatnonzero(moment)) for moment in own) for own in feet]
    assert spans[0] > 1.5 * spans[1]
    offset_s = float(re.search(r"[-+][\d.]+", front.get_title("left"))[0])
    assert offset_s == pytest.approx(0.2, abs=0.04)
    (errors,) = titled(picture, "Each estimator's error")
    assert legend_of(errors)[0].startswith("Ada: ")
    assert np.argmin([line.get_ydata().mean() for line in errors.lines]) == 0

    assert run("enroll", "p.gait", "--from", "walks/known").exit_code == 0
    answer = run("identify", "p.gait", "side=walks/new/Dara/side", "front=walks/new/Dara/front")
    assert answer.stdout.startswith("Dara ")
    assert "cameras: side, front" in answer.stdout


def test_enrol_list_identify_remove(run):
    for person in range(3):
        folder = save_frames(Path(f"take={person}"), masks(person, take=1))
        added = run("enroll", "p.gait", NAMES[person], folder, "--json")
        assert json.loads(added.stdout) == [{"name": NAMES[person], "walks": 1, "frames": 75}]
    np.save("probe.npy", masks(1))

    (found,) = json.loads(run("identify", "p.gait", "probe.npy", "--top", 2, "--json").stdout)
    assert found["name"] == found["ranking"][0]["name"] == "Ben"
    assert len(found["ranking"]) == 2
    by_widths = run("identify", "p.gait", "probe.npy", "--method", "width-dynamics", "--json")
    assert json.loads(by_widths.stdout)[0]["method"] == "width-dynamics"

    erased = "  erased 1 walk, with every model fitted on them\n"
    assert run("remove", "p.gait", "Ben").stdout == f"Removed Ben\n{erased}"
    assert [row["name"] for row in json.loads(run("list", "p.gait", "--json").stdout)] == [
        "Ada",
        "Chen",
    ]
    assert run("list", "p.gait").stdout.split()[:3] == ["Ada", "1", "walk"]


def test_a_tree_may_mix_folders_and_stacks(run):
    save_frames(Path("tree/Ada/monday"), masks(0))
    np.save("tree/Ada/tuesday.npy", masks(0, take=1))
    save_frames(Path("tree/Ben"), masks(1))
    Path("tree/Ada/Thumbs.db").touch()
    Path("tree/.git").mkdir()
    added = json.loads(run("enroll", "p.gait", "--from", "tree", "--json").stdout)
    assert [(row["name"], row["walks"]) for row in added] == [("Ada", 2), ("Ben", 1)]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["enroll", "p.gait", "Eve", "missing"], "missing: no such file"),
        (["enroll", "p.gait", "Eve", "empty"], "empty: it holds no numbered images"),
        (["enroll", "p.gait", "Eve", "good.npy", "short.npy"], "short.npy: the walk is too short"),
        (["enroll", "p.gait", "Eve", "a=good.npy", "b=short.npy"], "camera b: short.npy"),
        (["enroll", "p.gait", "Eve", "text.npy"], "text.npy: it is damaged"),
        (["enroll", "p.gait", "Eve", "a=good.npy", "good.npy"], "CAMERA=PATH"),
        (["enroll", "p.gait", "Eve", "a=good.npy", "a=good.npy"], "named twice"),
        (["enroll", "p.gait", "Eve", "good.npy", "--fps", "0"], "frame rate"),
        (["enroll", "p.gait", " ", "good.npy"], "name"),
        (["enroll", "p.gait", "--from", "missing"], "missing: "),
        (["enroll", "p.gait", "Eve"], "NAME and SOURCE"),
        (["enroll", "new.gait", "Eve", "missing"], "missing: no such file"),
        (["enroll", "nowhere/p.gait", "Eve", "good.npy"], "nowhere/p.gait: No such file"),
        (["enroll", "text.npy", "Eve", "good.npy"], "text.npy is not a gaitdyn gallery"),
        (["identify", "typo.gait", "good.npy"], "typo.gait: no such gallery"),
        (["identify", "p.gait", "short.npy"], "short.npy: the walk is too short"),
        (["list", "empty"], "empty is a folder"),
        (["remove", "p.gait", "Eve"], "nobody called 'Eve'"),
    ],
)
def test_bad_input_is_explained_and_changes_nothing(run, words, message):
    gallery_of(1, "p.gait").close()
    Path("empty").mkdir()
    Path("text.npy").write_text("some words")
    np.save("good.npy", masks(4))
    np.save("short.npy", masks(4)[:5])
    before = {path: path.is_file() and path.read_bytes() for path in Path().iterdir()}

    failed = run(*words)
    assert (failed.exit_code, failed.stdout) == (2, "")
    assert message in failed.stderr
    assert {path: path.is_file() and path.read_bytes() for path in Path().iterdir()} == before


def test_a_files_own_name_is_not_taken_for_a_cameras(run):
    for take, day in enumerate(["mon", "tue"]):
        Path("tree/Ada", day).mkdir(parents=True)
        np.save(f"tree/Ada/{day}/VID_{take}.npy", masks(0, take=take))
    run("enroll", "p.gait", "--from", "tree", "--jobs", 1)
    assert json.loads(run("list", "p.gait", "--json").stdout)[0]["cameras"] == [""]

    for take, day in enumerate(["mon", "tue"], start=2):
        np.save(f"tree/Ada/{day}/VID_{take}.npy", masks(0, take=take))
    assert "cameras or walks?" in run("enroll", "p.gait", "--from", "tree").stderr


@pytest.mark.parametrize(("second", "status"), [(0, 0), (1, 2), (2, 2)])
def test_two_people_in_turn_in_masks_seen_head_on_are_not_one(run, second, status):
    pause = np.zeros((90, *masks(0).shape[1:]), np.uint8)
    np.save("two.npy", np.concatenate([masks(0, 0), pause, masks(second, 0, take=1)]))
    assert run("enroll", "p.gait", "Ada", "two.npy").exit_code == status
