"""Finds the walks that are filed under the wrong name.

Two such passages vouch for each other, and make a look of their own. So walks that may belong
together are also left out together.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from gaitdyn.base.parallel import thread_map
from gaitdyn.gallery.different_people import different_people
from gaitdyn.gallery.leaving_out import LeavingOut, Sample
from gaitdyn.matching.decision import Comparison, false_name_chance
from gaitdyn.walk import Walk

# Walks are like someone's if strangers come as close this seldom. A right label from another day
# may well rank someone else first, but hardly with such evidence.
_LIKE_THEIRS = 0.05

# Among fewer people, ranking first says little.
_ENOUGH_RIVALS = 4


def wrong_walks(
    gallery: LeavingOut, alone: Mapping[Sample, Comparison | None]
) -> dict[Walk, str | None]:
    """Each wrong walk, and whose it seems to be, if anyone's. `alone` has each one left out."""
    compared = {**alone, **gallery.in_turn(_leaning_to_others(gallery))}
    wrong: dict[Walk, str | None] = dict(_settled(gallery, compared))
    strays = _strays(alone, wrong)
    for (name, walks), found in gallery.at_once(strays).items():
        if found and name in found.names and not _may_be_theirs(found, found.names.index(name)):
            wrong |= dict.fromkeys(walks)
    return wrong


def _leaning_to_others(gallery: LeavingOut) -> list[Sample]:
    """A person's walks that lie nearer to one other person than to most of their own."""
    walks = [walk for own in gallery.people.values() for walk in own]
    owners = np.repeat(range(len(gallery.people)), list(map(len, gallery.people.values())))
    with replace(gallery, impostors=()).fitted(set()) as pipeline:
        if pipeline is None or len(gallery.people) < 2:
            return []
        points = np.array(list(thread_map(pipeline.embed, walks)))
    samples = []
    for person, (name, own) in enumerate(gallery.people.items()):
        leaning: dict[int, list[Walk]] = defaultdict(list)
        for place, alike in enumerate(points[owners == person] @ points.T if len(own) > 2 else []):
            nearest = np.where(owners == person, -np.inf, alike).argmax()
            if alike[nearest] > np.median(np.delete(alike[owners == person], place)):
                leaning[owners[nearest]].append(own[place])
        # Most of them lean to whoever holds one of theirs by mistake.
        fewer = (some for some in leaning.values() if 1 < len(some) <= len(own) / 2)
        samples += [(name, tuple(some)) for some in fewer]
    return samples


def _settled(gallery: LeavingOut, compared: Mapping[Sample, Comparison | None]) -> dict[Walk, str]:
    """The walks that are like another member's, and whose they are.

    A wrong walk makes its true owner's walks look wrong too. So all of those in dispute are left
    out at once, and go to whichever of the two names' other walks they are more like.
    """
    claims = {
        walk: found.names[found.best]
        for (name, walks), found in compared.items()
        if found and found.names[found.best] != name and _is_like_first(found)
        for walk in walks
    }
    disputed: dict[tuple[str, str], list[Walk]] = defaultdict(list)
    for name, walks in gallery.people.items():
        for walk in filter(claims.__contains__, walks):
            disputed[name, claims[walk]].append(walk)
    # Whoever has no other walks stays in, as the only sample of that person.
    samples = {
        (name, other): (name, tuple(walks))
        for (name, other), walks in disputed.items()
        if not claims.keys() >= set(gallery.people[name])
    }
    again = gallery.at_once(list(samples.values()))
    lost = {names for names, sample in samples.items() if not _prefers(again[sample], *names)}
    lost |= {names for names in disputed if names not in samples and names[::-1] not in lost}
    return {walk: other for name, other in lost for walk in disputed[name, other]}


def _prefers(found: Comparison | None, name: str, other: str) -> bool:
    scores = dict(zip(found.names, found.similarity, strict=True)) if found else {}
    return bool(scores.get(name, -np.inf) > scores.get(other, -np.inf))


def _may_be_theirs(found: Comparison, person: int) -> bool:
    """On a new day, people often rank first without the evidence for a name."""
    ranks_first = found.best == person and len(found.names) >= _ENOUGH_RIVALS
    return ranks_first or found.chance(person) <= _LIKE_THEIRS


def _is_like_first(found: Comparison) -> bool:
    return bool(false_name_chance(found.evidence[found.best]) <= _LIKE_THEIRS)


def _strays(alone: Mapping[Sample, Comparison | None], known: Collection[Walk]) -> list[Sample]:
    """The groups that clearly show someone else than most of a person's other walks do."""

    def own_evidence(sample: Sample) -> float:
        found, name = alone[sample], sample[0]
        return (
            float(found.evidence[found.names.index(name)]) if found and name in found.names else 0
        )

    # Of many walks only a sample is tried, which always has the first. So that is the least alike.
    people: dict[str, list[Walk]] = defaultdict(list)
    for name, (walk,) in sorted(alone, key=own_evidence):
        people[name] += [] if walk in known else [walk]
    groups = zip(people, thread_map(different_people, people.values()), strict=True)
    return [(name, group) for name, own in groups for group in own[1:]]
