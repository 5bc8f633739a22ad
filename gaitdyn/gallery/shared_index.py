"""Everyone's model in a background's shared space, whichever cameras saw them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from gaitdyn import _core
from gaitdyn.arrays import AnyArray, FloatArray, IntArray, unit_length
from gaitdyn.crossview import Background, SharedModel, aspects_of, sightings_of
from gaitdyn.crossview.people import VIEW_TEMPLATE, Embedding
from gaitdyn.ehi.bands import PEOPLE_FOR_LIKENESS, middle_and_spread
from gaitdyn.gallery import parts
from gaitdyn.gallery.camera_index import MODEL_VERSION
from gaitdyn.gallery.roster import Roster
from gaitdyn.gallery.store import Store
from gaitdyn.recognizer import spread_sample

# So many people show whether this gallery's are more alike than the background's.
_FEWEST_FOR_SHIFT, _FEWEST_FOR_SPREAD = 2, 8

# One person cannot show it, so a shift as between real and synthetic walkers is assumed.
_SHIFT_IF_ALONE = 1.2


class SharedIndex(Roster):
    """One revision of a gallery that has a background. Building one fits what the file lacks."""

    def __init__(self, store: Store, background: Background) -> None:
        self.revision, self.cameras = store.revision(), store.cameras()
        super().__init__(store, None)
        self.background = background
        self.places = {name: place for place, name in enumerate(self.names)}
        tag = background.tag + bytes([MODEL_VERSION])
        if self._shelf.basis() != (tag, b""):
            self._shelf.keep_basis(tag, b"", [])
        self._complete(tag)

    def shortlist(self, embeddings: Sequence[Embedding], length: int) -> IntArray:
        """The places of the people who come closest, or of everyone."""
        if len(self.people) <= length:
            return np.arange(len(self.people))
        probe = _digest(np.stack([each.template for each in embeddings]))
        return parts.best_places(_core.sketch_scores(0, self.digests, probe, -(128**2)), length)

    def judge(
        self, places: IntArray, embeddings: Sequence[Embedding], dynamics_share: float
    ) -> FloatArray:
        """`SharedModel.judge` for the people at some sorted places."""
        model = self._whole_model if len(places) == len(self.people) else self._model(places)
        scores, evidence = model.judge(embeddings, dynamics_share)
        # Away from the background's own cameras everyone looks alike, and so will strangers.
        middle, spread = self._likeness
        shift = max(middle, 0) + _SHIFT_IF_ALONE / len(self.people) ** 1.5
        return np.array([scores, (evidence - shift) / max(spread, 1)])

    @cached_property
    def _whole_model(self) -> SharedModel:
        return self._model(np.arange(len(self.people)))

    @cached_property
    def _likeness(self) -> tuple[float, float]:
        """The middle and the spread of the enrolled people's evidence for one another."""
        if len(self.people) < _FEWEST_FOR_SHIFT:
            return 0.0, 1.0
        places = np.array(spread_sample(range(len(self.people)), PEOPLE_FOR_LIKENESS))
        middle, spread = middle_and_spread(self._model(places).mutual_evidence())
        return middle, spread * (len(places) >= _FEWEST_FOR_SPREAD)

    def _model(self, places: IntArray) -> SharedModel:
        blobs = self._read("template", places)
        return SharedModel(self.background, [self._checked(self._view_templates, b) for b in blobs])

    def _view_templates(self, blob: bytes) -> AnyArray:
        view_templates = np.frombuffer(parts.unsealed(blob), VIEW_TEMPLATE)
        if (
            not 0
            <= view_templates["view"].min()
            <= view_templates["view"].max()
            < len(self.background.views)
        ):
            raise ValueError("a person's model names a view that the background lacks")
        return view_templates

    def _part(self, person: int) -> parts.Part:
        views = self._views(person)
        view_templates = aspects_of(sightings_of(self.background, views))
        digest = _digest(view_templates["template"]).tobytes()
        return parts.Part(person, len(views), digest, parts.sealed(view_templates.tobytes()), b"")


def _digest(templates: FloatArray) -> IntArray:
    corner = templates[:, : _core.SKETCH_BANDS, : _core.SKETCH_AXES]
    return parts.as_digest(unit_length(corner.mean(axis=0, dtype=np.float32)))
