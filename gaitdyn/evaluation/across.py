"""Enrols one rig in a real gallery, and probes it from that rig or from others."""

import time
from collections.abc import Sequence

import numpy as np

from gaitdyn.arrays import FloatArray
from gaitdyn.crossview import Background
from gaitdyn.crossview.training import TrainingSet, check_recordings
from gaitdyn.errors import InputError
from gaitdyn.evaluation.corpus import Corpus
from gaitdyn.evaluation.protocol import Protocol, Rig
from gaitdyn.evaluation.scoring import ScoreTable, walks_by_person
from gaitdyn.gallery.database import Database
from gaitdyn.gallery.search import LONGEST_SHORTLIST, Search
from gaitdyn.gallery.store import Store
from gaitdyn.parallel import thread_map
from gaitdyn.progress import progress
from gaitdyn.recognizer import Recognizer
from gaitdyn.walk import Walk


def train_on(corpus: Corpus, rules: Protocol, steps: int | None = None) -> Background:
    """A background from every recording of the protocol's background people."""
    keys = [key for key in sorted(corpus.packed) if rules.is_background(key.person)]
    if not keys:
        raise InputError(
            f"no walk of the background people {', '.join(rules.background)} was found."
        )
    check_recordings(len(keys))
    cameras, training_set = sorted({key.camera for key in keys}), TrainingSet()
    for person in progress(sorted({key.person for key in keys}), "preparing"):
        own = walks_by_person(corpus, (key for key in keys if key.person == person), tuple(cameras))
        training_set.add(person, own[person])
    return training_set.train(steps)


def check_unseen(background: Background, corpus: Corpus, rules: Protocol) -> None:
    """Refuse a background that learned from anyone who is tested."""
    for key, own in corpus.packed.items():
        if rules.tests(key) and background.learned_from(own.fingerprint):
            raise InputError(
                f"the background was trained on {'/'.join(filter(None, key))}, which is tested. "
                "They must not overlap."
            )


def probe_gallery(
    method: Recognizer,
    background: Background | None,
    corpus: Corpus,
    rules: Protocol,
    rig: Rig,
    probing: Sequence[Rig],
) -> list[ScoreTable]:
    """One table for each of `probing`, whose cameras pass for the gallery's: no angle is given."""
    store = Store(Database(None, create=True))
    store.set_background(background)
    gallery = walks_by_person(corpus, filter(rules.in_gallery, corpus), rig)
    store.add(gallery)
    people, search = list(gallery), Search(store, LONGEST_SHORTLIST)
    del gallery
    search.fit(method, afresh=False)

    def table(cameras: Rig) -> ScoreTable:
        def score(probe: tuple[str, str]) -> tuple[FloatArray, float]:
            if (walk := corpus.walk(*probe, cameras)) is None:
                return np.full((2, len(people)), np.nan), np.nan
            names = dict(zip(cameras, rig, strict=True))
            start = time.thread_time()
            walk = Walk({names[camera]: view for camera, view in walk.views.items()})
            return search.compare(walk, method).of(people), time.thread_time() - start

        probes = sorted(
            {(k.person, k.walk) for k in corpus if k.camera in cameras and rules.is_probe(k)}
        )
        return ScoreTable.of(people, probes, thread_map(score, probes))

    tables = list(map(table, probing))
    store.database.close()
    return tables
