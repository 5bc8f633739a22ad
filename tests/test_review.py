"""Kept passages, their grouping, and the page, which a real browser opens."""

import json
import os
import re
import time
from pathlib import Path

import numpy as np
import pytest
from films import crossing, film
from sites import NASTY, browser_of, each, needs_browser, wait_until
from walkers import gallery_of, masks, rig_walk, silhouettes, walk

import gaitdyn
from gaitdyn import Gallery, Keeper, Walk, group_walks
from gaitdyn.matching import grouping
from gaitdyn.review import rendering
from gaitdyn.site.answering import passings
from gaitdyn.sources.passage_files import read_facts


def kept_names(folder="kept"):
    return sorted(read_facts(path).name or "" for path in Path(folder).glob("*.passage"))


@pytest.fixture
def week(run):
    """Ada and Ben, whose name is markup, pass once; two strangers pass three times and twice."""
    with gallery_of(4, "my $site.gait") as gallery:
        gallery.rename("Ben", NASTY)
    Path("clips").mkdir()
    for n, person in enumerate([0, 1, 20, 23, 20, 23, 20]):
        np.save(f"clips/{n} <b>.npy", masks(person, take=3 + n))
    assert run("identify", "my $site.gait", "clips", "--keep", "kept; x").exit_code == 0
    assert run("review", "kept; x").stdout.endswith("7 passages, 2 members, 2 unknown groups\n")
    return Path("kept; x")


@pytest.mark.parametrize("people", [1, 2, 7])
def test_walks_are_grouped_by_person(people):
    owners = [person for _ in range(4) for person in range(people)]
    assert group_walks([walk(p, take=n) for n, p in enumerate(owners)]) == owners


def test_walks_are_joined_only_by_a_camera_that_they_share():
    others = [rig_walk(person, take=take) for person in (1, 2) for take in (1, 2)]
    side, front = Walk({"side": silhouettes(0)}), Walk({"yard": silhouettes(0, take=2)})
    assert group_walks([rig_walk(0, take=1), side, front, *others]) == [0, 0, 1, 2, 2, 3, 3]
    assert (group_walks([]), group_walks([side])) == ([], [0])


def test_many_walks_are_not_all_compared(monkeypatch):
    sizes, compare = [], grouping._Camera.similarities
    monkeypatch.setattr(grouping, "_BLOCK", 24)
    monkeypatch.setattr(grouping, "_WALKS_LEARNED", 30)
    monkeypatch.setattr(
        grouping._Camera,
        "similarities",
        lambda *given: sizes.append(len(given[1])) or compare(*given),
    )
    owners = [person for _ in range(10) for person in range(8)]
    assert group_walks(walk(p, take=n, frames=50) for n, p in enumerate(owners)) == owners
    assert max(sizes) < len(owners) / 2


def test_nothing_is_kept_unless_asked_and_then_in_private(run):
    gallery_of(2, "p.gait").close()
    film("a.mp4", crossing(1))
    before = set(Path().rglob("*"))
    run("watch", "p.gait", "a.mp4")
    assert set(Path().rglob("*")) == before
    path = json.loads(run("watch", "p.gait", "a.mp4", "--keep", "kept", "--json").stdout)["kept"]
    (kept,), (seen,) = gaitdyn.read_walks(path), gaitdyn.read_walks("a.mp4")
    np.testing.assert_array_equal(kept.views[""].frames, seen.views[""].frames)
    assert (kept.snapshots[""][:2], seen.snapshots) == (b"\xff\xd8", {})
    run("review", "kept")
    modes = [path.stat().st_mode & 0o777 for path in (Path("kept"), *Path("kept").iterdir())]
    assert os.name != "posix" or modes == [0o700, 0o600, 0o600]


def test_passages_expire_after_a_week_unless_told_otherwise(run, monkeypatch):
    gallery_of(2, "p.gait").close()
    for person, days in (0, []), (1, ["--keep-days", 30]):
        np.save("a.npy", masks(person))
        run("identify", "p.gait", "a.npy", "--keep", "kept", *days)
    Path("kept/notes.txt").touch()
    now_s = time.time()
    for day, left in (6.9, ["Ada", "Ben"]), (7.1, ["Ben"]), (30.1, []):
        monkeypatch.setattr(time, "time", lambda day=day: now_s + day * 86_400)
        assert (run("review", "kept").exit_code, kept_names()) == (0, left)
    assert Path("kept/notes.txt").exists()


def test_passages_expire_while_nobody_passes(tmp_path):
    gallery = gallery_of(1)
    with Keeper(gallery, tmp_path, days=1e-6) as keeper:
        path, deadline_s = keeper.keep(walk(0), gallery.identify(walk(0))), time.time() + 30
        while path.exists() and time.time() < deadline_s:
            time.sleep(0.1)
    assert not path.exists()


def test_the_page_shows_what_is_done_and_a_person_takes_their_passages_along(run, week):
    first, second, _ = json.loads(run("review", week, "--json").stdout)["people"][2]["passages"]
    assert run("enroll", "my $site.gait", "Zed", first, second).exit_code == 0
    assert run("review", week).stdout.endswith("7 passages, 3 members, 1 unknown group\n")
    page = (week / "review.html").read_text("utf-8")
    assert page.count("✓ Enrolled") == 2
    assert not re.search("<(script|button|form|input|pre)", page)

    run("rename", "my $site.gait", "Ada", "Adele")
    for name in "Adele", "Zed":
        assert run("remove", "my $site.gait", name).exit_code == 0
    assert (kept_names(week), (week / "review.html").exists()) == (["", "", NASTY], False)


def test_a_guess_is_shown_from_the_passages_own_camera():
    gallery = gallery_of(1, make=rig_walk)
    for camera, view in rig_walk(0, take=2).views.items():
        expected = rendering.silhouettes_png(Walk({camera: view}))
        assert rendering.member_png(gallery, "Ada", f"{camera} + yard") == expected


def test_a_damaged_passage_does_not_stop_the_review(run, week):
    next(week.glob("*.passage")).write_bytes(b"PK")
    done = run("review", week)
    assert ("6 passages" in done.stdout, "damaged" in done.stderr) == (True, True)


def test_a_passage_of_format_1_opens_whole():
    path = Path(__file__).parent / "data" / "format-1.passage"
    (kept,) = gaitdyn.read_walks(path)
    assert (read_facts(path).name, kept.cameras, len(kept)) == ("Ada", ("door",), 20)
    with Gallery() as gallery:
        assert gallery.enroll("Ada", kept) == [kept]


@needs_browser
def test_the_page_in_a_browser(week):
    with browser_of(360, 6000) as browser:
        browser.get((week / "review.html").resolve().as_uri())
        assert each(browser, "section.member h3 bdi", "e.textContent") == [NASTY, "Ada"]
        assert (browser.title, each(browser, "b, script", "1")) == ("Who passed", [])
        assert each(browser, "section.unknown", "e.querySelectorAll('figure').length") == [3, 2]
        # The pictures are lazy, and load after the page has.
        wait_until(browser, lambda: all(each(browser, "img", "e.complete")))
        assert each(browser, "img", "e.naturalWidth") == [120] * (7 + 2 * 3)
        assert each(browser, "html", "e.scrollWidth") == [360]


def test_kept_passages_follow_their_own_gallery_and_its_cameras(tmp_path):
    gallery, folder = gallery_of(3, tmp_path / "p.gait"), tmp_path / "kept"
    gallery.rename_camera("", "door")
    keeper = Keeper(gallery, folder)
    for person, camera in (0, "door"), (0, "yard"), (23, "door"):
        (passing,) = passings(gallery, Walk({camera: silhouettes(person)}), None, False)
        path = keeper.keep(*passing)
    gallery.backup(tmp_path / "copy.gait")
    Gallery(tmp_path / "copy.gait").rename("Ada", "Adele")
    assert kept_names(folder) == ["", "", "Ada"]
    gallery.rename_camera("door", "front")
    gallery.remove("Ada")
    assert list(folder.iterdir()) == [path]
    assert [gaitdyn.read_walks(s)[0].cameras for s in (path, {"a": path})] == [("front",), ("a",)]


def test_a_damaged_passage_expires_too(run, week):
    (damaged := week / "cut.passage").write_bytes(b"PK")
    os.utime(damaged, (0, time.time() - 8 * 86_400))
    assert (run("review", week).stderr, damaged.exists()) == ("", False)
    assert "review shows it" in run("inspect", next(week.glob("*.passage"))).stderr
