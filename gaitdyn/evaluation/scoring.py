"""Fits one method on one rig's gallery, and scores the probes."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self, cast

import numpy as np

from gaitdyn.arrays import FloatArray
from gaitdyn.evaluation.corpus import Corpus
from gaitdyn.evaluation.layouts import Key
from gaitdyn.evaluation.protocol import Protocol, Rig
from gaitdyn.gallery.decision import is_own_witness
from gaitdyn.gallery.viewpoints import Viewpoints
from gaitdyn.parallel import thread_map
from gaitdyn.recognizer import CameraModels, Recognizer
from gaitdyn.silhouettes import Silhouettes
from gaitdyn.silhouettes.summaries import sketch
from gaitdyn.walk import Walk


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """Every probe against every enrolled person.

    Attributes
    ----------
    values : ndarray of shape (walks, 1 or 2, people)
        The scores and, from a method that is its own witness, the evidence.
    """

    people: list[str]
    walks: list[tuple[str, str]]
    values: FloatArray
    probe_s: float

    @classmethod
    def of(
        cls,
        people: list[str],
        walks: list[tuple[str, str]],
        rows: Iterable[tuple[FloatArray, float]],
    ) -> Self:
        """From each probe's values and the time that they took; NaN if it could not be read."""
        values, times_s = zip(*rows, strict=True)
        timed = [each for each in times_s if not np.isnan(each)]
        return cls(people, walks, np.array(values, np.float32), sum(timed) / max(len(timed), 1))

    @classmethod
    def mean(cls, tables: Sequence[Self]) -> Self:
        """The mean over cameras, each of which may lack some people and some probes."""
        people = sorted({person for table in tables for person in table.people})
        walks = sorted({walk for table in tables for walk in table.walks})
        rows, columns = ({item: i for i, item in enumerate(items)} for items in (walks, people))
        layers = range(tables[0].values.shape[1])
        totals = np.zeros((len(walks), len(layers), len(people)), np.float32)
        counts = np.zeros_like(totals)
        for table in tables:
            block = np.ix_(
                [rows[w] for w in table.walks], layers, [columns[p] for p in table.people]
            )
            totals[block] += np.nan_to_num(table.values)
            counts[block] += ~np.isnan(table.values)
        means = totals / np.where(counts, counts, np.float32("nan"))
        return cls(people, walks, means, sum(table.probe_s for table in tables))


def score_probes(method: Recognizer, corpus: Corpus, rules: Protocol, rig: Rig) -> ScoreTable:
    """The background is fitted like the gallery, and its scores are then dropped."""
    gallery = walks_by_person(corpus, filter(rules.in_gallery, corpus), rig)
    background = walks_by_person(corpus, (k for k in corpus if rules.is_background(k.person)), rig)
    model = method.fit([*gallery.values(), *background.values()])
    people, judges = list(gallery), is_own_witness(method)
    del gallery, background
    viewpoints = _viewpoints(corpus, rules)

    def score(probe: tuple[str, str]) -> tuple[FloatArray, float]:
        walk = corpus.walk(*probe, rig)
        if walk is None:
            return np.full((1 + judges, len(people)), np.nan), np.nan
        start = time.thread_time()
        values = cast(CameraModels, model).judge(walk) if judges else model.score(walk)[None]
        values = values[:, : len(people)]
        if judges:
            values = np.array([values[0], viewpoints.checked(walk, people, values)])
        return values, time.thread_time() - start

    walks = sorted({(key.person, key.walk) for key in corpus if rules.is_probe(key)})
    return ScoreTable.of(people, walks, thread_map(score, walks))


def _viewpoints(corpus: Corpus, rules: Protocol) -> Viewpoints:
    enrolled = sorted(filter(rules.in_gallery, corpus.packed))

    def views(person: str, camera: str) -> list[Silhouettes]:
        keys = (key for key in enrolled if (key.person, key.camera) == (person, camera))
        return [walk.views[camera] for walk in walks_by_person(corpus, keys, (camera,))[person]]

    return Viewpoints(
        lambda camera: sorted({key.person for key in enrolled if key.camera == camera}),
        lambda person, camera: np.array(list(map(sketch, views(person, camera)))),
        views,
    )


def walks_by_person(corpus: Corpus, keys: Iterable[Key], rig: Rig) -> dict[str, list[Walk]]:
    """The walks that `keys` belong to, as a rig saw them."""
    people: dict[str, list[Walk]] = {}
    for person, name in sorted({(key.person, key.walk) for key in keys}):
        if (walk := corpus.walk(person, name, rig)) is not None:
            people.setdefault(person, []).append(walk)
    return people
