import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from panels import image_in, likeness, saved_part, titled
from walkers import masks, silhouettes

from gaitdyn import Gallery, InputError, evaluate
from gaitdyn.evaluation import Corpus, Key, Protocol, built_in_protocols

NAMES = ["=1+1", "O'Neil; DROP TABLE people", "../../李 $x^$", 'A "B", C']
RULES = Protocol("own", gallery=("1", "2"), probes={"new": ("3",)}, cameras=(("90",), ("0", "90")))


@pytest.fixture(scope="module")
def corpus():
    corpus = Corpus()
    for person in range(4):
        for take in 1, 2, 3:
            for view in 0, 90:
                corpus.add(
                    Key(f"{person:03}", str(take), f"{view:03}"),
                    silhouettes(person, view, take=take),
                )
    return corpus


@pytest.fixture
def manifest(run):
    with Path("set.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["person", "walk", "path"])
        for person, name in enumerate(NAMES):
            for take, walk in enumerate(["G-A-R-NB-t1", "G-A-L-NB-t1", "C-B-R-NB-t2"]):
                np.save(f"{person}{take}.npy", masks(person, take=take))
                table.writerow([name, walk, f"{person}{take}.npy"])
    return Path("set.csv")


@pytest.mark.parametrize("method", ["fused", "width-dynamics"])
def test_scores_are_those_of_a_gallery(corpus, method):
    gallery = Gallery()
    for key in corpus:
        if key.walk != "3" and key.camera == "000":
            gallery.enroll(key.person, corpus.walk(key.person, key.walk, ["000", "090"]))
    found = gallery.identify(corpus.walk("002", "3", ["000", "090"]), method)
    result = evaluate(corpus, RULES, method, jobs=1).result(method, "0+90", "new")
    expected = [each.score for each in sorted(found.ranking, key=lambda each: each.name)]
    np.testing.assert_allclose(result.scores[2], expected, atol=1e-6)
    assert (str(result.rank()), result.chance()) == ("100.0 (4/4)", 25)


@pytest.mark.refits
def test_any_number_of_jobs_gives_the_same_scores(corpus):
    one, two = (evaluate(corpus, RULES, ["fused", "gei"], jobs=jobs).results for jobs in (1, 2))
    assert len(one) == 4
    for first, second in zip(one, two, strict=True):
        np.testing.assert_array_equal(first.scores, second.scores)


def test_the_background_is_learned_from_but_is_no_candidate(corpus):
    alone = evaluate(corpus, RULES, "ehi-bands", cameras=90, people="2-3", jobs=1).results[0]
    rules = Protocol("split", RULES.gallery, RULES.probes, background=("0-1",))
    helped = evaluate(corpus, rules, "ehi-bands", cameras=90, jobs=1).results[0]
    assert helped.people == alone.people == ["002", "003"]
    assert not np.allclose(helped.scores, alone.scores)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "gallery = [1, 2]\nprobes = ['02', 3]",
            "walk 2 of person 000 is in the gallery and is a probe",
        ),
        ("gallery = '*'\n[probes]\nnew = 3", "must not overlap"),
        ("background = '0-1'\npeople = '1-3'\ngallery = 1\nprobes = 3", "001 is in the background"),
        ("galery = 1\nprobes = 3", "no setting 'galery'"),
        ("gallery = 1", "needs a gallery and probes"),
        ("gallery = 1\n[probes]\nnew = 3\npeople = 2", "people must stand above"),
        ("gallery = 1.5\nprobes = 3", "list of names"),
        ("gallery = nm-01", "line 1"),
        pytest.param("gallery = " + "9" * 5000, "digits", id="a huge number"),
        ("gallery = 8\nprobes = 3", "'8' in gallery matches no walk in the data"),
        ("gallery = [1, 2]\nprobes = [3, 'nw']", "'nw' in probes.probes matches no walk"),
        ("gallery = 1\nprobes = 3\npeople = [0, 1, 'O02']", "'O02' in people .* nearest are '002'"),
        ("gallery = 1\nprobes = 3\nstrangers = [3, 30]", "'30' in strangers matches no person"),
        ("gallery = 1\nprobes = 3\nbackground = '7-9'", "'7-9' in background matches no"),
        ("gallery = 1\nprobes = 3\ncameras = [90, 45]", "'45' in cameras matches no camera"),
    ],
)
def test_faulty_protocols_are_refused(corpus, tmp_path, text, cause):
    (tmp_path / "own.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        evaluate(corpus, tmp_path / "own.toml", "gei", jobs=1)


@pytest.mark.parametrize("name", list(built_in_protocols()))
def test_built_in_protocols_keep_gallery_and_probes_apart(name):
    rules = Protocol.load(name)
    keys = [Key("090", walk, "") for walk in rules.gallery]
    assert all(map(rules.in_gallery, keys))
    assert not any(map(rules.is_probe, keys))


def test_a_copy_of_a_gallery_walk_cannot_be_a_probe(manifest):
    shutil.copy("10.npy", "11.npy")
    with pytest.raises(InputError, match="same recording"):
        evaluate(manifest, "usf", "gei", jobs=1)


def test_the_command_writes_tables_and_plots_in_which_names_stay_text(run, manifest, drawn):
    Path("32.npy").write_text("lost")
    methods = "--method", "gei", "--method", "ehi-bands"
    done = run("evaluate", manifest, "--protocol", "usf", *methods, "--jobs", 1, "--out", "out")
    assert "100.0 (4/4)" in done.stdout
    assert "p (McNemar)" in done.stdout
    assert "32.npy" in done.stderr

    saved = json.loads(Path("out/results.json").read_text())
    cells = [
        (each["probes"], each["rank1_hits"], each["total"], each["unscored"])
        for each in saved["results"]
    ]
    assert cells == [("A", 4, 4, 0), ("L", 3, 4, 1)] * 2
    assert saved["results"][1]["cmc"] == [0.75] * 4
    with Path("out/probes.csv").open(encoding="utf-8-sig", newline="") as file:
        assert {row["person"] for row in csv.DictReader(file)} == {"'=1+1", *NAMES[1:]}

    accuracy, cmc, roc, _, confusion = drawn
    for probes, percent in ("A", 100), ("L", 75):
        (axes,) = titled(accuracy, probes)
        assert [bars.lines[0].get_ydata().tolist() for bars in axes.containers] == [[percent]] * 2
        (axes,) = titled(cmc, probes)
        assert [line.get_ydata().tolist() for line in axes.lines] == [[percent] * 4] * 2
    (axes,) = titled(roc, "A")
    assert [line.get_ydata()[-1] for line in axes.lines] == [100, 100]
    for plot, picture in ("accuracy", accuracy), ("cmc", cmc), ("roc", roc):
        # A grid is lighter than any curve.
        assert saved_part(f"out/{plot}.png", *titled(picture, "A"))[2:-4, 4:].min() < 180
    (axes,) = titled(confusion, "gei")
    assert "=1+1" in [label.get_text() for label in axes.get_xticklabels()]
    counts = image_in(axes)
    assert sorted(counts.diagonal()) == [1, 2, 2, 2]
    assert counts.sum() == 7
    assert likeness("out/confusion.png", axes) < -0.9


def test_a_probe_seen_by_one_camera_of_a_pair_still_counts(corpus):
    partial = corpus.only(lambda key: key != Key("001", "3", "000"))
    result = evaluate(partial, RULES, "gei", jobs=1).result("gei", "0+90", "new")
    assert result.rank().hits == 4
