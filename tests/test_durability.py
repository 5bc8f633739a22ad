"""The gallery's file under real processes, real kills and a full disk."""

import itertools
import pickle
import sqlite3
import stat
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from walkers import gallery_of, rig_walk, walk

from gaitdyn import Gallery, GalleryError
from gaitdyn.silhouettes import blobs
from gaitdyn.silhouettes.summaries import fingerprint, sketch

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits and modes")

# Enrols people of two walks from two cameras, and prints each name once `enroll` has returned.
ENROLLER = """
import pickle, sys, warnings, gaitdyn
warnings.simplefilter("ignore")
path, walks, prefix, count, probing, cap = sys.argv[1:]
walks = pickle.loads(open(walks, "rb").read())
if int(cap):
    import resource
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(cap), int(cap)))
gallery = gaitdyn.Gallery(path)
for number in range(int(count)):
    # Without the doubts, a kill mostly lands in a write.
    gallery.enroll_all({f"{prefix}{number}": walks}, check=False)
    if int(probing):
        ranking = gallery.identify(walks[0], "gei").ranking
        assert f"{prefix}{number}" in [each.name for each in ranking]
    print(f"{prefix}{number}", flush=True)
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "people.gait"


@pytest.fixture
def enroller(path):
    walks = path.with_name("walks.pickle")
    walks.write_bytes(pickle.dumps([rig_walk(0, take=1), rig_walk(0, take=2)]))

    def start(prefix, count, probing=0, cap=0):
        command = [sys.executable, "-c", ENROLLER, path, walks, prefix, count, probing, cap]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(list(map(str, command)), text=True, **pipes)

    return start


def whole_people(path):
    with Gallery(path) as gallery:
        for name in gallery.names:
            assert [each.cameras for each in gallery.walks(name)] == [("front", "side")] * 2
        return set(gallery.names)


def test_a_kill_loses_nothing_that_returned_and_leaves_nothing_half_written(path, enroller):
    returned, journal = set(), Path(f"{path}-journal")
    for attempt, delay_s in enumerate([0, 0.002, 0.005, 0.009, 0.014, 0.02]):
        process = enroller(f"{attempt}-", 500)
        returned.add(process.stdout.readline().strip())
        while not journal.exists() and process.poll() is None:
            pass
        time.sleep(delay_s)
        process.kill()
        returned.update(process.communicate()[0].split())
        stored = whole_people(path)
        assert returned <= stored
        assert len(stored - returned) <= attempt + 1


@posix_only
def test_a_full_disk_is_a_clear_error_and_loses_nothing(path, enroller):
    out, errors = enroller("p", 500, cap=1_000_000).communicate()
    assert "GalleryError" in errors
    assert "Nothing was changed" in errors
    assert whole_people(path) == set(out.split()) != set()


def test_several_processes_create_enrol_and_identify_at_once(path, enroller):
    processes = [enroller(prefix, 3, probing=1) for prefix in "abc"]
    assert [process.communicate()[1] for process in processes] == [""] * 3
    assert whole_people(path) == set(map("".join, itertools.product("abc", "012")))


def test_a_long_lived_gallery_sees_the_changes_of_others(path):
    watcher = gallery_of(2, path)
    assert watcher.identify(walk(2)).name is None
    Gallery(path).enroll("Chen", [walk(2, take=1), walk(2, take=2)])
    assert watcher.identify(walk(2)).name == "Chen"
    Gallery(path).remove("Chen")
    assert [each.name for each in watcher.identify(walk(2)).ranking].count("Chen") == 0


def test_removing_erases_the_bytes_and_the_models(path):
    gallery, view = gallery_of(2, path), walk(5).views[""]
    gallery.enroll("Xanthippe", walk(5))
    gallery.fit("gei")
    with closing(sqlite3.connect(path)) as sql:
        query = (
            "SELECT networks FROM parts ORDER BY id DESC",
            "SELECT substr(arrays, 40000, 60000) FROM bases",
        )
        models = [sql.execute(each).fetchone()[0] for each in query]
    stored = blobs.pack_silhouettes(view)
    traces = [b"Xanthippe", fingerprint(view), sketch(view).tobytes()[100:250]]
    traces += [
        whole[at : at + 24] for whole in (stored, *models) for at in (100, 2900, 5700, 9000, -90)
    ]
    # One that straddles two of the file's pages cannot be searched for.
    traces = [trace for trace in traces if len(set(trace)) > 5 and trace in path.read_bytes()]
    assert len(traces) > 8

    gallery.remove("Xanthippe")
    assert [file.name for file in path.parent.iterdir()] == [path.name]
    assert not any(trace in path.read_bytes() for trace in traces)
    assert gallery.identify(walk(0)) == gallery_of(2).identify(walk(0))


@posix_only
def test_a_new_file_is_private(path):
    gallery_of(1, path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_pickle_or_a_trigger_in_the_file_is_never_run(path):
    class Trap:
        def __reduce__(self):
            return Path.mkdir, (path.with_name("sprung"),)

    gallery_of(1, path).fit("gei")
    np.savez(path.with_name("trap"), people=np.array([Trap()]))
    with closing(sqlite3.connect(path)) as sql, sql:
        sql.execute("UPDATE models SET arrays = ?", (path.with_name("trap.npz").read_bytes(),))
    with pytest.raises(GalleryError, match="damaged"):
        Gallery(path).identify(walk(0), "gei")
    assert not path.with_name("sprung").exists()

    with closing(sqlite3.connect(path)) as sql, sql:
        sql.execute("CREATE TRIGGER t AFTER INSERT ON people BEGIN DELETE FROM walks; END")
    with pytest.raises(GalleryError, match="tables are not those"):
        Gallery(path)


def test_a_file_with_a_lost_page_is_not_written_to(path):
    gallery_of(2, path).close()
    data = bytearray(path.read_bytes())
    data[20 * 4096 : 21 * 4096] = bytes(4096)
    path.write_bytes(data)
    with pytest.raises(GalleryError, match="damaged"):
        Gallery(path).enroll("Fay", walk(5))
    assert path.read_bytes() == data


@pytest.mark.refits
def test_the_order_of_enrolment_and_of_questions_does_not_change_the_answers():
    stepwise = Gallery()
    for person, name in (2, "Chen"), (0, "Ada"), (1, "Ben"):
        stepwise.enroll(name, [walk(person, take=1), walk(person, take=2)])
        stepwise.identify(walk(0))
    assert stepwise.identify(walk(1)) == gallery_of(3).identify(walk(1))


def test_a_gallery_of_format_1_opens_whole(path):
    path.write_bytes((Path(__file__).parent / "data" / "format-1.gait").read_bytes())
    gallery = Gallery(path)
    assert [
        (each.name, each.walks, each.frames, each.cameras) for each in gallery.enrolments()
    ] == [
        ("Ada", 2, 80, ("front", "side")),
        ("Zoë 李", 1, 40, ("side",)),
    ]
    first = gallery.walks("Ada")[0]
    assert first.offsets_s == {"front": 0.25, "side": 0.0}
    np.testing.assert_allclose(first.views["side"].times_s, np.arange(40) / 25)
    assert gallery.identify(gallery.walks("Zoë 李")[0]).name == "Zoë 李"
    assert gallery.identify(rig_walk(0)).ranking[0].name == "Ada"


@posix_only
def test_a_deleted_or_replaced_file_names_nobody(path):
    watcher = gallery_of(1, path)
    path.unlink()
    Gallery(path).enroll("Ben", walk(1))
    with pytest.raises(GalleryError, match="deleted or replaced"):
        watcher.identify(walk(0))


@pytest.mark.parametrize("pause_s", [0, 0.3], ids=["at once", "slowly"])
def test_a_gallery_that_is_copied_over_is_followed(path, pause_s):
    """Both have had the same number of changes, so SQLite's counter and ours are the same."""
    other = path.with_name("other.gait")
    with Gallery(other) as replacement:
        replacement.enroll_all({"Chen": walk(2, take=1), "Dara": walk(3, take=1)})
        replacement.fit()
    watcher = gallery_of(2, path, takes=[1])
    assert watcher.identify(walk(0)).ranking[0].name == "Ada"
    content = other.read_bytes()
    with path.open("wb", buffering=0) as file:
        file.write(content[:10_000])
        rest = threading.Timer(pause_s, file.write, [content[10_000:]])
        rest.start()
        if not pause_s:
            rest.join()
        assert {each.name for each in watcher.identify(walk(0)).ranking} == {"Chen", "Dara"}
