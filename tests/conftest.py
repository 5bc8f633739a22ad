import os
from contextlib import nullcontext
from pathlib import Path

import fits
import pytest
from click.testing import CliRunner
from hypothesis import settings

from gaitdyn import limit_threads
from gaitdyn.cli import main
from gaitdyn.segmenters.person import files, networks

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def plain_install(request, monkeypatch, tmp_path_factory):
    """The same defaults on every machine: no person model, unless a test asks for it."""
    if "person_model" not in request.fixturenames:
        empty = tmp_path_factory.getbasetemp() / "no-model"
        monkeypatch.setattr(files, "model_folder", lambda: empty)
        monkeypatch.setattr(networks, "_interpreters", networks._Interpreters())
        monkeypatch.setenv("XDG_CACHE_HOME", str(empty))


@pytest.fixture(autouse=True)
def remembered_fits(request, monkeypatch):
    if not request.node.get_closest_marker("refits") and "real_data" not in request.fixturenames:
        fits.remember(monkeypatch)


@pytest.fixture(autouse=True)
def own_core(request):
    """Beside other workers, the long tests' threads would only spin for each other's cores."""
    is_long = {"real_data", "person_model"} & set(request.fixturenames)
    with limit_threads(1) if is_long and "PYTEST_XDIST_WORKER" in os.environ else nullcontext():
        yield


@pytest.fixture(scope="session")
def person_model():
    if not files.is_installed():
        pytest.skip('needs pip install ".[person]" and gaitdyn fetch-model')


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the command in an empty folder. Any exception but an exit fails the test."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def drawn(monkeypatch):
    """For each picture that is saved, in order: its panels, as (title, axes)."""
    from matplotlib.figure import Figure

    pictures = []
    save = Figure.savefig

    def save_and_note(figure, *given, **named):
        save(figure, *given, **named)
        pictures.append([(axes.get_title("left"), axes) for axes in figure.axes])

    monkeypatch.setattr(Figure, "savefig", save_and_note)
    return pictures


@pytest.fixture(scope="session")
def real_data():
    """The folder that datasets/README.md describes."""
    if not os.environ.get("GAITDYN_DATA"):
        pytest.skip("GAITDYN_DATA names no folder")
    return Path(os.environ["GAITDYN_DATA"])
