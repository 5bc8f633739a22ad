"""Training, saving and using a background, on synthetic walkers."""

import io
import json
import lzma
import os
import pickle
import sqlite3
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from walkers import NAMES, gallery_of, masks, rig_walk, silhouettes, turning_walk, walk

import gaitdyn
from gaitdyn import Background, Gallery, GalleryError, InputError, Walk, train_background
from gaitdyn.crossview import training
from gaitdyn.crossview.encoders import step_encoder
from gaitdyn.evaluation import Corpus, Key, Protocol, to_table
from gaitdyn.gallery.schema import FORMAT_VERSION
from gaitdyn.plots import draw_report

DATA = Path(__file__).parent / "data"
VIEWS = 18, 54, 90, 144


def recordings(people, views=VIEWS):
    return {f"p{p}": [walk(p, view, take=view, frames=40) for view in views] for p in people}


@pytest.fixture(scope="module")
def background():
    """With fewer filters than real people need. `tiny` has them all."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "step_encoder", partial(step_encoder, counts=(16, 32, 32)))
        return train_background(recordings(range(100, 136)), steps=120)


@pytest.fixture(scope="module")
def tiny():
    return train_background(recordings([100, 101], (54, 90)), steps=3)


@pytest.fixture
def gallery(background):
    gallery = gallery_of(6)
    gallery.background = background
    return gallery


def user_version(path):
    with closing(sqlite3.connect(path)) as sql:
        return sql.execute("PRAGMA user_version").fetchone()[0]


@pytest.mark.parametrize("method", ["fused", "ehi-bands", "shape-dynamics"])
def test_people_rank_first_from_views_that_they_were_not_enrolled_in(gallery, method):
    probes = [(person, walk(person, view, take=3)) for person in range(6) for view in (18, 54, 144)]
    right = sum(gallery.identify(w, method).ranking[0].name == NAMES[p] for p, w in probes)
    assert right >= 14


def test_a_walk_from_another_view_is_explained_and_embedded_in_the_shared_space(gallery):
    probe = walk(2, 54, take=3)
    explanation = gallery.explain(probe)
    assert explanation.identification == gallery.identify(probe)
    bands, dynamics = explanation.accounts[-2:]
    assert bands.names[0] == "Chen"
    assert bands.shares.sum(axis=0).argmax() == dynamics.explained.argmax() == 0
    cosines = gallery.embed([gallery.walks(name)[0] for name in NAMES]) @ gallery.embed(probe)[0]
    assert cosines[2] == cosines.max() == pytest.approx(bands.shares[:, 0].sum(), abs=0.03)


def test_members_get_names_across_views_and_strangers_do_not(gallery):
    members = [gallery.identify(walk(p, 54, take=3), false_name_rate=0.1).name for p in range(6)]
    assert all(name in (own, None) for name, own in zip(members, NAMES, strict=True))
    assert sum(map(bool, members)) >= 2
    strangers = [gallery.identify(walk(p, view)).name for p in range(6, 74) for view in (54, 90)]
    assert sum(map(bool, strangers)) <= 2


def test_people_enrolled_from_different_views_are_not_mixed_up(background):
    gallery = gallery_of(6, make=lambda p, take: walk(p, 90 if p else 18, take=take))
    gallery.background = background
    answers = [gallery.identify(walk(person, 18, take=3)).name for person in range(12)]
    assert answers[0] == "Ada"
    assert all(name in (own, None) for name, own in zip(answers, NAMES + [None] * 6, strict=True))


def test_even_a_poor_background_keeps_the_enrolled_view_and_says_what_it_lacks(tiny):
    gallery = gallery_of(4)
    gallery.background = tiny
    assert [gallery.identify(walk(person, take=3)).name for person in range(4)] == NAMES[:4]
    assert gallery.verify("Ben", walk(1, take=3))
    found = gallery.identify(walk(1, 0, take=3))
    assert (found.name, "fewer than 12 people" in found.reason) == (None, True)


def test_a_view_that_the_background_never_saw_gets_no_name():
    gallery = gallery_of(3)
    gallery.background = train_background(recordings(range(100, 112), (90, 91)), steps=3)
    found = gallery.identify(walk(1, 0, take=3), false_name_rate=0.5)
    assert (found.name, "never saw one of the two" in found.reason) == (None, True)


def test_views_are_found_without_being_told(background):
    found = [{background.view_of(silhouettes(p, view)) for p in range(6)} for view in (18, 54, 90)]
    assert None not in set.union(*found)
    assert sum(map(len, found)) == len(set.union(*found))


def test_a_walk_that_turns_is_recognized(gallery):
    best = [gallery.identify(turning_walk(p, (18, 90))).ranking[0].name for p in range(6)]
    assert best == NAMES


def test_any_cameras_may_probe_a_rig(background):
    gallery = gallery_of(4, make=lambda person, take: rig_walk(person, (144, 54), take=take))
    gallery.background = background
    for person in range(4):
        turned = rig_walk(person, (108, 18), take=3)
        renamed = Walk(dict(zip("ab", turned.views.values(), strict=True)))
        for probe in turned, renamed, walk(person, 54, take=3):
            assert gallery.identify(probe).ranking[0].name == NAMES[person]


def test_an_unnamed_walk_finds_the_camera_that_has_its_view(tiny):
    gallery = gallery_of(3, make=rig_walk)
    gallery.background = tiny
    assert [gallery.identify(walk(1, view, take=3)).name for view in (0, 90)] == ["Ben", "Ben"]


def test_other_methods_still_rank_by_themselves(gallery):
    probe = walk(2, take=3)
    found = gallery.identify(probe, "gei")
    assert (found.name, found.ranking) == ("Chen", gallery_of(6).identify(probe, "gei").ranking)


def test_a_shortlist_keeps_the_best_and_the_claimed(background):
    short = Gallery(background=background, shortlist=3)
    short.enroll_all({NAMES[p]: [walk(p, take=1), walk(p, take=2)] for p in range(6)})
    found = short.identify(walk(4, 54, take=3))
    assert (found.ranking[0].name, len(found.ranking) < 6) == ("Emil", True)
    assert not any(short.verify(name, walk(4, take=3)) for name in NAMES[:4])


@pytest.mark.refits
def test_training_does_not_depend_on_cores_order_or_cameras_names(tiny):
    people = {
        name: Walk({camera: each.views[""] for camera, each in zip("ab", walks, strict=True)})
        for name, walks in recordings([101, 100], (54, 90)).items()
    }
    with gaitdyn.limit_threads(1):
        assert train_background(people, steps=3).packed == tiny.packed


@pytest.mark.parametrize(
    ("people", "cause"),
    [
        (lambda: [walk(0)], "dictionary"),
        (lambda: {}, "two or more people"),
        (lambda: {"a": [walk(0), walk(0, 54)], "b": [walk(1), walk(1)]}, "two or more people"),
        (lambda: {"a": []}, "one or more walks"),
        (lambda: {"a": masks(0)}, "one or more walks"),
        (lambda: {"a": walk(0), "b": walk(0)}, "both a and b"),
    ],
)
def test_unusable_people_are_refused(people, cause):
    with pytest.raises(InputError, match=cause):
        train_background(people())


def test_a_gallery_keeps_its_background_and_needs_no_other_file(background, tmp_path):
    path, saved = tmp_path / "people.gait", tmp_path / "views.bg"
    path.write_bytes((DATA / "format-1.gait").read_bytes())
    with Gallery(path) as old:
        before = old.enrolments()
        assert (old.background, user_version(path)) == (None, 1)
        background.save(saved)
        Gallery(path, background=saved).close()
        saved.unlink()
        assert (old.enrolments(), user_version(path)) == (before, FORMAT_VERSION)
        found = old.identify(walk(0, 54))
    content = path.read_bytes()
    with Gallery(path, background=background) as again:
        assert (again.identify(walk(0, 54)), path.read_bytes() == content) == (found, True)
        again.background = None
        with pytest.raises(gaitdyn.CameraError):
            again.identify(walk(0, 54))


def test_changes_reach_the_shared_models_and_removal_erases_them(tiny, tmp_path):
    gallery = gallery_of(2, tmp_path / "people.gait")
    gallery.background = tiny
    first = gallery.identify(walk(0, 0)).ranking
    gallery.enroll("Ada", walk(0, 0, take=5))
    assert gallery.identify(walk(0, 0)).ranking[0].score > first[0].score
    with closing(sqlite3.connect(gallery.path)) as sql:
        traces = [blob[100:200] for (blob,) in sql.execute("SELECT template FROM parts")]
    assert any(trace in gallery.path.read_bytes() for trace in traces)
    gallery.remove("Ada")
    gallery.remove("Ben")
    assert not any(trace in gallery.path.read_bytes() for trace in traces)
    assert gallery.background.tag == tiny.tag


def test_removing_someone_whom_the_background_learned_from_says_so(tiny):
    gallery = Gallery(background=tiny)
    gallery.enroll_all(recordings([100], (90,)))
    with pytest.warns(gaitdyn.GaitWarning, match="trained on their walks"):
        gallery.remove("p100")


def test_a_gallery_of_format_2_opens_whole(tmp_path):
    path = tmp_path / "people.gait"
    path.write_bytes(lzma.decompress((DATA / "format-2.gait.xz").read_bytes()))
    gallery = Gallery(path)
    assert [(each.name, each.walks) for each in gallery.enrolments()] == [("Ada", 1), ("Ben", 1)]
    assert repr(gallery.background) == "<Background: 12 people, 48 recordings, 6 views>"
    gallery.background.save(tmp_path / "views.bg")
    template = gaitdyn.crossview.sightings_of(
        Background.load(tmp_path / "views.bg"), gallery.walks("Ada")[0].views.values()
    )[0].template
    # The weights cannot be fitted again, so they must keep their meaning.
    np.testing.assert_allclose(
        template[[0, 15, 16, 90], 0],
        [0.2049, 0.0133, -0.029, 0.0],
        atol=2e-3,
    )
    assert gallery.identify(gallery.walks("Ben")[0]).name == "Ben"


def test_a_background_of_format_2_keeps_its_meaning(tmp_path):
    """From 0.5.0, with weights that repeat so that the file packs small."""
    path = tmp_path / "views.bg"
    path.write_bytes(lzma.decompress((DATA / "format-2.bg.xz").read_bytes()))
    (found,) = gaitdyn.crossview.sightings_of(Background.load(path), [silhouettes(0)])
    expected = [[-0.2345, 0.1973], [-0.1279, 0.0228], [-0.023, 0.0878], [-0.0089, 0.0684]]
    np.testing.assert_allclose(found.template[[0, 15, 16, 90], :2], expected, atol=2e-3)
    np.testing.assert_allclose(found.path.states[3, :2], [0.096, 0.0476], atol=2e-3)
    assert (found.view, found.novelty) == (0, pytest.approx(-5.01, abs=0.02))


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


def altered(background, **changes):
    with np.load(io.BytesIO(background.packed)) as arrays:
        out = io.BytesIO()
        np.savez(out, **(dict(arrays) | changes))
    return out.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda b: b"", "not a gaitdyn background"),
        (lambda b: pickle.dumps(Trap()), "not a gaitdyn background"),
        (lambda b: altered(b, axes=np.array([Trap()])), "damaged"),
        (lambda b: b.packed[:-1000], "damaged"),
        (lambda b: b.packed[:900_000] + b"damage" + b.packed[900_006:], "damaged"),
        (lambda b: altered(b, axes=b.axes[1:]), "damaged"),
        (lambda b: altered(b, axes=b.axes * np.nan), "damaged"),
        (lambda b: altered(b, **{"calibration/spread": b.impostors.weight * 0}), "damaged"),
        (lambda b: altered(b, **{"calibration/weight": b.impostors.weight * 0}), "damaged"),
        (lambda b: altered(b, **{"views/more": np.ones(1), "step/0/weights": [1]}), "damaged"),
        (lambda b: altered(b, **{"gaitdyn background": 3}), "format 3.*Upgrade"),
    ],
)
def test_a_bad_file_runs_no_code_and_creates_no_gallery(tiny, run, content, cause):
    Path("views.bg").write_bytes(content(tiny))
    with pytest.raises(InputError, match=f"views.bg: .*{cause}"):
        Gallery("people.gait", background="views.bg")
    assert [path.name for path in Path().iterdir()] == ["views.bg"]


def test_a_damaged_background_in_a_gallery_can_be_replaced(tiny, tmp_path):
    path = tmp_path / "people.gait"
    gallery_of(2, path).background = tiny
    with closing(sqlite3.connect(path)) as sql, sql:
        sql.execute("UPDATE background SET arrays = substr(arrays, 1, 1000)")
    with pytest.raises(GalleryError, match="background"):
        Gallery(path).identify(walk(0))
    Gallery(path, background=tiny).close()
    assert Gallery(path).identify(walk(0)).name == "Ada"


def test_saving_replaces_only_a_background(tiny, tmp_path):
    gallery_of(1, tmp_path / "people.gait").close()
    with pytest.raises(InputError, match="left as it is"):
        tiny.save(tmp_path / "people.gait")
    assert Gallery(tmp_path / "people.gait").names == ["Ada"]
    for _ in range(2):
        tiny.save(tmp_path / "views.bg")
    assert os.name != "posix" or (tmp_path / "views.bg").stat().st_mode & 0o077 == 0


def test_train_and_enroll_from_the_command_line(run):
    rows = ["person,walk,path"]
    for person in range(3):
        Path(f"others/{person:03}").mkdir(parents=True)
        for view in 54, 90:
            np.save(f"others/{person:03}/{view}.npy", masks(person, view))
            rows.append(f"{person:03},{view},others/{person:03}/{view}.npy")
    Path("others/000/broken.npy").write_bytes(b"no")
    Path("others.csv").write_text("\n".join(rows))
    common = "--steps", 3, "--people", "0-1", "--jobs", 1
    trained = run("train", "views.bg", "--from", "others", *common, "--json")
    assert json.loads(trained.stdout)["recordings"] == 4
    assert ("broken.npy" in trained.stderr, "fewer than 12" in trained.stderr) == (True, True)
    assert run("train", "same.bg", "--data", "others.csv", *common).exit_code == 0
    assert Path("same.bg").read_bytes() == Path("views.bg").read_bytes()

    run("enroll", "a.gait", "Chen", "others/002/90.npy", "--background", "views.bg")
    run("enroll", "b.gait", "--background", "views.bg")
    assert Gallery("a.gait").background.people == Gallery("b.gait").background.people == 2
    run("train", "other.bg", "--from", "others", "--steps", 1, "--jobs", 1)
    failed = run("enroll", "a.gait", "Ben", "side=others/001/90.npy", "--background", "other.bg")
    assert (failed.exit_code, Gallery("a.gait").background.people) == (2, 2)
    assert run("train", "a.gait", "--from", "others").exit_code == 2
    assert run("identify", "a.gait", "others/002/90.npy").stdout.startswith("Chen")


@pytest.fixture(scope="module")
def corpus():
    corpus = Corpus()
    for person in range(6):
        for take in 1, 2, 3:
            for view in 54, 90:
                corpus.add(
                    Key(NAMES[person], str(take), str(view)), silhouettes(person, view, take=take)
                )
    corpus.add(Key("Ada", "4", "54"), "too short")
    return corpus


RULES = Protocol("across", ("1", "2"), {"new": ("3", "4")}, across=True)


def test_evaluating_across_views_gives_a_gallerys_answers(background, gallery, corpus, tmp_path):
    report = gaitdyn.evaluate(corpus, RULES, background=background, jobs=1)
    result = report.result("fused", 90, "new", probe_cameras=54)
    found = gallery.identify(walk(0, 54, take=3))
    expected = [each.score for each in sorted(found.ranking, key=lambda each: each.name)]
    np.testing.assert_allclose(result.scores[0], expected, atol=1e-5)
    assert result.chances[0] == pytest.approx(found.false_name_chance, rel=1e-3)
    assert (result.rank().total, result.unscored, report.crossed("fused", "new").total) == (
        7,
        1,
        13,
    )
    assert report.matrix("fused", "new")[1, 0] == result.rank().percent
    assert f"\n90{result.rank().percent:17.0f}  100" in to_table(report)
    draw_report(report, tmp_path)
    assert (tmp_path / "across.png").exists()


def test_a_camera_may_only_enrol_or_only_probe(corpus, tmp_path):
    apart = corpus.only(lambda key: (key.camera == "90") == (key.walk in "12"))
    report = gaitdyn.evaluate(apart, RULES, "gei", jobs=1)
    assert (report.results, report.crossed("gei", "new").total) == ([], 7)
    assert to_table(report).startswith("Rank-1 % of gei")
    draw_report(report, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["across.png"]


def test_a_protocol_trains_its_own_background_and_refuses_one_that_saw_the_probes(
    corpus, monkeypatch
):
    monkeypatch.setattr("gaitdyn.crossview.training._MOST_STEPS", 3)
    report = gaitdyn.evaluate(corpus, replace(RULES, background=("Emil", "Fay")), jobs=1)
    assert report.across[0].people == NAMES[:4]
    leaky = train_background({n: [walk(p, take=3), walk(p, 0)] for p, n in enumerate("ab")})
    with pytest.raises(InputError, match="trained on Ada/3/90"):
        gaitdyn.evaluate(corpus, RULES, background=leaky, jobs=1)
