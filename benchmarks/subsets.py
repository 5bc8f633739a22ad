"""Whichever of CASIA-B's people and views are there, or the part of them that is asked for."""

import argparse
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from gaitdyn import GaitWarning
from gaitdyn.evaluation import Corpus, Key, Protocol, read_corpus

PEOPLE, VIEWS = 124, 11

#: The standard split fits on the people up to this one.
LAST_FITTED = 74

# With fewer people than this on either side of that split, the people are split in its proportion.
_FEWEST_IN_A_PART = 4


def add_subset_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--people", default=(), help="of CASIA-B, as in 1-20; by default, all")
    parser.add_argument("--views", nargs="+", default=(), help="in degrees; by default, all")


@dataclass(frozen=True)
class Subset:
    corpus: Corpus

    @classmethod
    def read(cls, folder: Path, args: argparse.Namespace) -> Self:
        """By the command's `--people`, `--views` and `--write`."""
        corpus, _ = read_corpus(folder, "casia-b-views", cameras=args.views, people=args.people)
        return cls(corpus).checked(args)

    def narrowed(self, args: argparse.Namespace) -> Self:
        """The same, of what is read already."""
        rules = Protocol.load("casia-b-views").narrowed(args.views, args.people)
        return self.only(rules.uses).checked(args)

    def checked(self, args: argparse.Namespace) -> Self:
        if args.write and (len(self.people), len(self.views)) != (PEOPLE, VIEWS):
            raise SystemExit("Published figures are of all of CASIA-B. Leave out --write.")
        print(f"CASIA-B: {len(self.people)} people, views {', '.join(self.views)}", flush=True)
        # The protocols would say again and again which views are missing.
        warnings.filterwarnings("ignore", "left out for lack", GaitWarning)
        return self

    def only(self, is_wanted: Callable[[Key], bool]) -> Self:
        return replace(self, corpus=self.corpus.only(is_wanted))

    @cached_property
    def people(self) -> list[str]:
        return sorted({key.person for key in self.corpus})

    @cached_property
    def views(self) -> list[str]:
        return sorted({key.camera for key in self.corpus.packed})

    @property
    def fitted(self) -> list[str]:
        """People 001-074, or the first three fifths of those who are there."""
        usual = [person for person in self.people if int(person) <= LAST_FITTED]
        if min(len(usual), len(self.people) - len(usual)) >= _FEWEST_IN_A_PART:
            return usual
        return self.people[: len(self.people) * LAST_FITTED // PEOPLE]

    @property
    def tested(self) -> list[str]:
        return self.people[len(self.fitted) :]

    @property
    def pairs(self) -> list[str]:
        """The standard rigs at right angles, of those views that are there."""
        rigs = Protocol.load("casia-b-pairs").cameras
        return ["+".join(rig) for rig in rigs if set(rig) <= set(self.views)]

    def nearest(self, *angles_deg: int) -> list[str]:
        """The views that are nearest to some angles, each once."""
        each = (min(self.views, key=lambda view: abs(int(view) - angle)) for angle in angles_deg)
        return list(dict.fromkeys(each))

    def split(self, name: str, rigs: Sequence[str]) -> Protocol:
        """A built-in protocol, for these rigs and with this subset's own two parts."""
        rules = Protocol.load(name).narrowed(rigs, self.tested)
        return replace(rules, background=tuple(self.fitted))
