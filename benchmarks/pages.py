"""Publishes what a benchmark measured.

A block goes into the manual if a page has <!-- script: name --> and <!-- /script: name -->.
Any other goes to figures/script-name.csv, or .txt if it is no table.
"""

import argparse
import csv
import os
import platform
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from gaitdyn.dynamics import available_kernels

DOCS = Path(__file__).parents[1] / "docs"
FIGURES = Path(__file__).parent / "figures"


@dataclass(frozen=True)
class Table:
    """The header, and then the rows."""

    lines: list[list[str]]

    def __str__(self) -> str:
        header, *rows = self.lines
        lines = [header, ["---"] * len(header), *rows]
        return "\n".join("| " + " | ".join(line) + " |" for line in lines)

    def save(self, path: Path) -> None:
        with path.open("w", encoding="utf-8", newline="") as file:
            plain = ([cell.replace("`", "") for cell in line] for line in self.lines)
            csv.writer(file, lineterminator="\n").writerows(plain)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    return Table([list(map(str, line)) for line in (header, *rows)])


def command_line(description: str | None) -> argparse.ArgumentParser:
    """A parser with the option that every benchmark has."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--write", action="store_true", help="also update the published figures")
    return parser


def hardware() -> str:
    """The machine, as a sentence."""
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    cpu = named[1] if named else platform.machine()
    return f"{cpu}, {os.cpu_count()} cores, `{available_kernels()[0]}` kernels"


def publish(name: str, block: Table | str, write: bool) -> None:
    """Print a block and, if asked, replace the published one."""
    print(f"\n## {name}\n\n{block}", flush=True)
    if write:
        store(Path(sys.argv[0]).stem, name, block)


def store(script: str, name: str, block: Table | str) -> None:
    start, end = f"<!-- {script}: {name} -->", f"<!-- /{script}: {name} -->"
    for page in DOCS.glob("*.md"):
        before, found, rest = page.read_text(encoding="utf-8").partition(start)
        if found:
            after = rest.split(end)[1]
            page.write_text(f"{before}{start}\n\n{block}\n\n{end}{after}", encoding="utf-8")
            return
    FIGURES.mkdir(exist_ok=True)
    stem = re.sub(r"\W+", "-", f"{script} {name}").lower()
    if isinstance(block, Table):
        block.save(FIGURES / f"{stem}.csv")
    else:
        (FIGURES / f"{stem}.txt").write_text(f"{block}\n", encoding="utf-8")
