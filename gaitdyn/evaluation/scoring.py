"""Enrols one rig's walks, and puts the probes through the gallery's own pipeline."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np

from gaitdyn.arrays import FloatArray
from gaitdyn.crossview import Background
from gaitdyn.evaluation.corpus import Corpus
from gaitdyn.evaluation.layouts import Key
from gaitdyn.evaluation.protocol import Protocol, Rig, matches
from gaitdyn.evaluation.report import Result
from gaitdyn.gallery.database import Database
from gaitdyn.gallery.store import Store
from gaitdyn.matching.pipeline import LONGEST_SHORTLIST, Pipeline
from gaitdyn.parallel import thread_map
from gaitdyn.recognizer import Recognizer
from gaitdyn.walk import Walk


class _Outcome(NamedTuple):
    similarity: FloatArray
    chance: float = 1.0
    seconds: float = np.nan


def probe_gallery(
    methods: Sequence[Recognizer],
    background: Background | None,
    corpus: Corpus,
    rules: Protocol,
    rig: Rig,
    probing: Sequence[Rig],
) -> list[Result]:
    """For each method and each of `probing`, whose cameras pass for the gallery's.

    Any background people in the corpus are the cohort.
    """
    cohort = walks_by_person(corpus, (k for k in corpus if rules.is_background(k.person)), rig)
    results: list[Result] = []
    with closing(Database(None, create=True)) as database:
        store = Store(database)
        store.add(walks_by_person(corpus, filter(rules.in_gallery, corpus), rig))
        for method in methods:
            pipeline = Pipeline(
                store, store.contents(), method, background, LONGEST_SHORTLIST, [*cohort.values()]
            )
            for cameras in probing:
                results += _results(pipeline, method.name, corpus, rules, rig, cameras)
    return results


def _results(
    pipeline: Pipeline, method: str, corpus: Corpus, rules: Protocol, rig: Rig, cameras: Rig
) -> Iterator[Result]:
    people, renamed = list(pipeline.contents.names), dict(zip(cameras, rig, strict=True))

    def outcome(probe: tuple[str, str]) -> _Outcome:
        similarity = np.full(len(people), np.nan, np.float32)
        if (walk := corpus.walk(*probe, cameras)) is None:
            return _Outcome(similarity)
        start = time.thread_time()
        found = pipeline.compare(Walk({renamed[c]: view for c, view in walk.views.items()}))
        similarity[[pipeline.places[name] for name in found.names]] = found.similarity
        return _Outcome(similarity, found.chance(found.best), time.thread_time() - start)

    probes = sorted(
        {(k.person, k.walk) for k in corpus if k.camera in cameras and rules.is_probe(k)}
    )
    scores, chances, seconds = map(np.array, zip(*thread_map(outcome, probes), strict=True))
    probe_s = float(np.nansum(seconds) / max(np.count_nonzero(~np.isnan(seconds)), 1))
    readable = ~np.isnan(scores).all(axis=1)
    is_stranger = np.array([rules.is_stranger(person) for person, _ in probes])
    for label, patterns in rules.probes.items():
        chosen = np.array([matches(walk, patterns) for _, walk in probes])
        members, strangers = np.flatnonzero(chosen & ~is_stranger), chosen & is_stranger & readable
        if len(members):
            own = [probes[row] for row in members], people, scores[members], chances[members]
            yield Result(
                method, "+".join(rig), label, *own, chances[strangers], probe_s, "+".join(cameras)
            )


def walks_by_person(corpus: Corpus, keys: Iterable[Key], rig: Rig) -> dict[str, list[Walk]]:
    """The walks that `keys` belong to, as a rig saw them."""
    people: dict[str, list[Walk]] = {}
    for person, name in sorted({(key.person, key.walk) for key in keys}):
        if (walk := corpus.walk(person, name, rig)) is not None:
            people.setdefault(person, []).append(walk)
    return people
