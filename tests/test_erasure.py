"""`remove` and `rename` finish their job, whatever comes between."""

import errno
import json
import lzma
import os
import shlex
import shutil
import sqlite3
import subprocess
import sys
import time
import zipfile
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import killing
import pytest
import walkers
from walkers import silhouettes

import gaitdyn
from gaitdyn import GaitWarning, Gallery, InputError, Keeper, UnfinishedError, Walk
from gaitdyn.base.urls import without_secrets
from gaitdyn.gallery import Identification, corrections, database, kept
from gaitdyn.matching.answers import Candidate
from gaitdyn.silhouettes import blobs
from gaitdyn.silhouettes.summaries import fingerprint
from gaitdyn.site import keeping
from gaitdyn.sources.passage_files import read_facts

DATA = Path(__file__).parent / "data"
HER = "Xanthippe"
STRANGER = 20

forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="forks and sends SIGKILL")


def walk(person, take=3, view=90):
    return walkers.walk(person, view, take=take, frames=40)


def answer(name=None, reason="nobody enrolled is alike enough"):
    ranking = [Candidate(name, 1.0)] if name else []
    return Identification(name, ranking, "fused", ("",), 0.5, None if name else reason)


class Site:
    """Xanthippe and Ben, with a folder for their passages."""

    def __init__(self, root):
        self.root, self.path, self.folder = root, root / "p.gait", root / "disk" / "kept"
        root.mkdir()
        self.gallery = Gallery(self.path)
        people = {HER: [walk(0, 1), walk(0, 2)], "Ben": [walk(1, 1), walk(1, 2)]}
        self.gallery.enroll_all(people, check=False)
        self.keeper = Keeper(self.gallery, self.folder)

    def keep(self, person, name=None, **options):
        return self.keeper.keep(walk(person, **options), answer(name))

    def page(self, name="review.html"):
        with kept.writing_page(self.folder, self.folder / name) as draft:
            draft.write_text(HER)
        return self.folder / name

    def files(self):
        return {path for path in self.folder.rglob("*") if path.is_file()}

    def holds(self, *traces):
        """The files that hold any of them."""
        files = [path for path in self.root.rglob("*") if path.is_file()]
        return [path.name for path in files if any(each in path.read_bytes() for each in traces)]

    def traces_of_her(self):
        views = [walk(0, take).views[""] for take in (1, 2, 3)]
        pixels = [blobs.pack_silhouettes(v)[at : at + 24] for v in views for at in (100, 900)]
        return self.holds(HER.encode(), *map(fingerprint, views), *pixels)

    def is_done(self):
        with closing(sqlite3.connect(self.path)) as sql:
            return not sql.execute("SELECT * FROM jobs").fetchall()

    def kills(self, *words):
        """Puts the site in the state that each kill of a command has left."""
        self.gallery.close()
        saved = self.root.with_name("saved")
        command = [sys.executable, killing.__file__, self.root, saved, *words]
        subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
        for state in sorted(saved.iterdir()):
            killing.restore(state, self.root)
            yield int(state.name)


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path.resolve() / "site")


def as_format_1(path):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    stored = json.loads(members["passage.json"]) | {"format": 1}
    del stored["facts"]["mark"], stored["facts"]["identities"]
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"passage.json": json.dumps(stored)}).items():
            archive.writestr(name, content)
    return path


def fail(code):
    def failing(*given, **named):
        raise OSError(code, os.strerror(code))

    return failing


def once_before(monkeypatch, module, function, action):
    """Runs `action` just before the next call of a function."""
    original = getattr(module, function)

    def interrupted(*given):
        monkeypatch.setattr(module, function, original)
        action()
        return original(*given)

    monkeypatch.setattr(module, function, interrupted)


@forks
def test_a_removal_that_is_killed_at_any_step_is_finished_by_the_next(site, run):
    with closing(sqlite3.connect(site.path)) as sql, sql:
        rows = [(n, n, blobs.pack_silhouettes(walk(n).views[""])) for n in (0, 1)]
        sql.executemany("INSERT INTO impostors VALUES (?, ?, '', 40, ?)", rows)
    others = {site.keep(1, "Ben")}
    site.keep(0, HER), site.keep(0), site.page("monday.html")
    (site.folder / ".draft-left").mkdir()
    (site.folder / ".draft-left" / "draft.html").write_text(HER)
    assert len(site.traces_of_her()) == 5
    for step in site.kills("remove", site.path, HER):
        assert run("remove", site.path, HER).stdout.startswith(f"Removed {HER}"), step
        assert site.traces_of_her() == [], step
        assert site.files() == others, step
        assert site.is_done(), step
        assert Gallery(site.path).calibration.walks == 1, step
    assert step >= 12
    assert "nobody called" in run("remove", site.path, HER).stderr


@forks
@pytest.mark.parametrize("camera", [False, True], ids=["person", "camera"])
def test_a_rename_that_is_killed_at_any_step_is_finished_by_the_next(site, run, camera):
    paths = [site.keep(0, HER), as_format_1(site.keep(0, HER))]
    words = ["rename", site.path, *(["", "door", "--camera"] if camera else [HER, "Adele"])]
    for step in site.kills(*words):
        assert run(*words).exit_code == 0, step
        for path in paths:
            assert read_facts(path).name == (HER if camera else "Adele"), step
            assert gaitdyn.read_walks(path)[0].cameras == (("door",) if camera else ("",)), step
        assert site.files() == set(paths), step
        assert site.is_done(), step
    assert step >= 8


@forks
def test_the_draft_of_a_killed_backup_goes_with_a_removal(site, run):
    (site.root / "elsewhere").mkdir()
    drafts = 0
    for step in site.kills("backup", site.path, site.root / "elsewhere" / "copy.gait"):
        drafts += "draft.gait" in site.traces_of_her()
        run("remove", site.path, HER)
        assert set(site.traces_of_her()) <= {"copy.gait"}, step
        assert [path.name for path in site.root.glob("p.gait*")] == ["p.gait"], step
    assert drafts


@pytest.mark.parametrize("later", ["list", "review", "python"])
def test_after_ctrl_c_anything_finishes_it(site, run, monkeypatch, later):
    site.keep(0, HER)

    def interrupt():
        raise KeyboardInterrupt

    once_before(monkeypatch, kept, "erase", interrupt)
    assert run("remove", site.path, HER).exit_code == 130
    if later == "python":
        assert Gallery(site.path).remove(HER).named_passages == 1
    else:
        assert run(later, site.path if later == "list" else site.folder).stderr == ""
    assert site.traces_of_her() == []


def test_it_says_what_it_erased_and_what_it_could_not_judge(site, run):
    site.keep(0, HER), site.keep(0), site.keep(0, "Ben"), site.page()
    site.keeper.keep(walk(STRANGER), answer(reason=f"it could be Ben or {HER}"))
    (site.folder / "cut.passage").write_bytes(b"PK" + HER.encode())
    head_on = site.keep(STRANGER, view=0)
    stays = {site.keep(1), site.keep(1, "Ben"), head_on}
    shutil.copytree(site.root, before := site.root.with_name("before"))
    said = json.loads(run("remove", site.path, HER, "--json").stdout)
    assert said["removed"] == HER
    assert said["erased"] == {
        "walks": 2,
        "named_passages": 2,
        "alike_passages": 2,
        "damaged_passages": 1,
        "calibration_walks": 0,
        "pages": 1,
        "drafts": 0,
    }
    (unjudged,) = said["unjudged_passages"]
    assert unjudged["path"] == str(head_on)
    expires = datetime.fromisoformat(unjudged["expires"])
    assert abs(expires - datetime.now(UTC) - timedelta(days=7)) < timedelta(hours=1)
    assert site.files() == stays

    site.gallery.close()
    killing.restore(before, site.root)
    text = run("remove", site.path, HER).stdout
    assert "erased 2 kept passages that may show them" in text
    assert f"The last expires on {expires:%Y-%m-%d}" in text


def test_a_member_outside_the_sample_of_rivals_keeps_their_passages(site, monkeypatch):
    monkeypatch.setattr("gaitdyn.gallery.likeness._MOST_RIVALS", 0)
    twin = walk(0, take=4)
    site.gallery.enroll_all({"Twin": twin}, check=False)
    theirs = site.keeper.keep(twin, answer("Twin"))
    site.keep(0, "Ben")
    site.gallery.remove(HER)
    assert site.files() == {theirs}


def test_a_folder_that_cannot_be_reached_is_a_failure_until_it_returns(site, run):
    site.keep(0, HER), site.keep(0)
    away = site.folder.parent.rename(site.root / "away")
    for _ in range(2):
        failed = run("remove", site.path, HER, "--json")
        assert failed.exit_code == 2
        (unreached,) = json.loads(failed.stdout)["unreached"]
        assert unreached["path"] == str(site.folder)
        assert unreached["expires"][:10] in failed.stderr
        assert failed.stderr.count("is not finished") == 1
    listed = run("list", site.path)
    assert listed.stdout.split()[0] == "Ben"
    assert "is not finished" in listed.stderr
    away.rename(site.folder.parent)
    assert run("remove", site.path, HER).exit_code == 0
    assert site.traces_of_her() == []


def test_a_folder_that_is_gone_for_good_is_forgotten_as_the_error_says(site, run):
    shutil.rmtree(site.folder.parent)
    way_out = run("remove", site.path, HER).stderr.split("gone for good: ")[1].splitlines()[0]
    assert run(*shlex.split(way_out)[1:]).exit_code == 0
    assert site.traces_of_her() == []
    assert "knows no folder" in run(*shlex.split(way_out)[1:]).stderr


def test_a_deleted_folder_has_nothing_to_erase_and_is_made_again(site):
    shutil.rmtree(site.folder)
    assert site.gallery.remove(HER).deleted_folders == [site.folder]
    assert site.keep(1, "Ben").exists()


def test_an_empty_mount_point_does_not_pass_for_a_deleted_folder(site, monkeypatch):
    with monkeypatch.context() as mounted:
        mounted.setattr(os.path, "ismount", lambda path: path in (site.folder.parent, path.parent))
        site.keep(0, HER)
    shutil.rmtree(site.folder)
    with pytest.raises(UnfinishedError, match="no disk is mounted"):
        site.gallery.remove(HER)
    site.keep(1, "Ben")
    with pytest.warns(GaitWarning, match=HER), pytest.raises(UnfinishedError, match="no disk"):
        site.gallery.remove("Ben")
    assert site.files() == set()


def test_a_passage_that_cannot_be_deleted_holds_up_no_other_and_no_review(site, run, monkeypatch):
    stuck, unlink = site.keep(0, HER), Path.unlink
    site.keep(0, HER), site.keep(0)
    with monkeypatch.context() as read_only:
        read_only.setattr(
            Path, "unlink", lambda p, **o: fail(errno.EROFS)() if p == stuck else unlink(p, **o)
        )
        with pytest.raises(UnfinishedError, match="Read-only") as failure:
            site.gallery.remove(HER)
        assert failure.value.erasure.named_passages == 1
        assert site.files() == {stuck}
        assert run("review", site.folder).exit_code == 0
    site.gallery.remove(HER)
    assert site.traces_of_her() == []


def test_a_gallery_that_cannot_be_written_still_answers(site):
    corrections.remove_person(site.gallery._store.database, HER)
    site.gallery._store.database._connection.execute("PRAGMA query_only = ON")
    with pytest.warns(GaitWarning, match="is not finished"):
        site.gallery.finish_jobs()
    assert site.gallery.identify(walk(1)).name == "Ben"


def test_a_rename_that_a_full_disk_stopped_does_not_shield_the_old_name(site, monkeypatch):
    as_format_1(site.keep(STRANGER, HER, view=0))
    monkeypatch.setattr(kept, "copy_passage", fail(errno.ENOSPC))
    with pytest.raises(UnfinishedError, match="No space"):
        site.gallery.rename(HER, "Adele")
    assert site.gallery.remove("Adele").named_passages == 1
    assert site.holds(HER.encode(), b"Adele") == []


def test_a_damaged_passage_does_not_stop_a_rename(site):
    (site.folder / "0.passage").write_bytes(b"PK")
    named = site.keep(0, HER)
    torn = site.keeper.keep(walk(0), answer(reason=f"it could be {HER} or Ben"))
    with pytest.warns(GaitWarning, match="damaged"):
        site.gallery.rename(HER, "Adele")
    assert read_facts(named).name == "Adele"
    assert read_facts(torn).reason == "it could be Adele or Ben"


def test_a_late_job_spares_someone_new_of_that_name(site):
    site.keep(0, HER)
    corrections.remove_person(site.gallery._store.database, HER)
    site.gallery.enroll(HER, walk(2))
    new = site.keep(2, HER, take=4)
    site.gallery.finish_jobs()
    assert site.files() == {new}


@pytest.mark.parametrize("restored", [False, True], ids=["switched to", "restored"])
def test_a_backup_from_before_a_rename_and_a_merger_knows_their_passages(site, restored):
    """The passages show nobody's walk, so only what they carry can give them away."""
    site.gallery.backup(copy := site.root.with_name("copy.gait"))
    site.keep(STRANGER, HER, view=0)
    site.gallery.rename(HER, "Adele")
    site.gallery.remove_walk(1)
    site.keep(STRANGER, "Adele", view=0)
    site.gallery.enroll_all({"Zoe": walk(0, take=4)}, check=False)
    site.gallery.move_walk(2, "Zoe")
    site.keep(STRANGER, "Zoe", view=0)
    bens = site.keep(1, "Ben")
    assert sorted(read_facts(path).name for path in site.files()) == ["Ben", "Zoe", "Zoe", "Zoe"]
    if restored:
        copy = shutil.copyfile(copy, site.path)
    assert Gallery(copy).remove(HER).named_passages == 3
    assert site.files() == {bens}


def test_a_backup_that_lacks_the_name_erases_its_passages_or_says_whose_they_are(site, run):
    site.gallery.backup(copy := site.root.with_name("copy.gait"))
    site.gallery.rename(HER, "Adele")
    site.gallery.enroll("Chen", walk(2, take=1))
    site.keep(2, "Chen"), site.keep(2, take=4)
    hers = site.keep(0, "Adele")
    assert run("remove", copy, "Chen").exit_code == 0
    assert site.files() == {hers}
    assert f"show its member '{HER}'" in run("remove", copy, "Adele").stderr


def test_passages_of_format_1_go_by_name_or_by_likeness_after_a_restore(site):
    site.gallery.backup(copy := site.root.with_name("copy.gait"))
    site.gallery.rename(HER, "Adele")
    as_format_1(site.keep(0, "Adele"))
    as_format_1(site.keep(STRANGER, "Ben", view=0))
    assert Gallery(copy).remove(HER).alike_passages == 1
    assert Gallery(copy).remove("Ben").named_passages == 1


def test_in_wal_mode_no_byte_stays_and_a_reader_in_the_way_is_a_failure(site, monkeypatch):
    monkeypatch.setattr(database, "_WAIT_FOR_LOG_S", 0)
    with closing(sqlite3.connect(site.path, isolation_level=None)) as other:
        other.execute("PRAGMA journal_mode = WAL")
        site.gallery.enroll(HER, walk(0))
        other.execute("BEGIN")
        other.execute("SELECT * FROM people").fetchall()
        with pytest.raises(UnfinishedError, match="another program is reading"):
            site.gallery.remove(HER)
        other.execute("COMMIT")
        site.gallery.remove(HER)
        assert Path(f"{site.path}-wal").exists()
        assert site.traces_of_her() == []


@pytest.mark.parametrize("moment", ["before the keeping", "while it is written"])
def test_a_passage_answered_before_a_removal_is_not_kept_after_it(site, monkeypatch, moment):
    found = site.gallery.identify(walk(0))
    assert found.name == HER
    if moment == "before the keeping":
        Gallery(site.path).remove(HER)
    else:
        once_before(monkeypatch, keeping, "write_passage", lambda: Gallery(site.path).remove(HER))
    site.keeper.keep(walk(0), found)
    assert site.files() == set()


@pytest.mark.parametrize("change", ["remove", "rename"])
def test_a_passage_that_is_being_kept_survives_other_changes(site, monkeypatch, change):
    names = ["Ben"] if change == "remove" else [HER, "Adele"]
    found, other = site.gallery.identify(walk(0)), Gallery(site.path)
    once_before(monkeypatch, keeping, "write_passage", lambda: getattr(other, change)(*names))
    name = read_facts(site.keeper.keep(walk(0), found)).name
    assert name == (HER if change == "remove" else "Adele")


def test_an_amended_passage_goes_with_its_new_person_alone(site):
    path = as_format_1(site.keep(STRANGER, "Ben", view=0))
    before = read_facts(path)
    site.keeper.amend(path, name=None, mark="rejected")
    assert read_facts(path) == replace(before, name=None, mark="rejected")
    with pytest.raises(InputError, match="nobody called 'Zed'"):
        site.keeper.amend(path, name="Zed", mark="")
    site.keeper.amend(path, name=HER, mark="")
    assert read_facts(path).identities == site.gallery.identities(HER)
    assert read_facts(path).expires_s == before.expires_s
    assert len(gaitdyn.read_walks(path)[0]) == 40
    assert site.gallery.remove("Ben").named_passages == 0
    assert site.gallery.remove(HER).named_passages == 1


def test_amending_never_brings_a_passage_back(site, monkeypatch):
    path = site.keep(0, HER)
    # The new file is written whole by then, and only has to take the old one's place.
    once_before(monkeypatch, Path, "replace", lambda: Gallery(site.path).remove(HER))
    with pytest.raises(InputError, match="no such file"):
        site.keeper.amend(path, name=HER, mark="discarded")
    assert site.files() == set()


def test_a_rename_does_not_undo_an_amendment_meanwhile(site, monkeypatch):
    path = site.keep(0, HER)
    amend = partial(site.keeper.amend, path, name=None, mark="x")
    once_before(monkeypatch, kept, "copy_passage", amend)
    site.gallery.rename(HER, "Adele")
    assert read_facts(path).name is None
    assert read_facts(path).mark == "x"


def test_pages_go_under_any_name_but_the_users_own_files_stay(site, run):
    site.keep(0, HER)
    (site.folder / "old").mkdir()
    for name in "monday.html", "old/week.HTM":
        assert run("review", site.folder, "-o", site.folder / name).exit_code == 0
    (site.folder / "unmarked.html").write_text("<!doctype html>\n<title>Who passed</title>")
    (own := site.folder / "notes.html").write_text("<title>Notes</title>")
    assert site.gallery.remove(HER).pages == 3
    assert site.files() == {own}


@pytest.mark.parametrize("page", ["disk/kept/a.html", "elsewhere.html"])
def test_a_page_that_is_being_written_starts_again_after_a_removal(site, run, monkeypatch, page):
    site.keep(0, HER), site.keep(1, "Ben")
    once_before(monkeypatch, Path, "replace", lambda: Gallery(site.path).remove(HER))
    assert "1 passage" in run("review", site.folder, "-o", site.root / page).stdout
    assert site.traces_of_her() == []


def test_a_draft_goes_by_itself_once_its_writer_is_surely_dead(site):
    for name, age_s in ("live", 60), ("dead", 7200):
        (draft := site.folder / f".draft-{name}").mkdir()
        (draft / "draft.html").touch()
        for path in draft / "draft.html", draft:
            os.utime(path, (0, time.time() - age_s))
    Keeper(site.gallery, site.folder)
    assert [path.name for path in site.folder.iterdir()] == [".draft-live"]


def test_undoing_an_enrolment_starts_no_erasure(site):
    path = site.keep(0, HER)
    for walk_id in 1, 2:
        corrections.remove_walk(site.gallery._store.database, walk_id)
    assert Gallery(site.path).names == ["Ben"]
    assert path.exists()


def test_a_camera_is_renamed_in_all_of_a_passage(site):
    site.gallery.rename_camera("", "side")
    rig = Walk({"side": silhouettes(0), "front": silhouettes(0, 0)}, {"side": 0.0, "front": 0.5})
    path = site.keeper.keep(rig, answer(HER))
    site.gallery.rename_camera("side", "door")
    assert read_facts(path).cameras == "door + front"
    assert gaitdyn.read_walks(path)[0].offsets_s == {"door": 0.0, "front": 0.5}


@pytest.mark.parametrize("name", ["a=b", "hall/left", "cam:1"])
def test_a_camera_gets_no_name_that_a_command_cannot_address(site, name):
    with pytest.raises(InputError, match="CAMERA=PATH"):
        site.gallery.rename_camera("", name)
    assert site.gallery.cameras == [""]


def test_a_gallery_of_format_5_opens_whole_and_finishes_its_job(tmp_path):
    path = tmp_path / "p.gait"
    path.write_bytes(lzma.decompress((DATA / "format-5.gait.xz").read_bytes()))
    assert Gallery(path, finish_jobs=False).calibration.walks == 1
    gallery = Gallery(path)
    assert gallery.names == ["Adele"]
    assert gallery.calibration is None
    assert b"Chen" not in path.read_bytes()
    facts = read_facts(DATA / "format-2.passage")
    assert (facts.name, facts.mark) == ("Ada", "discarded")
    assert facts.identities == gallery.identities("Adele")
    assert len(gaitdyn.read_walks(DATA / "format-2.passage")[0]) == 20


def test_a_gallery_of_format_4_and_its_migrated_copy_agree_on_who_is_who(tmp_path):
    path = tmp_path / "p.gait"
    path.write_bytes(stored := lzma.decompress((DATA / "format-4.gait.xz").read_bytes()))
    gallery = Gallery(path)
    identities = gallery.identities("Ada")
    assert path.read_bytes() == stored
    gallery.rename("Ada", "Adele")
    assert gallery.identities("Adele") == identities != ()


def test_a_name_is_found_in_any_unicode_form(site):
    site.gallery.rename(HER, "Zo\u00eb")
    assert "Zoe\u0308" in site.gallery
    assert "" not in site.gallery


@pytest.mark.parametrize(
    "source",
    [
        "rtsp://ada:s3cret@door.example/a",
        "rtsp://ada:${KEY}@door.example/a",
        "rtmp://door.example/live/s3cret",
    ],
)
def test_a_sites_repr_has_no_secret(tmp_path, monkeypatch, source):
    monkeypatch.setenv("KEY", "s3cret")
    (file := tmp_path / "site.toml").write_text(f'[cameras.door]\nsource = "{source}"')
    read = gaitdyn.read_site(file)
    assert "s3cret" in read.sources[0]["door"]
    assert "door.example" in repr(read)
    assert "s3cret" not in repr(read)


@pytest.mark.parametrize(
    "source",
    [
        "rtsp//user:s3cret@door.example",
        "rtsp//u:s3cret@door.example/a",
        "rtsp//:s3cret@door.example",
        "rtmp//door.example/live/s3cret",
    ],
)
def test_the_error_for_a_mistyped_address_has_no_secret(site, source):
    (file := site.root / "site.toml").write_text(f'[cameras.door]\nsource = "{source}"')
    for attempt in (
        lambda: gaitdyn.read_site(file),
        lambda: gaitdyn.read_walks(source),
        lambda: next(gaitdyn.watch(site.gallery, source)),
    ):
        with pytest.raises(InputError, match=r"door\.example.*starts with its scheme") as error:
            attempt()
        assert "s3cret" not in str(error.value)


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("rtmps://door.example:443/live/a/b?c=d", "rtmps://door.example:443/live/***"),
        ("door=RTMP://ada:pw@door.example/key/", "door=RTMP://***@door.example/***"),
        ("rtmp://door.example", "rtmp://door.example"),
        ("rtsp://door.example/live/main", "rtsp://door.example/live/main"),
    ],
)
def test_an_rtmp_key_is_hidden(url, shown):
    assert without_secrets(url) == shown
