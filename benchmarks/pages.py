"""Puts a benchmark's tables into the docs, between <!-- name --> and <!-- /name -->."""

import argparse
import os
import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from gaitdyn.dynamics import available_kernels

DOCS = Path(__file__).parents[1] / "docs"


def command_line(description: str | None) -> argparse.ArgumentParser:
    """A parser with the option that every benchmark has."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--write", action="store_true", help="also update the docs")
    return parser


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Markdown."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def hardware() -> str:
    """The machine, as a sentence."""
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    cpu = named[1] if named else platform.machine()
    return f"{cpu}, {os.cpu_count()} cores, `{available_kernels()[0]}` kernels"


def publish(page: str, name: str, text: str, write: bool) -> None:
    """Print a block and, if asked, replace it in a page."""
    print(f"\n## {name}\n\n{text}", flush=True)
    if write:
        start, end = f"<!-- {name} -->", f"<!-- /{name} -->"
        before, rest = (DOCS / page).read_text(encoding="utf-8").split(start)
        after = rest.split(end)[1]
        (DOCS / page).write_text(f"{before}{start}\n\n{text}\n\n{end}{after}", encoding="utf-8")
