"""The manual: its links lead somewhere, and its Python programs run."""

import re
import zipfile
from pathlib import Path

import cv2
import films
import pytest
from walkers import masks

from gaitdyn.synthetic import Scene

ROOT = Path(__file__).parents[1]
PAGES = sorted(
    page.relative_to(ROOT).as_posix()
    for pattern in ("*.md", "docs/*.md", "datasets/*.md", "benchmarks/**/*.md")
    for page in ROOT.glob(pattern)
)
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)

# For what a test cannot have: a camera, a downloaded model, and minutes of training.
STAND_INS = {
    '"rtsp://door.example/main"': '"monday.mp4"',
    'segmenter="person"': 'segmenter="scene"',
    "range(100, 140)": "range(100, 102)",
    "train_background(others)": "train_background(others, steps=2)",
}


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def prose(page):
    return FENCED.sub("", read(page))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = (ROOT / page).parent / path if path else ROOT / page
    return target.exists() and (not anchor or anchor in anchors(target))


def programs(page):
    return [code for language, code in FENCED.findall(read(page)) if language == "python"]


def run_programs(page, **given):
    """Each continues the one before."""
    names = {"__name__": __name__, **given}
    for code in programs(page):
        for original, stand_in in STAND_INS.items():
            code = code.replace(original, stand_in)
        assert "://" not in code, "a URL needs a stand-in"
        exec(compile(code, page, "exec"), names)
    return names


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))
    assert [link for link in links if not resolves(page, link)] == []


def test_every_file_of_figures_is_described():
    described = re.findall(r"`([\w-]+\.(?:csv|txt))`", read("benchmarks/figures/README.md"))
    files = {path.name for path in (ROOT / "benchmarks/figures").iterdir()}
    assert files - set(described) == {"README.md"}


def test_every_page_with_a_program_is_run_below():
    assert [page for page in PAGES if programs(page)] == ["README.md", "docs/python.md"]


def test_the_readmes_programs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    films.film(tmp_path / "ben.mp4", films.crossing(1, take=1))
    films.film(tmp_path / "monday.mp4", films.crossing(1, take=2))

    def my_frames():
        """With enough time after the walk for its answer to come."""
        for number, frame in enumerate(Scene().film([films.crossing(1, take=3, seconds=7)], [0])):
            yield "door", number / 25, frame

    run_programs("README.md", my_frames=my_frames)["gallery"].close()
    from_file, pushed = (line.split() for line in capsys.readouterr().out.splitlines())
    assert from_file[1] == "Ben"
    assert pushed[0] == "Ben"


def save_casia_b(path):
    walks = ["nm-01", "nm-02", "nm-03", "nm-04", "nm-05", "nm-06", "bg-01", "cl-01"]
    with zipfile.ZipFile(path, "w") as archive:
        for person in 1, 2:
            for take, walk in enumerate(walks):
                for number, frame in enumerate(masks(person, take=take, frames=35), start=1):
                    name = f"{person:03}/{walk}/090/{person:03}-{walk}-090-{number:03}.png"
                    archive.writestr(name, cv2.imencode(".png", frame)[1].tobytes())


def test_the_python_pages_programs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    films.film(tmp_path / "monday.mp4", films.crossing(1))
    save_casia_b(tmp_path / "GaitDatasetB-silh.zip")

    names = run_programs("docs/python.md")
    promised = re.findall(r"^print\(.*\)  # (.*)", read("docs/python.md"), re.MULTILINE)
    assert capsys.readouterr().out.splitlines()[: len(promised)] == promised
    assert len(list(tmp_path.glob("kept/**/*.passage"))) == 1
    assert (tmp_path / "why.svg").exists()
    assert names["coats"].rank(1).percent == 100
