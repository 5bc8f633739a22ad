"""What an evaluation found."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from gaitdyn.base.arrays import FloatArray, IntArray
from gaitdyn.errors import InputError
from gaitdyn.evaluation import metrics
from gaitdyn.evaluation.layouts import Key, loosely
from gaitdyn.evaluation.metrics import PairedTest, Rate, Roc
from gaitdyn.evaluation.protocol import Protocol
from gaitdyn.gallery import DEFAULT_FALSE_NAME_RATE


@dataclass(frozen=True, eq=False)
class Result:
    """One method, on one rig, on one set of probes.

    Attributes
    ----------
    cameras : str
        The rig, as ``090`` or ``000+090``.
    walks : list of (person, walk)
        The probes.
    people : list of str
        The gallery.
    scores : ndarray of shape (walks, people)
        NaN for a probe that could not be read, or a person whom its cameras never saw.
    chances, stranger_chances : ndarray
        The false-name chance of the best candidate, for `walks` and for the strangers' walks.
        A name is given where it does not exceed the rate set.
    probe_s : float
        The time to score one probe on one core.
    probe_cameras : str
        The rig that saw the probes. It differs from `cameras` only in `Report.across`.
    """

    method: str
    cameras: str
    probes: str
    walks: Sequence[tuple[str, str]]
    people: Sequence[str]
    scores: FloatArray
    chances: FloatArray
    stranger_chances: FloatArray
    probe_s: float
    probe_cameras: str

    @cached_property
    def truth(self) -> IntArray:
        """Each probe's place in `people`, or −1."""
        places = {person: place for place, person in enumerate(self.people)}
        return np.array([places.get(person, -1) for person, _ in self.walks])

    @cached_property
    def ranks(self) -> FloatArray:
        """The true person's rank for each probe; infinite if they got no score."""
        return metrics.ranks(self.scores, self.truth)

    @cached_property
    def best(self) -> list[str | None]:
        """The best candidate for each probe."""
        return [
            None if np.isnan(row).all() else self.people[int(np.nanargmax(row))]
            for row in self.scores
        ]

    @cached_property
    def roc(self) -> Roc | None:
        """None with only one person in the gallery."""
        return metrics.roc(self.scores, self.truth)

    @property
    def cmc(self) -> FloatArray:
        """The share of probes found within each rank."""
        return metrics.cmc(self.ranks, len(self.people))

    @property
    def map_percent(self) -> float:
        """Mean average precision, over rankings of people."""
        return metrics.mean_average_precision(self.ranks)

    @property
    def unscored(self) -> int:
        """Probes that count as misses because they, or their person's gallery, were unreadable."""
        return int(np.isinf(self.ranks).sum())

    def rank(self, rank: int = 1) -> Rate:
        """Probes whose person is among the first `rank` candidates."""
        return Rate(int((self.ranks <= rank).sum()), len(self.ranks))

    def named(self, false_name_rate: float = DEFAULT_FALSE_NAME_RATE) -> Rate:
        """Members' probes that get their own name."""
        return Rate(
            int(((self.ranks == 1) & (self.chances <= false_name_rate)).sum()), len(self.ranks)
        )

    def misnamed(self, false_name_rate: float = DEFAULT_FALSE_NAME_RATE) -> Rate:
        """Members' probes that get another's name."""
        return Rate(
            int(((self.ranks > 1) & (self.chances <= false_name_rate)).sum()), len(self.ranks)
        )

    def strangers_named(self, false_name_rate: float = DEFAULT_FALSE_NAME_RATE) -> Rate:
        """Strangers' readable probes that get a name."""
        return Rate(
            int((self.stranger_chances <= false_name_rate).sum()), len(self.stranger_chances)
        )

    def chance(self, rank: int = 1) -> float:
        """What guessing would reach, in percent."""
        return 100 * min(1, rank / len(self.people))


@dataclass(frozen=True, eq=False)
class Mean:
    """One method's results on one set of probes, over several rigs. Every probe counts alike."""

    method: str
    probes: str
    results: Sequence[Result]

    @property
    def map_percent(self) -> float:
        """Mean average precision."""
        return metrics.mean_average_precision(np.concatenate([r.ranks for r in self.results]))

    def rank(self, rank: int = 1) -> Rate:
        """See `Result.rank`."""
        return Rate.pooled(each.rank(rank) for each in self.results)

    def named(self, false_name_rate: float = DEFAULT_FALSE_NAME_RATE) -> Rate:
        """See `Result.named`."""
        return Rate.pooled(each.named(false_name_rate) for each in self.results)


@dataclass(frozen=True, eq=False)
class Report:
    """Every `Result` of an evaluation, and why some recordings showed no walk.

    `across` holds those in which the probes come from another rig than the gallery.
    """

    protocol: Protocol
    results: Sequence[Result]
    unreadable: Mapping[Key, str]
    across: Sequence[Result] = ()

    @property
    def all_results(self) -> list[Result]:
        """`results`, then `across`."""
        return [*self.results, *self.across]

    def result(
        self, method: str, cameras: object, probes: str, probe_cameras: object = None
    ) -> Result:
        """One result. Rigs are written as in a protocol."""
        rigs = cameras, cameras if probe_cameras is None else probe_cameras
        wanted = method, probes, *(loosely(str(rig)) for rig in rigs)
        for each in self.all_results:
            if (
                each.method,
                each.probes,
                loosely(each.cameras),
                loosely(each.probe_cameras),
            ) == wanted:
                return each
        raise InputError(f"the report has no result for {method} on {cameras}, {probes}.")

    def mean(self, method: str, probes: str, cameras_per_rig: int = 1) -> Mean:
        """Over the `results` of all views, or of all rigs of another size."""
        if (found := self.means.get((cameras_per_rig, probes, method))) is None:
            raise InputError(f"the report has no such results for {method}, {probes}.")
        return found

    @cached_property
    def means(self) -> dict[tuple[int, str, str], Mean]:
        """Every `mean`, by the cameras in a rig, the probes and the method."""
        groups: dict[tuple[int, str, str], list[Result]] = {}
        for each in self.results:
            key = each.cameras.count("+") + 1, each.probes, each.method
            groups.setdefault(key, []).append(each)
        return {key: Mean(own[0].method, own[0].probes, own) for key, own in groups.items()}

    @property
    def rigs(self) -> list[str]:
        """Every rig that has a gallery or probes."""
        pairs = ((each.cameras, each.probe_cameras) for each in self.all_results)
        return list(dict.fromkeys(rig for pair in pairs for rig in pair))

    @property
    def crossings(self) -> list[tuple[str, str]]:
        """Every method and set of probes in `across`."""
        return list(dict.fromkeys((each.method, each.probes) for each in self.across))

    def matrix(self, method: str, probes: str) -> FloatArray:
        """Rank-1 in percent, by the gallery's rig and the probes', in the order of `rigs`."""
        rigs = self.rigs
        cells = np.full((len(rigs), len(rigs)), np.nan)
        for each in self.all_results:
            if (each.method, each.probes) == (method, probes):
                cells[rigs.index(each.cameras), rigs.index(each.probe_cameras)] = (
                    each.rank().percent
                )
        return cells

    def crossed(
        self, method: str, probes: str, count: Callable[[Result], Rate] = Result.rank
    ) -> Rate:
        """Rank-1, or another count, summed over all pairs of different rigs."""
        own = (each for each in self.across if (each.method, each.probes) == (method, probes))
        return Rate.pooled(map(count, own))

    def distinct(self, attribute: str) -> list[str]:
        """The values of ``method``, ``cameras`` or ``probes``, in order."""
        return list(dict.fromkeys(getattr(each, attribute) for each in self.results))

    def paired_tests(self) -> list[tuple[Result, Result, PairedTest]]:
        """Rank-1 of every two methods, on each rig and set of probes."""
        return [
            (first, second, metrics.paired_test(first.ranks == 1, second.ranks == 1))
            for first, second in combinations(self.results, 2)
            if (first.cameras, first.probes) == (second.cameras, second.probes)
        ]
