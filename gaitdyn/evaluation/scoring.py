"""Enrols each rig's walks, and puts the probes through the gallery's own pipeline."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import NamedTuple

import numpy as np

from gaitdyn.base.arrays import FloatArray
from gaitdyn.base.parallel import thread_map
from gaitdyn.crossview import Background
from gaitdyn.evaluation.corpus import Corpus
from gaitdyn.evaluation.layouts import Key
from gaitdyn.evaluation.protocol import Protocol, Rig, matches
from gaitdyn.evaluation.report import Result
from gaitdyn.gallery.database import Database
from gaitdyn.gallery.store import Store
from gaitdyn.matching.pipeline import LONGEST_SHORTLIST, Pipeline
from gaitdyn.matching.prepared import Prepared
from gaitdyn.recognizer import Recognizer
from gaitdyn.walk import Walk


class _Outcome(NamedTuple):
    similarity: FloatArray
    chance: float = 1.0
    seconds: float = np.nan


def probe_galleries(
    methods: Mapping[str, Recognizer],
    background: Background | None,
    corpus: Corpus,
    rules: Protocol,
    rigs: Sequence[Rig],
    probing: Sequence[Rig],
) -> list[Result]:
    """For each rig's gallery, each method, and each of `probing`, whose cameras pass for the rig's.

    Any background people in the corpus are the cohort.
    """
    results: dict[Rig, list[Result]] = {rig: [] for rig in rigs}
    with ExitStack() as opened:
        stores, cohorts = {}, {}
        for rig in rigs:
            stores[rig] = Store(opened.enter_context(closing(Database(None, create=True))))
            stores[rig].add(walks_by_person(corpus, filter(rules.in_gallery, corpus), rig))
            others = (key for key in corpus if rules.is_background(key.person))
            cohorts[rig] = list(walks_by_person(corpus, others, rig).values())
        for label, method in methods.items():
            given = method, background, LONGEST_SHORTLIST
            pipelines = {
                r: Pipeline(s, s.contents(), *given, cohort=cohorts[r]) for r, s in stores.items()
            }
            for cameras in probing:
                keys = (key for key in corpus if key.camera in cameras and rules.is_probe(key))
                probes = sorted({(key.person, key.walk) for key in keys})
                rows = thread_map(partial(_outcomes, pipelines, corpus, cameras), probes)
                for rig, outcomes in zip(rigs, zip(*rows, strict=True), strict=True):
                    people = list(pipelines[rig].contents.names)
                    results[rig] += _results(label, rules, rig, cameras, people, probes, outcomes)
    return [result for own in results.values() for result in own]


def _outcomes(
    pipelines: Mapping[Rig, Pipeline], corpus: Corpus, cameras: Rig, probe: tuple[str, str]
) -> list[_Outcome]:
    walk, prepared, outcomes = corpus.walk(*probe, cameras), Prepared(), []
    for rig, pipeline in pipelines.items():
        similarity = np.full(len(pipeline.places), np.nan, np.float32)
        if walk is None:
            outcomes.append(_Outcome(similarity))
            continue
        start = time.thread_time()
        renamed = Walk({rig[cameras.index(camera)]: view for camera, view in walk.views.items()})
        found = pipeline.compare(renamed, prepared=prepared)
        similarity[[pipeline.places[name] for name in found.names]] = found.similarity
        outcomes.append(_Outcome(similarity, found.chance(found.best), time.thread_time() - start))
    return outcomes


def _results(
    method: str,
    rules: Protocol,
    rig: Rig,
    cameras: Rig,
    people: list[str],
    probes: list[tuple[str, str]],
    outcomes: Sequence[_Outcome],
) -> Iterator[Result]:
    scores, chances, seconds = map(np.array, zip(*outcomes, strict=True))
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
