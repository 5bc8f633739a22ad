import os
from pathlib import Path

import fits
import pytest
from click.testing import CliRunner
from hypothesis import settings

from gaitdyn.cli import main
from gaitdyn.segmenters.person import files

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def plain_install(request, monkeypatch, tmp_path_factory):
    """The same defaults on every machine: no person model, unless a test asks for it."""
    if "person_model" not in request.fixturenames:
        empty = tmp_path_factory.getbasetemp() / "no-model"
        monkeypatch.setattr(files, "model_folder", lambda: empty)
        monkeypatch.setenv("XDG_CACHE_HOME", str(empty))


@pytest.fixture(autouse=True)
def remembered_fits(request, monkeypatch):
    if not request.node.get_closest_marker("refits") and "real_data" not in request.fixturenames:
        fits.remember(monkeypatch)


@pytest.fixture(scope="session")
def person_model():
    if not files.is_installed():
        pytest.skip('needs pip install ".[person]" and gaitdyn fetch-model')


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the command in an empty folder. Any exception but an exit fails the test."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture(scope="session")
def real_data():
    """The folder that datasets/README.md describes."""
    if not os.environ.get("GAITDYN_DATA"):
        pytest.skip("GAITDYN_DATA names no folder")
    return Path(os.environ["GAITDYN_DATA"])
