"""The one way from a walk to its comparison with a gallery."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from gaitdyn.accounts import Account, Candidates
from gaitdyn.arrays import FloatArray, IntArray, unit_length
from gaitdyn.crossview import Background, sightings_of
from gaitdyn.crossview.training import FEWEST_FOR_NAMES
from gaitdyn.errors import InputError
from gaitdyn.matching import decision
from gaitdyn.matching.adapter import Adapter
from gaitdyn.matching.cross_view import SharedBasis
from gaitdyn.matching.decision import Comparison
from gaitdyn.matching.index import TemplateIndex
from gaitdyn.matching.methods import blend_of
from gaitdyn.matching.population import Contents, Population
from gaitdyn.matching.prepared import Prepared
from gaitdyn.matching.rig import for_probing, under_known_cameras
from gaitdyn.matching.same_view import SameViewMatcher
from gaitdyn.matching.scores import Scores
from gaitdyn.parallel import serial_blas
from gaitdyn.recognizer import Recognizer
from gaitdyn.walk import Walk

#: Up to this many people, everyone is scored. Beyond it, this many go on from the digests.
DEFAULT_SHORTLIST, LONGEST_SHORTLIST = 256, 20_000

# Beside a background: the weight of a camera's own ranking of those whom it saw this way.
_OWN_WEIGHT = 0.75

_UNSEEN_VIEW = "it is seen from another view than anyone was enrolled in"


class Pipeline:
    """One method on one revision of a gallery. Building it fits whatever is not kept.

    Parameters
    ----------
    contents : Contents
        Read before the background and the cohort were, so that a later change shows.
    cohort : sequence of each person's walks
        Fitted beside the gallery, and rivals to its members, but never candidates.
    afresh : bool
        Learn the bases anew.
    """

    def __init__(
        self,
        population: Population,
        contents: Contents,
        method: Recognizer,
        background: Background | None,
        shortlist: int,
        cohort: Sequence[Sequence[Walk]] = (),
        afresh: bool = False,
    ) -> None:
        self._population, self._method, self._background = population, method, background
        self._shortlist, self.contents = shortlist, contents
        blend, ranks_itself = blend_of(method)
        self._adapter = self._cross_view = None
        with serial_blas:
            given = population, contents, cohort, blend
            self._same_view = SameViewMatcher(*given, not background, afresh)
            if background:
                key, basis = background.tag.hex(), SharedBasis(background, blend[1])
                others = [[view for walk in own for view in walk.views.values()] for own in cohort]
                self._cross_view = TemplateIndex(
                    population, contents, key, None, others, None, lambda _: basis, False
                )
            if ranks_itself:
                self._adapter = Adapter(population, contents.revision, method, cohort)

    @cached_property
    def places(self) -> dict[str, int]:
        """Where each name stands in `contents`."""
        return {name: place for place, name in enumerate(self.contents.names)}

    def compare(
        self, walk: Walk, wanted: Sequence[int] = (), prepared: Prepared | None = None
    ) -> Comparison:
        """The people at the `wanted` places are among the result's, on the shortlist or not."""
        with serial_blas:
            walk, wanted = self.under_our_cameras(walk), list(wanted)
            if self._adapter:
                ranking = self._adapter.score(walk)
                wanted.append(int(np.nan_to_num(ranking, nan=-np.inf).argmax()))
            places, own, across = self.scores(walk, wanted, prepared)
            evidence = decision.either(own, across) if across else decision.evidence(own.normalized)
            in_view = own.in_view
            if self._adapter:
                everyone = np.full(len(ranking), -np.inf), np.zeros(len(ranking), bool)
                everyone[0][places], everyone[1][places] = evidence, in_view
                names, (evidence, in_view) = self.contents.names, everyone
            else:
                names = tuple(map(self.contents.names.__getitem__, places.tolist()))
                ranking = self._ranking(walk, places, own, across)
        evidence, obstacle = evidence + np.zeros(len(names)), self._obstacle(own, across)
        return Comparison(
            names, ranking, evidence, in_view, self._method.name, walk.cameras, obstacle
        )

    def scores(
        self, walk: Walk, wanted: Sequence[int] = (), prepared: Prepared | None = None
    ) -> tuple[IntArray, Scores, Scores | None]:
        """Prepare, shortlist and score: some people's places, and each matcher's scores."""
        prepared = prepared or Prepared()
        probes = self._same_view.prepare(walk, prepared)
        listed = [np.array(wanted, int), self._same_view.shortlist(probes, self._shortlist)]
        if self._background and self._cross_view:
            embeddings = prepared.embeddings(self._background, tuple(walk.views.values()))
            listed.append(self._cross_view.shortlist(embeddings, self._shortlist))
        places = np.array(sorted(set(np.concatenate(listed).tolist())), int)
        across = self._cross_view.score(embeddings, places) if self._cross_view else None
        return places, self._same_view.score(probes, places), across

    def explain(self, walk: Walk, candidates: Candidates, in_view: bool) -> list[Account]:
        """From the models that ranked. `in_view` is the `Comparison`'s, for the first candidate."""
        with serial_blas:
            walk, accounts = self.under_our_cameras(walk), []
            if self._adapter:
                return self._adapter.explain(walk, candidates)
            if in_view or not self._cross_view:
                probes = self._same_view.prepare(walk, Prepared())
                accounts += self._same_view.explain(probes, candidates)
            if self._background and self._cross_view:
                embeddings = sightings_of(self._background, walk.views.values())
                accounts += self._cross_view.explain(embeddings, candidates)
        return accounts

    def embed(self, walk: Walk) -> FloatArray:
        """A unit vector: in the background's space if there is one, or else in the cameras'."""
        with serial_blas:
            walk = self.under_our_cameras(walk)
            if self._background and self._cross_view:
                embeddings = sightings_of(self._background, walk.views.values())
                return unit_length(self._cross_view.basis.embed(embeddings))
            return unit_length(self._same_view.embed(self._same_view.prepare(walk, Prepared())))

    def under_our_cameras(self, walk: Walk) -> Walk:
        """The walk as it is compared: under the gallery's names, less cameras that cannot serve."""
        if not isinstance(walk, Walk):
            kind = type(walk).__name__
            raise InputError(f"expected one Walk, not a {kind}. read_walks returns a list of them.")
        takes_any = self._background and not self._adapter
        return (under_known_cameras if takes_any else for_probing)(walk, self.contents.cameras)

    def _ranking(
        self, walk: Walk, places: IntArray, own: Scores, across: Scores | None
    ) -> FloatArray:
        if across:
            lead = own.similarity - own.similarity[own.in_view].sum() / max(own.in_view.sum(), 1)
            return across.similarity + _OWN_WEIGHT * np.where(own.in_view, lead, 0)
        if own.unseen_view and 1 < len(self.contents.names) <= self._shortlist:
            more = (
                weight * np.nan_to_num(each.score(walk)) for each, weight in self._for_other_views
            )
            return own.similarity + sum(each[places] for each in more)
        return own.similarity

    @cached_property
    def _for_other_views(self) -> list[tuple[Adapter, float]]:
        return [
            (Adapter(self._population, self.contents.revision, recognizer), weight)
            for recognizer, weight in getattr(self._method, "for_other_views", ())
        ]

    def _obstacle(self, own: Scores, across: Scores | None) -> str | None:
        if not (self._background and across):
            return f"{_UNSEEN_VIEW}, and the gallery has no background" if own.unseen_view else None
        if own.in_view.any() or not across.unseen_view:
            return None
        if not self._background.can_name:
            return f"{_UNSEEN_VIEW}, and the background has fewer than {FEWEST_FOR_NAMES} people"
        return f"{_UNSEEN_VIEW}, and the background never saw one of the two views"


def checked_shortlist(length: int) -> int:
    """Refuse a length that is no count, or is past the limit."""
    if not isinstance(length, int) or not 1 <= length <= LONGEST_SHORTLIST:
        raise InputError(f"the shortlist takes 1 to {LONGEST_SHORTLIST:,} people.")
    return length
