"""A gallery that is corrected equals one that was right from the start."""

import json
import lzma
import shlex
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from signal import SIGINT

import numpy as np
import pytest
from walkers import NAMES, gallery_of, masks, rig_walk, silhouettes, walk

from gaitdyn import CameraError, GaitWarning, Gallery, GalleryError, InputError, Walk
from gaitdyn.silhouettes.summaries import fingerprint

DATA = Path(__file__).parent / "data"


def ids(gallery):
    return {name: [each.id for each in gallery.walks(name)] for name in gallery.names}


def misfiled(path=None, people=3):
    """Ada has a walk of Ben's, as her third."""
    gallery = gallery_of(people, path, takes=(1, 2, 3))
    with pytest.warns(GaitWarning, match=r"clearly matches Ben.*remove --walk"):
        gallery.enroll("Ada", walk(1, take=4))
    return gallery, gallery.walks("Ada")[-1].id


def test_a_walk_is_erased_alone_and_its_id_is_not_used_again(tmp_path):
    gallery, wrong = misfiled(tmp_path / "p.gait")
    gallery.fit()
    assert fingerprint(silhouettes(1, take=4)) in gallery.path.read_bytes()
    gallery.remove_walk(wrong)
    assert fingerprint(silhouettes(1, take=4)) not in gallery.path.read_bytes()
    assert gallery.identify(walk(1)) == gallery_of(3, takes=(1, 2, 3)).identify(walk(1))
    gallery.remove("Chen")
    Gallery(gallery.path).enroll("Dara", walk(3))
    assert ids(gallery)["Dara"] == [wrong + 1]
    with pytest.raises(GalleryError, match=f"no walk {wrong}"):
        gallery.remove_walk(wrong)


def test_a_template_of_as_many_other_walks_is_not_used_again(tmp_path):
    gallery = Gallery(tmp_path / "p.gait")
    gallery.enroll_all({f"p{n}": walk(n, frames=30) for n in range(34)}, check=False)
    gallery.fit()
    gallery.enroll_all({"late": [walk(40, take=1), walk(41, take=1)]}, check=False)
    gallery.fit()
    gallery.remove_walk(ids(gallery)["late"][1])
    gallery.enroll("late", walk(40, take=2))
    assert gallery.identify(walk(40)).name == "late"
    assert gallery.identify(walk(41)).ranking[0].score < 0.3


def test_a_moved_walk_keeps_its_id():
    gallery, wrong = misfiled()
    gallery.identify(walk(0))
    gallery.move_walk(wrong, "Ben")
    right = gallery_of(3, takes=(1, 2, 3))
    right.enroll("Ben", walk(1, take=4))
    assert (ids(gallery), gallery.identify(walk(1))) == (ids(right), right.identify(walk(1)))


def test_a_person_goes_with_their_last_walk():
    gallery = gallery_of(3, takes=(1,))
    gallery.move_walk(1, "Adele")
    gallery.remove_walk(2)
    assert ids(gallery) == {"Adele": [1], "Chen": [3]}


def test_renaming_and_merging():
    gallery = gallery_of(3)
    gallery.identify(walk(0))
    gallery.rename("Ada", "ADA")
    assert gallery.identify(walk(0)).name == "ADA"
    gallery.enroll_all({"Benjamin": walk(1, take=3)}, check=False)
    gallery.rename("Ben", "Benjamin")
    assert ids(gallery) == {"ADA": [1, 2], "Benjamin": [3, 4, 7], "Chen": [5, 6]}
    assert gallery.identify(walk(1)).name == "Benjamin"
    with pytest.raises(GalleryError, match="nobody called 'Ben'"):
        gallery.rename("Ben", "Bob")


def test_the_unnamed_camera_gets_a_name_and_so_a_neighbour():
    gallery = gallery_of(2)
    before = gallery.identify(walk(1))
    gallery.rename_camera("", "side")
    assert gallery.identify(walk(1)).ranking == before.ranking
    gallery.enroll("Ada", rig_walk(0, take=3))
    with pytest.raises(CameraError, match="saw one walk together"):
        gallery.rename_camera("front", "side")
    assert gallery.cameras == ["front", "side"]


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("ada", "letter case"),
        ("A\u200bda", "do not show"),
        ("\u200b\u2060", "invisible"),
        ("\u3164", "invisible"),
        ("Unknown", "answer for a stranger"),
    ],
)
def test_names_that_mislead_are_refused_everywhere(name, reason):
    gallery = gallery_of(2)
    for change in (
        lambda: gallery.enroll(name, walk(3)),
        lambda: gallery.move_walk(3, name),
        lambda: gallery.rename("Ben", name),
    ):
        with pytest.raises(InputError, match=reason):
            change()
    assert ids(gallery) == {"Ada": [1, 2], "Ben": [3, 4]}


def test_such_names_keep_working_once_stored(tmp_path):
    gallery = gallery_of(3, tmp_path / "p.gait")
    with closing(sqlite3.connect(gallery.path)) as sql, sql:
        sql.executemany("UPDATE people SET name = ? WHERE id = ?", [("ada", 2), ("unknown", 3)])
        sql.execute("ANALYZE")
    gallery = Gallery(gallery.path)
    gallery.enroll_all({"ada": walk(1, take=3), "unknown": walk(2, take=3)})
    assert [gallery.identify(walk(n)).name for n in range(3)] == ["Ada", "ada", "unknown"]


@pytest.mark.parametrize("name", ["format-1.gait", "format-2.gait.xz", "format-3.gait.xz"])
def test_earlier_formats_have_ids_and_move_to_todays_whole(tmp_path, name):
    stored, path = (DATA / name).read_bytes(), tmp_path / "p.gait"
    path.write_bytes(lzma.decompress(stored) if name.endswith("xz") else stored)
    gallery = Gallery(path)
    old, first = ids(gallery), gallery.walks("Ada")[0]
    before = repr(gallery.background), gallery.calibration
    assert (first.date, first.source, gallery.segmenter) == (None, "", "scene")
    newest = max(max(own) for own in old.values())
    if len(gallery) > 1:
        gallery.remove_walk(newest)
    gallery.enroll("Zed", Walk({gallery.cameras[-1]: silhouettes(7)}, segmenter="person"))
    again = Gallery(path)
    assert (ids(again)["Ada"], ids(again)["Zed"]) == (old["Ada"], [newest + 1])
    assert (repr(again.background), again.calibration) == before
    assert [again.walks(each)[0].segmenter for each in ("Ada", "Zed")] == [None, "person"]
    assert again.identify(first).ranking[0].name == "Ada"


def test_a_gallery_of_format_4_opens_whole(tmp_path):
    path = tmp_path / "p.gait"
    path.write_bytes(lzma.decompress((DATA / "format-4.gait.xz").read_bytes()))
    gallery = Gallery(path)
    (ada,) = gallery.walks("Ada")
    assert (ada.id, ada.source, ada.segmenter, len(ada)) == (1, "ada.mp4", "person", 20)
    assert ada.date.year > 2025
    gallery.enroll("Chen", walk(2))
    assert (ids(gallery)["Chen"], gallery.segmenter) == ([4], "person")


def test_a_backup_is_one_state_of_a_gallery_in_use(tmp_path):
    gallery, copy = gallery_of(2, tmp_path / "p.gait"), tmp_path / "copy.gait"
    with closing(sqlite3.connect(gallery.path)) as writer:
        writer.execute("UPDATE people SET name = name || '?'")
        gallery.backup(copy)
    assert Gallery(copy).identify(walk(1)) == gallery.identify(walk(1))
    assert sys.platform == "win32" or copy.stat().st_mode & 0o777 == 0o600
    for target, overwrite in (copy, False), (gallery.path, True):
        with pytest.raises(InputError):
            gallery.backup(target, overwrite=overwrite)


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_ends_the_wait_for_a_lock(tmp_path):
    gallery = gallery_of(1, tmp_path / "p.gait")
    code = "import gaitdyn, signal, sys; signal.signal(2, signal.default_int_handler); "
    code += "print(flush=True); gaitdyn.Gallery(sys.argv[1])"
    words, pipes = (
        [sys.executable, "-c", code, gallery.path],
        dict.fromkeys(["stdout", "stderr"], -1),
    )
    with closing(sqlite3.connect(gallery.path)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        with subprocess.Popen(words, **pipes) as waiter:
            waiter.stdout.readline()
            time.sleep(0.5)
            waiter.send_signal(SIGINT)
            assert b"KeyboardInterrupt" in waiter.communicate(timeout=30)[1]


def test_the_commands_list_mend_and_back_up(run):
    for person, take in (0, 1), (0, 2), (1, 1):
        np.save(f"{person}-{take}.npy", masks(person, take=take))
        run("enroll", "p.gait", NAMES[person], f"{person}-{take}.npy")
    first, _ = json.loads(run("list", "p.gait", "Ada", "--json").stdout)
    assert (first["id"], first["source"], first["quality"] > 0.9) == (1, "0-1.npy", True)
    assert datetime.now(UTC) - datetime.fromisoformat(first["date"]) < timedelta(hours=1)
    assert first["picture"].startswith("data:image/png")
    assert "Walk 2  quality " in run("list", "p.gait", "Ada").stdout
    assert run("remove", "p.gait", "Ben", "--walk", 1).exit_code == 2
    for words in (
        "backup p.gait old.gait",
        "move p.gait 2 Adele",
        "rename p.gait Ada Adele",
        "rename p.gait '' door --camera",
        "remove p.gait --walk 1",
    ):
        assert run(*shlex.split(words)).exit_code == 0
    assert (ids(Gallery("p.gait")), Gallery("p.gait").cameras) == (
        {"Adele": [2], "Ben": [3]},
        ["door"],
    )
    assert ids(Gallery("old.gait")) == {"Ada": [1, 2], "Ben": [3]}


def test_check_finds_a_wrong_walk_and_its_command_mends_it(run):
    gallery, wrong = misfiled("p.gait", 5)
    gallery.enroll("Zed", walk(9, frames=20))
    before = Path("p.gait").read_bytes()
    found = gallery.check()
    assert [(each.id, each.belongs_to) for each in found.walks if each.wrong] == [(wrong, "Ben")]
    assert [(each.name, each.poor) for each in found.walks if each.poor] == [("Zed", "few steps")]
    assert [each.name for each in found.people if each.needs_more_walks] == ["Zed"]
    assert (found.pairs, Path("p.gait").read_bytes() == before) == ([], True)
    (line,) = (each for each in run("check", "p.gait").stdout.splitlines() if "gaitdyn " in each)
    run(*shlex.split(line)[1:])
    assert ids(gallery)["Ben"][-1] == wrong


def test_check_finds_one_person_under_two_names():
    gallery = gallery_of(4, takes=(1, 2, 3))
    gallery.enroll_all({"Benjamin": [walk(1, take=take) for take in (4, 5, 6)]}, check=False)
    found = gallery.check()
    assert [(each.names, each.are_one) for each in found.pairs] == [(("Ben", "Benjamin"), True)]
    assert not any(each.wrong for each in found.walks)


def test_a_gallery_of_one_walk_can_be_checked():
    assert gallery_of(1, takes=(1,)).check().people[0].needs_more_walks


@pytest.fixture
def files(run):
    for person, outfit in (0, {}), (1, {}), (2, {}), (0, {"coat": True}):
        Path(folder := f"tree/site/{NAMES[person]}").mkdir(parents=True, exist_ok=True)
        np.save(f"{folder}/{'coat' if outfit else 'plain'}.npy", masks(person, take=5, **outfit))
    return [f"tree/site/{name}/plain.npy" for name in NAMES[:3]]


def test_several_people_get_one_name_only_by_force(run, files):
    for words in ["Eve", *files[:2]], ["--from", "tree", "--jobs", 1]:
        refused = run("enroll", "p.gait", *words)
        assert (refused.exit_code, "several people" in refused.stderr) == (2, True)
        assert not Path("p.gait").exists()
    forced = run("enroll", "p.gait", "Eve", *files[:2], "--force")
    assert (forced.stdout[:21], "Warning" in forced.stderr) == ("Enrolled Eve: 2 walks", True)


def test_someone_elses_walk_is_refused_but_a_coat_is_not(run, files):
    gallery_of(3, "p.gait").close()
    for name in "Ada", "Eve":
        refused = run("enroll", "p.gait", name, files[1])
        assert (refused.exit_code, "clearly matches Ben" in refused.stderr) == (2, True)
    done = run("enroll", "p.gait", "Ada", files[0], "tree/site/Ada/coat.npy")
    assert (done.exit_code, done.stderr) == (0, "")


def test_no_file_of_a_tree_is_left_out_in_silence(run, files):
    Path("tree/site/loose.mp4").touch()
    Path("tree/site/Ben/monday.xyz").touch()
    done = run("enroll", "p.gait", "--from", "tree/site", "--jobs", 1)
    assert [done.stderr.count(name) for name in ("loose.mp4", "monday.xyz")] == [1, 1]
    assert len(Gallery("p.gait")) == 3
