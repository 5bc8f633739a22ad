"""Runs methods over a data set by a protocol."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from gaitdyn.base.jobs import run_jobs
from gaitdyn.base.names import clean_name
from gaitdyn.base.parallel import limit_threads, thread_count
from gaitdyn.base.paths import Source, as_path
from gaitdyn.crossview.background import Background, as_background
from gaitdyn.errors import GaitWarning, InputError
from gaitdyn.evaluation.across import check_unseen, train_on
from gaitdyn.evaluation.corpus import Corpus
from gaitdyn.evaluation.layouts import loosely
from gaitdyn.evaluation.protocol import Protocol, Rig, matches
from gaitdyn.evaluation.report import Report, Result
from gaitdyn.evaluation.scoring import probe_galleries
from gaitdyn.evaluation.sources import Recording, find_sources
from gaitdyn.evaluation.spelling import check_spelling
from gaitdyn.matching.methods import DEFAULT_METHOD, find_method
from gaitdyn.recognizer import Recognizer

Method = str | Recognizer
Methods = Method | Iterable[Method] | Mapping[str, Method]

# Enrolled in all of one job's galleries together, which bounds its memory.
_PEOPLE_PER_JOB = 5000


def evaluate(
    data: Source | Corpus | tuple[Corpus, Protocol],
    protocol: Source | Protocol | None = None,
    methods: Methods = DEFAULT_METHOD,
    *,
    cameras: Iterable[object] = (),
    people: Iterable[object] = (),
    background: Background | Source | None = None,
    jobs: int | None = None,
) -> Report:
    """Measure how well methods name the probes of a data set.

    Parameters
    ----------
    data : path, or what `read_corpus` returned
        A data set's folder or archive, or a CSV manifest.
    protocol : str, path or Protocol, optional
        A built-in name or a TOML file. By default, the usual one for the data set.
    methods : names or recognizers, or a mapping from labels to them
        Labels tell two settings of one method apart in the report.
    cameras, people : optional
        In place of the protocol's, as in ``["090", "000+090"]`` and ``"001-074"``.
    background : Background or path, optional
        A trained one, in place of the protocol's background people.
    jobs : int, optional
        Cores to use; all by default. The result does not depend on it.
    """
    recognizers = _labelled(methods)
    trained = None if background is None else as_background(background)
    if isinstance(data, tuple):
        protocol = protocol or data[1]
        data = data[0]
    if isinstance(data, Corpus):
        rules = _protocol(protocol).narrowed(cameras, people)
        check_spelling(rules, [*data, *data.skipped], with_background=not trained)
        _check_read(data, rules, with_background=not trained)
        corpus = data.only(rules.uses)
    else:
        corpus, rules = read_corpus(
            data, protocol, cameras=cameras, people=people, jobs=jobs, with_background=not trained
        )
    rules.check_overlap(corpus)
    _check_copies(corpus, rules)

    rigs = _rigs(corpus, rules)
    if rules.across and rules.background and not trained:
        with limit_threads(thread_count() if jobs is None else jobs):
            trained = train_on(corpus, rules)
    if trained:
        check_unseen(trained, corpus, rules)
    results = list(_in_galleries(recognizers, trained, corpus, rules, rigs, jobs))
    if not results:
        raise InputError(f"protocol {rules.name} finds no probe of anyone who is enrolled.")
    same = [each for each in results if each.probe_cameras == each.cameras]
    across = [each for each in results if each.probe_cameras != each.cameras]
    return Report(rules, same, dict(sorted(corpus.unreadable.items())), across)


def _in_galleries(
    recognizers: Mapping[str, Recognizer],
    background: Background | None,
    corpus: Corpus,
    rules: Protocol,
    rigs: Sequence[Rig],
    jobs: int | None,
) -> Iterator[Result]:
    enrolled, probed = _cameras(corpus, rules)

    def probing(rig: Rig) -> list[Rig]:
        others = rigs if rules.across else [rig]
        return [other for other in others if len(other) == len(rig) and set(other) <= probed]

    def needed(rigs: Sequence[Rig]) -> Corpus:
        cameras = {camera for rig in rigs for camera in rig}
        is_wanted = rules.tests if background or rules.across else rules.uses
        return corpus.only(lambda key: key.camera in cameras and is_wanted(key))

    galleries = [rig for rig in rigs if set(rig) <= enrolled]
    batches = [[rig] for rig in galleries]
    if rules.across:
        # A job prepares each probe once, for all of its galleries.
        share = min(-(-len(galleries) // (jobs or thread_count())), _most_galleries(corpus, rules))
        alike = (list(own) for _, own in groupby(galleries, len))
        batches = [own[i : i + share] for own in alike for i in range(0, len(own), share)]
    work = (
        (recognizers, background, needed([*own, *probing(own[0])]), rules, own, probing(own[0]))
        for own in batches
    )
    for results in run_jobs(probe_galleries, work, len(batches), jobs, "evaluating"):
        yield from results


def _most_galleries(corpus: Corpus, rules: Protocol) -> int:
    people = {key.person for key in corpus if rules.in_gallery(key)}
    return max(1, _PEOPLE_PER_JOB // len(people))


def _labelled(methods: Methods) -> dict[str, Recognizer]:
    if isinstance(methods, Mapping):
        found = {clean_name(label, "method"): find_method(each) for label, each in methods.items()}
        count = len(methods)
    else:
        is_one = isinstance(methods, str) or not isinstance(methods, Iterable)
        given = map(find_method, [methods] if is_one else methods)  # type: ignore[arg-type]
        distinct = {repr(each): each for each in given}
        found, count = {each.name: each for each in distinct.values()}, len(distinct)
    if not 0 < len(found) == count:
        raise InputError(
            "give one or more methods, each with a name of its own. Label two settings of one "
            'method, as in methods={"narrow": ..., "wide": ...}.'
        )
    return found


def read_corpus(
    data: Source,
    protocol: Source | Protocol | None = None,
    *,
    cameras: Iterable[object] = (),
    people: Iterable[object] = (),
    jobs: int | None = None,
    with_background: bool = True,
) -> tuple[Corpus, Protocol]:
    """The recordings that a protocol needs, for any number of calls to `evaluate`."""
    chosen = None if protocol is None else _protocol(protocol)
    sources, usual = find_sources(as_path(data))
    rules = _protocol(chosen or usual).narrowed(cameras, people)
    # Refuse before the long read, where the names alone show a fault.
    listed = [key for each in sources if isinstance(each, Recording) for key in each.keys()]  # noqa: SIM118
    rules.check_overlap(listed)
    if are_listed := all(isinstance(each, Recording) for each in sources):
        check_spelling(rules, listed, with_background)
    corpus = Corpus.read(sources, rules.uses if with_background else rules.tests, jobs)
    if not are_listed:  # an archive's names are known only now
        check_spelling(rules, [*listed, *corpus, *corpus.skipped], with_background)
    return corpus, rules


def _protocol(protocol: Source | Protocol | None) -> Protocol:
    if protocol is None:
        raise InputError("say which protocol to use: the name of a built-in one, or a TOML file.")
    return protocol if isinstance(protocol, Protocol) else Protocol.load(protocol)


def _check_read(corpus: Corpus, rules: Protocol, with_background: bool) -> None:
    """Refuse to run without people or walks that are asked for. `_rigs` warns of cameras."""
    cameras, people = {key.camera for key in corpus}, {key.person for key in corpus}
    named = *rules.people, *rules.strangers, *rules.background
    unread = sorted(
        key
        for key in filter(rules.uses if with_background else rules.tests, corpus.skipped)
        if key.camera in cameras and (key.person in people or matches(key.person, named))
    )
    if unread:
        raise InputError(
            f"protocol {rules.name} needs {len(unread):,} recordings that read_corpus left out, "
            f"such as {'/'.join(filter(None, unread[0]))}. Read those too, or ask for fewer."
        )


def _check_copies(corpus: Corpus, rules: Protocol) -> None:
    learned = {
        own.fingerprint: key for key, own in corpus.packed.items() if not rules.is_probe(key)
    }
    for key, own in corpus.packed.items():
        if rules.is_probe(key) and (twin := learned.get(own.fingerprint)):
            raise InputError(
                f"the probe {'/'.join(filter(None, key))} is the same recording as "
                f"{'/'.join(filter(None, twin))}, which is learned from. They must not overlap."
            )


def _rigs(corpus: Corpus, rules: Protocol) -> list[Rig]:
    """The protocol's rigs that the data can serve, under the data's own names."""
    enrolled, probed = _cameras(corpus, rules)
    serving = enrolled | probed if rules.across and enrolled and probed else enrolled & probed
    usable = {loosely(camera): camera for camera in serving}
    asked = rules.cameras or [(camera,) for camera in sorted(usable.values())]
    absent = [rig for rig in asked if not all(loosely(camera) in usable for camera in rig)]
    if len(absent) == len(asked):
        gallery, probes = (sum(map(test, corpus)) for test in (rules.in_gallery, rules.is_probe))
        causes = "".join(f"\n{reason}" for reason in list(corpus.unreadable.values())[:3])
        raise InputError(
            f"protocol {rules.name} finds {gallery} gallery and {probes} probe recordings, and no "
            f"rig with both. Check its people, walks and cameras against the data.{causes}"
        )
    if not rules.cameras:
        absent = [(camera,) for camera in sorted((enrolled | probed) - serving)]
    if absent:
        message = f"left out for lack of recordings: cameras {', '.join(map('+'.join, absent))}."
        warnings.warn(message, GaitWarning, stacklevel=3)
    for label, walks in rules.probes.items():
        if not any(rules.is_probe(key) and matches(key.walk, walks) for key in corpus):
            warnings.warn(
                f"left out for lack of recordings: probes {label}.", GaitWarning, stacklevel=3
            )
    found = (tuple(usable[loosely(camera)] for camera in rig) for rig in asked if rig not in absent)
    return list(dict.fromkeys(found))


def _cameras(corpus: Corpus, rules: Protocol) -> tuple[set[str], set[str]]:
    """Those that have a gallery, and those that have probes."""
    enrolled = {key.camera for key in corpus.packed if rules.in_gallery(key)}
    return enrolled, {key.camera for key in corpus if rules.is_probe(key)}
