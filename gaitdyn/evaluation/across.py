"""A protocol's background, for recognition across views."""

from gaitdyn.base.progress import progress
from gaitdyn.crossview import Background
from gaitdyn.crossview.training import TrainingSet, check_recordings
from gaitdyn.errors import InputError
from gaitdyn.evaluation.corpus import Corpus
from gaitdyn.evaluation.protocol import Protocol
from gaitdyn.evaluation.scoring import walks_by_person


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
