"""Scores, embeddings, explanations, plots and sweeps."""

import csv
import json
import runpy
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from walkers import NAMES, gallery_of, masks, rig_walk, silhouettes, walk

from gaitdyn import METHODS, Gallery, InputError, Walk, evaluate, plots
from gaitdyn.accounts import BandAccount, DynamicsAccount
from gaitdyn.dynamics import ByteBank, EstimatorBank, Identifier, ShapeDynamics, Trajectory
from gaitdyn.ehi import EhiAnfis, EhiBands, Gei
from gaitdyn.evaluation import read_corpus
from gaitdyn.shape import WalkPixels, with_stride

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture(scope="module")
def gallery():
    return gallery_of(4, make=rig_walk)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """A manifest of three people and two cameras, and its protocol."""
    folder, lines = tmp_path_factory.mktemp("set"), ["person,walk,camera,path"]
    for person, take, view in product(range(3), (1, 2), (0, 90)):
        np.save(folder / f"{person}{take}{view}.npy", masks(person, view, take=take))
        lines.append(f"{NAMES[person]},{take},{view},{person}{take}{view}.npy")
    (folder / "set.csv").write_text("\n".join(lines))
    (folder / "own.toml").write_text("gallery = 1\nprobes = 2")
    return folder / "set.csv", folder / "own.toml"


def test_identify_all_gives_identifys_answers_in_order(gallery):
    probes = [rig_walk(person, take=3) for person in (2, 9, 0)]
    answers = gallery.identify_all(iter(probes))
    assert answers == [gallery.identify(probe) for probe in probes]
    assert [found.name for found in answers] == ["Chen", None, "Ada"]
    assert (gallery.identify_all([]), gallery.scores([]).shape) == ([], (0, 4))
    with pytest.raises(InputError, match="expected one Walk"):
        gallery.identify_all([probes, probes])


@pytest.mark.parametrize("method", ["fused", "gei"])
def test_scores_are_the_rankings_and_reach_past_the_shortlist(tmp_path, method):
    whole, probes = gallery_of(5, tmp_path / "g.gait"), [walk(3, take=3), walk(1, take=3)]
    expected = [
        [each.score for each in sorted(found.ranking, key=lambda each: each.name)]
        for found in whole.identify_all(probes, method)
    ]
    scores = Gallery(tmp_path / "g.gait", shortlist=2).scores(probes, method)
    np.testing.assert_allclose(scores, expected, atol=1e-6)
    assert scores.argmax(axis=1).tolist() == [3, 1]


def test_embeddings_are_unit_vectors_that_pair_up_strangers_too(gallery):
    first, second = (gallery.embed([rig_walk(p, take=t) for p in range(8)]) for t in (3, 4))
    np.testing.assert_allclose(np.linalg.norm(first, axis=1), 1, atol=1e-5)
    assert (first @ second.T).argmax(axis=1).tolist() == list(range(8))
    side_only = gallery.embed(Walk({"side": silhouettes(6, take=4)}))
    assert (first @ side_only[0]).argmax() == 6


@pytest.mark.parametrize("camera", ["side", "front"])
def test_fuseds_accounts_add_up_to_identifys_scores(gallery, camera):
    probe = Walk({camera: rig_walk(1, take=3, coat=True).views[camera]})
    explanation = gallery.explain(probe)
    assert explanation.identification == gallery.identify(probe)
    bands, *banks = explanation.accounts
    explained = np.mean([np.maximum(b.explained, b.explained / 10) for b in banks], axis=0)
    scores = (np.maximum(explained, 0) + 0.01) ** 0.7 * bands.shares.sum(axis=0) ** 0.3
    ranking = explanation.identification.ranking
    assert bands.names == [each.name for each in ranking]
    np.testing.assert_allclose(scores, [each.score for each in ranking], rtol=1e-4)
    for bank in banks:
        from_traces = 1 - bank.errors[0].mean() / bank.idle_errors.mean()
        assert from_traces == pytest.approx(bank.explained[0], abs=3e-3)


@pytest.mark.parametrize(
    ("method", "numbers"), [("width-dynamics", "explained"), (EhiAnfis(8, 60), "outputs")]
)
def test_the_papers_methods_explain_their_own_scores(gallery, tmp_path, method, numbers):
    explanation = gallery.explain(rig_walk(2, take=3), method)
    np.testing.assert_allclose(
        np.mean([getattr(account, numbers) for account in explanation.accounts], axis=0),
        [each.score for each in explanation.identification.ranking],
        atol=1e-5,
    )
    plots.draw_account(explanation.accounts[0], tmp_path / "row.pdf")
    assert (tmp_path / "row.pdf").read_bytes().startswith(b"%PDF")


def test_a_coat_silences_the_trunks_bands_and_not_the_legs(gallery):
    plain, coat = (
        gallery.explain(Walk({"side": silhouettes(0, take=3, coat=coat)})).accounts[0].shares[:, 0]
        for coat in (False, True)
    )
    assert (coat / plain)[4:8].mean() < 0.9 * (coat / plain)[11:].mean()


def test_a_camera_that_never_saw_the_best_candidate_has_no_account():
    gallery = gallery_of(2, make=rig_walk)
    gallery.enroll("Zoe", Walk({"side": silhouettes(5, take=1)}))
    accounts = gallery.explain(rig_walk(5, take=3), "shape-dynamics").accounts
    assert [(type(each), each.title[:11], each.names[0]) for each in accounts] == [
        (DynamicsAccount, "Camera side", "Zoe")
    ] * 2
    assert type(gallery.explain(rig_walk(0, take=3), "ehi-bands").accounts[1]) is BandAccount


def test_the_weights_course_ends_in_the_network_and_banks_give_networks_back():
    rng, identifier = np.random.default_rng(0), Identifier(replays=3)
    path = Trajectory.from_runs(rng.normal(size=(2, 20, 5)))
    network = identifier.learn(path, path.states[:9], 2.0)
    course = np.array(list(identifier.adapting(path, network.centres, 2.0)))
    np.testing.assert_allclose(course[-len(path) :].mean(axis=0), network.weights, atol=1e-4)
    other = identifier.learn(path, path.states[:20], 2.0)
    for bank in EstimatorBank, ByteBank:
        back = bank.from_networks([other, network]).network(1)
        np.testing.assert_allclose(back.centres[:, :5], network.centres, atol=0.02)
        np.testing.assert_allclose(back.weights[:, :5], network.weights, atol=0.02)


def test_a_drawn_stride_moves_the_feet_apart_and_keeps_the_heads_width():
    images = WalkPixels.of(silhouettes(0)).energy_images
    spans = [np.ptp(np.nonzero(with_stride(images, c)[0, 56:] > 0.3)[1]) for c in (-0.3, 0, 0.3)]
    assert spans[0] + 3 < spans[1] < spans[2] - 3
    assert with_stride(images, 0.3)[:, :10].sum() == pytest.approx(images[:, :10].sum(), rel=0.01)


def test_explain_draws_and_numbers_the_names_that_the_font_lacks(run):
    with Gallery("g.gait") as gallery:
        for person, name in enumerate(["山田 太郎", "محمد", "$x^$ Мария"]):
            gallery.enroll(name, walk(person, take=1))
    np.save("new.npy", masks(0, take=3))
    done = run("explain", "g.gait", "new.npy", "-o", "why.svg")
    assert done.stdout.startswith("山田 太郎")
    legend = {line.split(" is ")[1] for line in done.stderr.splitlines() if "] is " in line}
    assert legend == {"山田 太郎", "محمد"}
    assert "$x^$ Мария" in Path("why.svg").read_text(encoding="utf-8")
    record = json.loads(run("explain", "g.gait", "new.npy", "--json").stdout)
    (answer,) = json.loads(run("identify", "g.gait", "new.npy", "--json").stdout)
    assert record.items() >= answer.items()
    assert [look["walks"] for look in record["looks"]] == [[1]]
    assert Path(record["picture"]).exists()
    assert "only 1" in run("explain", "g.gait", "new.npy", "--passage", 2).stderr
    assert "overwrite" in run("explain", "g.gait", "new.npy", "-o", "g.gait").stderr


def test_labels_let_settings_run_together_and_each_rig_has_a_curve(data):
    corpus = read_corpus(*data, jobs=1)
    methods = {"few": ShapeDynamics(centres=4), "many": "shape-dynamics"}
    report = evaluate(corpus, methods=methods, jobs=1)
    assert not np.allclose(*(report.result(label, 90, "probes").scores for label in methods))
    for draw in plots.draw_cmc, plots.draw_roc, plots.draw_naming:
        (legend,) = draw(report).legends
        labels = [text.get_text().strip() for text in legend.get_texts()]
        assert labels == ["few, 0", "few, 90", "many, 0", "many, 90"]
    with pytest.raises(InputError, match="Label two settings"):
        evaluate(corpus, methods=methods.values())
    with pytest.raises(InputError, match="'Bne' in people"):
        evaluate(corpus, people=["Ada", "Bne"])


def test_labels_that_differ_only_in_the_middle_have_a_curve_each(data):
    labels = [f"shape-dynamics,axes=[128,96],width={width},centres=32" for width in (1, 2)]
    report = evaluate(*data, dict.fromkeys(labels, "gei"), cameras=90, jobs=1)
    assert [t.get_text().strip() for t in plots.draw_cmc(report).legends[0].get_texts()] == labels


def test_a_corpus_that_lacks_what_is_asked_of_it_is_refused(data):
    with pytest.raises(InputError, match="left out, such as Chen/"):
        evaluate(read_corpus(*data, people=NAMES[:2], jobs=1), people=NAMES[:3])


def test_a_subclass_that_fits_in_its_own_way_ranks_by_its_own_model(gallery):
    class Mine(EhiBands):
        def fit_view(self, people):
            return Gei().fit_view(people)

    probe = rig_walk(1)
    np.testing.assert_array_equal(gallery.scores(probe, Mine()), gallery.scores(probe, "gei"))


def test_the_command_takes_parameters_and_classes_and_saves_the_scores(run, data, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("own_method.py").write_text("from gaitdyn.ehi import Gei\nclass Mine(Gei): name = 'mine'")
    given = "few=shape-dynamics,centres=4,axes=[16,8],identifier.gain=1", "own_method:Mine", "GEI"
    words = [word for method in given for word in ("--method", method)]
    words += ["--cameras", 90, "--jobs", 1, "--out", "out", "--plots", "svg"]
    assert run("evaluate", data[0], "--protocol", data[1], *words).exit_code == 0

    with (
        np.load("out/scores.npz") as saved,
        Path("out/results.csv").open(encoding="utf-8-sig") as file,
    ):
        rows, scores = list(csv.DictReader(file)), saved["0/scores"]
        assert (
            saved["results"][:, 0].tolist() == [r["method"] for r in rows] == ["few", "mine", "gei"]
        )
        assert saved["0/people"].tolist() == saved["0/walks"][:, 0].tolist() == NAMES[:3]
    same = ShapeDynamics(4, (16, 8), identifier=Identifier(gain=1, replays=5))
    np.testing.assert_array_equal(
        scores, evaluate(*data, same, cameras=90, jobs=1).results[0].scores
    )
    assert len(list(Path("out").glob("*.svg"))) == 5
    assert len(json.loads(Path("out/results.json").read_text())["paired_tests"]) == 3


@pytest.mark.parametrize(
    ("method", "cause"),
    [
        ("fusd", f"one of {next(iter(METHODS))}"),
        ("shape-dynamics,centers=3", "no parameter 'centers'; it has centres"),
        ("shape-dynamics,centres=0.5", "centres takes a value like 64"),
        ("shape-dynamics,axes=[3]", "two counts of axes"),
        ("shape-dynamics,pole=1.5", "pole must lie"),
        ("width-dynamics,smoothing_samples=-1", "from 0 to 100"),
        ("fused,dynamics_share=2", "from 0 to 1"),
        ("fused,dynamics.width=nan", "width takes"),
        ("fused,dynamics_share", "as NAME=VALUE"),
        ("nowhere:Mine", "No module named"),
        ("pathlib:Path", "give a recognizer"),
    ],
)
def test_a_faulty_method_is_refused_with_its_cause(run, monkeypatch, method, cause):
    monkeypatch.setattr(sys, "path", list(sys.path))
    done = run("evaluate", "data", "--method", method)
    assert (done.exit_code, cause in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("script", "printed", "picture"),
    [
        ("two_cameras", "Ada in a coat: Ada\nBen: Ben\nA stranger: unknown", "two-cameras.png"),
        ("dynamics_or_ehi", "dynamics 100.0 (3/3), EHI 100.0 (3/3)", "dynamics-or-ehi.svg"),
        ("sweep", "width 0.5: 100.0 (6/6)", "sweep.pdf"),
    ],
    ids=["two cameras", "dynamics or EHI", "sweep"],
)
def test_the_examples_run(run, data, monkeypatch, capsys, script, printed, picture):
    monkeypatch.setattr(sys, "argv", [script, *map(str, data)])
    runpy.run_path(EXAMPLES / f"{script}.py", run_name="__main__")
    assert printed in capsys.readouterr().out
    assert Path(picture).stat().st_size > 5000
