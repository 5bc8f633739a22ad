"""Lets any recognizer rank the gallery."""

from collections.abc import Sequence

import numpy as np

from gaitdyn.accounts import Account, Candidates
from gaitdyn.base.arrays import FloatArray
from gaitdyn.matching.population import Population
from gaitdyn.recognizer import Recognizer
from gaitdyn.walk import Walk


class Adapter:
    """A recognizer's model of everyone. It is fitted whole after every change, and kept."""

    def __init__(
        self,
        population: Population,
        revision: int,
        recognizer: Recognizer,
        cohort: Sequence[Sequence[Walk]] = (),
    ) -> None:
        key = f"{recognizer!r} beside {len(cohort)}"
        contents, arrays = population.model(key)
        if arrays is None:
            contents, people = population.everyone()
        if contents.revision != revision:
            raise population.changed()
        self._people = len(contents.names)
        if arrays is None:
            self._model = recognizer.fit([*people, *cohort])
            population.keep_model(key, self._model.to_arrays, revision)
            return
        try:
            self._model = recognizer.load(arrays)
        except (KeyError, TypeError, ValueError) as error:
            raise population.damaged("a fitted model is incomplete") from error

    def score(self, walk: Walk) -> FloatArray:
        """Everyone's similarity."""
        return np.asarray(self._model.score(walk), float)[: self._people]

    def explain(self, walk: Walk, candidates: Candidates) -> list[Account]:
        """The model's accounts, if it can give any."""
        return self._model.explain(walk, candidates) if hasattr(self._model, "explain") else []
