"""Two closer looks at ANFIS, for comparison.py."""

from collections.abc import Callable, Sequence

import numpy as np
from pages import Table, table

from gaitdyn.base.arrays import FloatArray
from gaitdyn.base.parallel import serial_blas, thread_map
from gaitdyn.ehi import EhiAnfis, HybridLearning
from gaitdyn.evaluation import Corpus, Key, Protocol, Rate
from gaitdyn.evaluation.metrics import ranks
from gaitdyn.matching.fused import Fused
from gaitdyn.silhouettes import Silhouettes

RULES = Protocol.load("casia-b-views")
PROBES = [walk for walks in RULES.probes.values() for walk in walks]


def scored_walks(
    corpus: Corpus,
    people: int,
    rig: Sequence[str],
    gallery: Sequence[str],
    probes: Sequence[str],
    fit: Callable[[list[list[Silhouettes]]], Callable[[Silhouettes], FloatArray]],
) -> dict[Key, FloatArray]:
    """Scores of shape (cameras, people, inputs), NaN where a recording is unreadable."""

    def view(person: int, walk: str, camera: str) -> Silhouettes | None:
        found = corpus.walk(f"{person + 1:03}", walk, [camera])
        return found and found.views[camera]

    keys = sorted(
        {
            k._replace(camera="")
            for k in corpus
            if k.camera in rig and k.walk in probes and int(k.person) <= people
        }
    )
    columns = []
    for camera in rig:
        enrolled = [[v for walk in gallery if (v := view(p, walk, camera))] for p in range(people)]
        seen = [person for person, own in enumerate(enrolled) if own]
        with serial_blas:
            score = fit([enrolled[person] for person in seen])
        views = [view(int(key.person) - 1, key.walk, camera) for key in keys]
        readable = [place for place, each in enumerate(views) if each]
        found = np.array(list(thread_map(score, filter(None, views))))
        column = np.full((len(keys), people, found.shape[2]), np.nan)
        column[np.ix_(readable, seen)] = found
        columns.append(column)
    return dict(zip(keys, np.stack(columns, axis=1), strict=True))


def rates(scores: dict[Key, FloatArray], combine: Callable[[FloatArray], FloatArray]) -> list[Rate]:
    """Rank-1 for normal, bag and coat."""
    found = []
    for walks in RULES.probes.values():
        keys = [key for key in scores if key.walk in walks]
        truth = np.array([int(key.person) - 1 for key in keys])
        places = ranks(np.array([combine(scores[key]) for key in keys]), truth)
        found.append(Rate(int((places == 1).sum()), len(keys)))
    return found


def networks_alone(corpus: Corpus) -> Table:
    """Each leg state's MLP beside their ANFIS combination, at 90°."""

    def fit(people: list[list[Silhouettes]]) -> Callable[[Silhouettes], FloatArray]:
        model = EhiAnfis().fit_view(people)
        return lambda view: np.column_stack(
            [five := model.network_scores(view), five.sum(axis=1), model.score(view)]
        )

    labels = [*(f"MLP {state}" for state in range(1, 6)), "Their sum", "ANFIS"]
    rows: list[list[object]] = [[label] for label in labels]
    for people in 8, 124:
        scores = scored_walks(corpus, people, ["090"], RULES.gallery, PROBES, fit)
        for column, row in enumerate(rows):
            row += rates(scores, lambda each, column=column: each[0, :, column])
    return table(["", *(f"{n} people, {label}" for n in (8, 124) for label in RULES.probes)], rows)


def combiners(corpus: Corpus) -> Table:
    """ANFIS against the product, to combine `fused`'s parts and cameras, on people 001-074."""
    method = Fused()

    def fit(people: list[list[Silhouettes]]) -> Callable[[Silhouettes], FloatArray]:
        model = method.fit_view(people)

        def parts(view: Silhouettes) -> FloatArray:
            fused, facing = model.score_facings(model.bands.space.facings_of(view))
            own = (part.score_shape(facing) for part in (model.dynamics, model.bands))
            return np.column_stack([*own, fused])

        return parts

    def inputs(scores: FloatArray) -> FloatArray:
        """(people, cameras × parts); a camera with nothing to say repeats the other."""
        return np.hstack(np.where(np.isnan(scores), scores[::-1], scores)[..., :2])

    def product(scores: FloatArray) -> FloatArray:
        return np.where(np.isnan(scores), scores[::-1], scores)[..., 2].mean(axis=0)

    rows = []
    for rig in ["090"], ["000", "090"], ["036", "126"]:
        # The ANFIS learns from the last gallery walk, scored by a model that has not seen it.
        unseen = scored_walks(corpus, 74, rig, RULES.gallery[:-1], RULES.gallery[-1:], fit)
        samples = np.concatenate([inputs(each) for each in unseen.values()])
        genuine = np.concatenate([np.arange(74) == int(key.person) - 1 for key in unseen])
        known = ~np.isnan(samples).any(axis=1)
        anfis = HybridLearning(ridge=1e-3).fit(samples[known], genuine[known])

        scores = scored_walks(corpus, 74, rig, RULES.gallery, PROBES, fit)
        rows.append(["+".join(rig), "Product", *rates(scores, product)])
        rows.append(["+".join(rig), "ANFIS", *rates(scores, lambda s, a=anfis: a(inputs(s)))])
    return table(["Cameras", "Combiner", "Normal", "Bag", "Coat"], rows)
