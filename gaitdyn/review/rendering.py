"""The templates, and the pictures that they show."""

from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from gaitdyn.gallery import Gallery
from gaitdyn.pictures.strips import as_png, strip
from gaitdyn.sources.passage_files import read_passage
from gaitdyn.walk import Walk

if TYPE_CHECKING:
    from jinja2 import Template

_FRAMES_SHOWN = 3


@cache
def template(name: str) -> "Template":
    """Whatever is put into it stays text."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(name)


def stylesheet() -> str:
    """For a page that stands alone."""
    return (files(__package__) / "static" / "page.css").read_text("utf-8")


def silhouettes_png(walk: Walk) -> bytes:
    """A few frames of one step."""
    return as_png(strip(walk.views[walk.cameras[0]], _FRAMES_SHOWN))


def member_png(gallery: Gallery, name: str, cameras: str) -> bytes:
    """Of their latest walk, by the first of a passage's cameras if that has seen them."""
    walks = gallery.walks(name)
    camera = cameras.split(" + ")[0]
    alike = [
        walk.with_views({camera: walk.views[camera]}) for walk in walks if camera in walk.views
    ]
    return silhouettes_png((alike or walks)[-1])


def snapshot_jpeg(path: Path) -> bytes | None:
    """Of a kept passage, if it has one."""
    return next(iter(read_passage(path).snapshots.values()), None)
