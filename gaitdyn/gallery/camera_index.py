"""One camera's `fused` model, kept person by person so that it can grow and be read in part.

The basis (the shape space and the state's axes) is learned from a sample of the gallery. Each
person's part is learned in it, from their own walks alone.
"""

import hashlib
from functools import cached_property

import numpy as np

from gaitdyn.arrays import Arrays, FloatArray, IntArray, pack_arrays, unpack_arrays
from gaitdyn.dynamics.shapes import StateMap
from gaitdyn.ehi import bands
from gaitdyn.ehi.strangers import Circumstances
from gaitdyn.gallery import parts
from gaitdyn.gallery.fused import FusedModel
from gaitdyn.gallery.parts import FUSED, Part
from gaitdyn.gallery.roster import Roster
from gaitdyn.gallery.store import Store
from gaitdyn.parallel import thread_map
from gaitdyn.recognizer import spread_sample
from gaitdyn.silhouettes import Silhouettes

#: Raise this when a built-in model's arrays change their meaning, so that kept ones are refitted.
MODEL_VERSION = 1

# A basis of few people is learned anew at every change; another, once the walks have grown so much.
_FEW_PEOPLE, _GROWTH = 32, 1.25

# These bound the memory of fitting.
_PEOPLE_IN_BASIS, _WALKS_EACH = 256, 8


class CameraIndex(Roster):
    """The people whom a camera has seen. Building one fits whatever the file lacks."""

    def __init__(self, store: Store, camera: str, refit: bool = False) -> None:
        super().__init__(store, camera)
        self._at_hand: dict[int, list[Silhouettes]] = {}
        tag, basis = (not refit and self._kept_basis()) or self._new_basis()
        self.states = self._checked(StateMap.from_arrays, basis)
        self._steadiness = self._checked(lambda arrays: float(arrays["steadiness"]), basis)
        self._complete(tag)
        self._at_hand.clear()

    def templates(self, places: IntArray) -> bands.BandTemplates:
        """The `ehi-bands` model of the people at some places."""
        given = Circumstances(
            len(self.people), self.walks[places], self._steadiness, self._likeness
        )
        return bands.BandTemplates.of(self.states.space, self._templates(places), given)

    def model(self, places: IntArray) -> FusedModel:
        """The whole model of the people at some places."""
        networks = self._checked(parts.unpack_networks, self._read("networks", places))
        banks = FUSED.dynamics.banks(self.states, networks)
        return FusedModel(banks, self.templates(places), FUSED.dynamics_share)

    @cached_property
    def whole_model(self) -> FusedModel:
        """Everyone's, held in memory: for small galleries."""
        return self.model(np.arange(len(self.people)))

    @cached_property
    def _likeness(self) -> tuple[float, float]:
        places = np.array(spread_sample(range(len(self.people)), bands.PEOPLE_FOR_LIKENESS))
        return bands.mutual_likeness(self._templates(places))

    def _templates(self, places: IntArray) -> FloatArray:
        return self._checked(parts.unpack_templates, self._read("template", places))

    def _kept_basis(self) -> tuple[bytes, Arrays] | None:
        row = self._shelf.basis()
        if row is None:
            return None
        basis = self._checked(unpack_arrays, row[1])
        if str(basis.get("method")) != f"{MODEL_VERSION}:{FUSED!r}":
            return None
        people, walks = self._checked(lambda arrays: arrays["size"].tolist(), basis)
        outgrown = self.walks.sum() > walks * (1 if people < _FEW_PEOPLE else _GROWTH)
        return None if outgrown else (row[0], basis)

    def _new_basis(self) -> tuple[bytes, Arrays]:
        chosen = spread_sample(self.people.tolist(), _PEOPLE_IN_BASIS)
        sample = list(
            thread_map(lambda person: spread_sample(self._views(person), _WALKS_EACH), chosen)
        )
        self._at_hand = {
            p: own for p, own in zip(chosen, sample, strict=True) if len(own) < _WALKS_EACH
        }
        states = FUSED.dynamics.state_map(sample)
        basis = states.to_arrays() | {
            "method": np.array(f"{MODEL_VERSION}:{FUSED!r}"),
            "size": np.array([len(self.people), self.walks.sum()]),
            "steadiness": np.array(bands.steadiness(states.space, sample)),
        }
        packed = pack_arrays(basis)
        tag = hashlib.sha256(packed).digest()
        self._shelf.keep_basis(tag, packed, chosen)
        return tag, basis

    def _part(self, person: int) -> Part:
        views = self._at_hand.get(person) or self._views(person)
        return parts.learn_part(self.states, person, views)
