"""The one way from a walk to its comparison with a gallery."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from gaitdyn.accounts import Account, Candidates
from gaitdyn.base.arrays import Arrays, BoolArray, FloatArray, IntArray, unit_length
from gaitdyn.base.parallel import serial_blas, thread_map
from gaitdyn.crossview import Background, sightings_of
from gaitdyn.errors import CameraError, InputError
from gaitdyn.matching import calibration, decision, obstacles
from gaitdyn.matching.adapter import Adapter
from gaitdyn.matching.answers import Look
from gaitdyn.matching.calibration import Impostor, Suspect
from gaitdyn.matching.cross_view import SharedBasis
from gaitdyn.matching.decision import Comparison
from gaitdyn.matching.index import TemplateIndex
from gaitdyn.matching.methods import blend_of
from gaitdyn.matching.population import Contents, Population
from gaitdyn.matching.prepared import Prepared
from gaitdyn.matching.rig import for_probing, under_known_cameras
from gaitdyn.matching.same_view import SameViewMatcher
from gaitdyn.matching.scores import Scored, Scores, best_first, first_of, mean_of_known
from gaitdyn.recognizer import Recognizer
from gaitdyn.silhouettes.summaries import sketch
from gaitdyn.silhouettes.viewpoint import count_views
from gaitdyn.walk import Walk, distinct

#: Up to this many people, everyone is scored. Beyond it, this many go on from the digests.
DEFAULT_SHORTLIST, LONGEST_SHORTLIST = 256, 20_000

# Beside a background: the weight of a camera's own ranking of those whom it saw this way.
_OWN_WEIGHT = 0.75

# Passages with different shortlists are compared together with this many of each one's best.
_BEST_OF_EACH = 64


class Pipeline:
    """One method on one revision of a gallery. Building it fits whatever is not kept.

    Parameters
    ----------
    contents : Contents
        Read before the background and the impostors were, so that a later change shows.
    impostors : sequence of Impostor
        A site's own, which set the threshold.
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
        *,
        impostors: Sequence[Impostor] = (),
        cohort: Sequence[Sequence[Walk]] = (),
        afresh: bool = False,
    ) -> None:
        self._population, self._method, self._background = population, method, background
        self._shortlist, self.contents = shortlist, contents
        blend, ranks_itself = blend_of(method)
        self._adapter = self._cross_view = None
        with serial_blas:
            # First, because it must start again if anyone has been enrolled since `contents`.
            if ranks_itself:
                self._adapter = Adapter(population, contents.revision, method, cohort)
            given = population, contents, cohort, blend
            self._same_view = SameViewMatcher(*given, not background, afresh)
            if background:
                key, basis = background.tag.hex(), SharedBasis(background, blend[1])
                others = [[view for walk in own for view in walk.views.values()] for own in cohort]
                self._cross_view = TemplateIndex(
                    population, contents, key, None, others, None, lambda _: basis, False
                )
        self.thresholds: Arrays = {}
        if impostors:
            self.thresholds = self._kept_or_new_thresholds(impostors, afresh)

    @cached_property
    def places(self) -> dict[str, int]:
        """Where each name stands in `contents`."""
        return {name: place for place, name in enumerate(self.contents.names)}

    def compare(
        self, walk: Walk, wanted: Sequence[int] = (), prepared: Prepared | None = None
    ) -> Comparison:
        """The people at the `wanted` places are among the result's, on the shortlist or not."""
        found, *apart = self._with_each_camera(walk, wanted, prepared or Prepared())
        if apart and decision.disagree([found, *apart]):
            return replace(found, conflict=decision.OTHER_CAMERAS)
        return found

    def compare_together(self, walks: Sequence[Walk], wanted: Sequence[int] = ()) -> Comparison:
        """Several passages of one person. A recording that is given again counts once."""
        walks = distinct(walks)
        each = list(thread_map(partial(self.compare, wanted=wanted), walks))
        if any(found.names != each[0].names for found in each):
            best = (f.names[i] for f in each for i in best_first(f.similarity)[:_BEST_OF_EACH])
            names = sorted({*best, *(self.contents.names[place] for place in wanted)})
            again = partial(self.compare, wanted=[self.places[name] for name in names])
            each = [found.only(names) for found in thread_map(again, walks)]
        return decision.together(each)

    def scores(
        self, walk: Walk, wanted: Sequence[int] = (), prepared: Prepared | None = None
    ) -> Scored:
        """Prepare, shortlist and score."""
        prepared = prepared or Prepared()
        probes = self._same_view.prepare(walk, prepared)
        listed = [np.array(wanted, int), self._same_view.shortlist(probes, self._shortlist)]
        if self._background and self._cross_view:
            embeddings = prepared.embeddings(self._background, walk.views.values())
            listed.append(self._cross_view.shortlist(embeddings, self._shortlist))
        places = np.array(sorted(set(np.concatenate(listed).tolist())), int)
        own = self._same_view.score(probes, places)
        return Scored(places, own, self._across(walk, places, prepared))

    def similarities(self, walk: Walk) -> FloatArray:
        """Everyone's, whatever the shortlist."""
        if len(self.places) > LONGEST_SHORTLIST:
            raise InputError(
                f"scores compares with everyone, up to {LONGEST_SHORTLIST:,} people. "
                "Use identify_all, or embed."
            )
        return self.compare(walk, range(len(self.places))).similarity

    def suspects(self, impostors: Sequence[Impostor]) -> list[Suspect]:
        """See `calibration.suspects`. Ask a pipeline that has no thresholds."""

        def compare(walk: Walk) -> list[Comparison]:
            with suppress(CameraError):
                return self._with_each_camera(self.known_views(walk), (), Prepared())
            return []

        return calibration.suspects(compare, impostors)

    def looks(self, walks: Sequence[Walk], probe: Walk | None = None) -> list[Look]:
        """Those of one person, whose enrolled walks are given, and how a probe scores with each."""
        with serial_blas:
            probes = probe and self._same_view.prepare(self.under_our_cameras(probe), Prepared())
            return self._same_view.looks(walks, probes or {})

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

    def known_views(self, stored: Walk) -> Walk:
        """A stored walk, without a warning for the cameras that the gallery has lost since."""
        known = {c: view for c, view in stored.views.items() if c in self.contents.cameras}
        return Walk(known or stored.views)

    def _kept_or_new_thresholds(self, impostors: Sequence[Impostor], afresh: bool) -> Arrays:
        key = f"calibration of {self._method!r}"
        now, kept = self._population.model(key)
        if now == self.contents and kept is not None and not afresh:
            return kept
        lines = calibration.thresholds(self.suspects(impostors))
        self._population.keep_model(key, lambda: lines, self.contents.revision)
        return lines

    def _with_each_camera(
        self, walk: Walk, wanted: Sequence[int], prepared: Prepared
    ) -> list[Comparison]:
        """The walk's comparison and, for a rig, each camera's own with the same people."""
        with serial_blas:
            walk, wanted, ranking = self.under_our_cameras(walk), list(wanted), None
            if self._adapter:
                ranking = self._adapter.score(walk)
                wanted.append(first_of(ranking))
            scored = self.scores(walk, wanted, prepared)
            found = [self._decided(walk, scored, ranking)]
            for camera, view in walk.views.items() if len(walk.views) > 1 else ():
                alone = Walk({camera: view})
                own = {c: scores for c, scores in scored.own.items() if c == camera}
                across = self._across(alone, scored.places, prepared)
                found.append(self._decided(alone, Scored(scored.places, own, across), ranking))
            if ranking is None and not scored.across and scored.unseen_view:
                found[0] = self._ranked_for_other_views(found[0], walk, scored.places)
        return found

    def _across(self, walk: Walk, places: IntArray, prepared: Prepared) -> Scores | None:
        if not (self._background and self._cross_view):
            return None
        embeddings = prepared.embeddings(self._background, walk.views.values())
        return self._cross_view.score(embeddings, places)

    def _decided(self, walk: Walk, scored: Scored, ranking: FloatArray | None) -> Comparison:
        """`ranking` is that of everyone, from a method that has its own model."""
        places, own, across = scored
        similarity, evidence, in_view = _over_cameras(walk, list(own.values()), len(places))
        if across:
            evidence = decision.either(evidence, in_view, across)
            lead = similarity - similarity[in_view].sum() / max(in_view.sum(), 1)
            similarity = across.similarity + _OWN_WEIGHT * np.where(in_view, lead, 0)
        if ranking is None:
            names = tuple(map(self.contents.names.__getitem__, places.tolist()))
        else:
            everyone = np.full(len(ranking), -np.inf), np.zeros(len(ranking), bool)
            everyone[0][places], everyone[1][places] = evidence, in_view
            names, similarity, (evidence, in_view) = self.contents.names, ranking, everyone

        def segmenters_of_nearest() -> set[str]:
            nearest = self.places[names[first_of(similarity)]]
            return self._population.segmenters(self.contents.ids[nearest])

        causes = (
            obstacles.other_view(scored, self._background),
            obstacles.other_segmenter(walk.segmenter, segmenters_of_nearest),
        )
        found = Comparison(
            names=names,
            similarity=similarity,
            evidence=evidence,
            in_view=in_view,
            method=self._method.name,
            cameras=walk.cameras,
            obstacle="; ".join(filter(None, causes)) or None,
        )
        if not self.thresholds:
            return found
        return replace(found, evidence=calibration.calibrated(found, self.thresholds))

    def _ranked_for_other_views(
        self, found: Comparison, walk: Walk, places: IntArray
    ) -> Comparison:
        if not 1 < len(self.contents.names) <= self._shortlist:
            return found
        more = (weight * np.nan_to_num(each.score(walk)) for each, weight in self._for_other_views)
        return replace(found, similarity=found.similarity + sum(each[places] for each in more))

    @cached_property
    def _for_other_views(self) -> list[tuple[Adapter, float]]:
        return [
            (Adapter(self._population, self.contents.revision, recognizer), weight)
            for recognizer, weight in getattr(self._method, "for_other_views", ())
        ]


def _over_cameras(
    walk: Walk, each: Sequence[Scores], people: int
) -> tuple[FloatArray, FloatArray, BoolArray]:
    """The same-view similarity, evidence and `in_view`.

    A camera that sees nobody as they were enrolled counts only in the ranking.
    """
    parts = np.empty((len(each), people))
    for row, own in zip(parts, each, strict=True):
        row[:] = decision.evidence(own.normalized)
    if len(each) == 1:
        return each[0].similarity, parts[0], each[0].in_view
    views = count_views(list(map(sketch, walk.views.values())))
    similarities = np.reshape([own.similarity for own in each], parts.shape)
    in_view = np.logical_or.reduce(np.reshape([own.in_view for own in each], parts.shape))
    return mean_of_known(similarities), decision.pooled(parts, "more_views", views), in_view


def checked_shortlist(length: int) -> int:
    """Refuse a length that is no count, or is past the limit."""
    if not isinstance(length, int) or not 1 <= length <= LONGEST_SHORTLIST:
        raise InputError(f"the shortlist takes 1 to {LONGEST_SHORTLIST:,} people.")
    return length
