"""Each leg state's MLP beside their ANFIS combination, for comparison.py."""

import numpy as np
from pages import Table, table
from subsets import Subset

from gaitdyn.base.parallel import serial_blas, thread_map
from gaitdyn.ehi import EhiAnfis
from gaitdyn.evaluation import Corpus, Key, Protocol, Rate
from gaitdyn.evaluation.metrics import ranks
from gaitdyn.evaluation.scoring import walks_by_person

RULES = Protocol.load("casia-b-views")
LABELS = [*(f"MLP {state}" for state in range(1, 6)), "Their sum", "ANFIS"]

#: As many as the method's paper has.
FEW_PEOPLE = 8


def rates(corpus: Corpus, camera: str) -> list[list[Rate]]:
    """Rank-1 for each set of probes, and for each of the `LABELS`."""
    enrolled = walks_by_person(corpus, filter(RULES.in_gallery, corpus), (camera,))
    places = {person: place for place, person in enumerate(enrolled)}
    with serial_blas:
        model = EhiAnfis().fit_view([[w.views[camera] for w in own] for own in enrolled.values()])

    def scores(key: Key) -> np.ndarray:
        if (walk := corpus.walk(key.person, key.walk, [camera])) is None:
            return np.full((len(LABELS), len(places)), np.nan)
        five = model.network_scores(walk.views[camera]).T
        return np.vstack([five, five.sum(axis=0), model.score(walk.views[camera])])

    found = []
    for walks in RULES.probes.values():
        keys = [key for key in corpus if key.walk in walks]
        truth = np.array([places.get(key.person, -1) for key in keys], int)
        each = np.reshape(list(thread_map(scores, keys)), (len(keys), len(LABELS), len(places)))
        firsts = [ranks(own, truth) == 1 for own in each.transpose(1, 0, 2)]
        found.append([Rate(int(own.sum()), len(keys)) for own in firsts])
    return found


def networks_alone(subset: Subset) -> Table:
    """At the view nearest to 90°, with the first few people and with all."""
    (camera,), header, columns = subset.nearest(90), [""], []
    for people in subset.people[:FEW_PEOPLE], subset.people:
        corpus = subset.corpus.only(lambda k, own=people: k.camera == camera and k.person in own)
        header += [f"{len(people)} people, {probes}" for probes in RULES.probes]
        columns += rates(corpus, camera)
    return table(header, zip(LABELS, *columns, strict=True))
