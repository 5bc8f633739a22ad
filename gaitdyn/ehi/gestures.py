"""`ehi-anfis`: the leg-gesture paper. Five energy images, five MLPs, and an ANFIS over them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple, Self

import cv2
import numpy as np

from gaitdyn.accounts import Account, Candidates, GestureAccount, under_cameras
from gaitdyn.base.arrays import Arrays, ByteArray, FloatArray, IntArray, under_prefix, with_prefix
from gaitdyn.base.parallel import thread_map
from gaitdyn.base.progress import progress
from gaitdyn.ehi.anfis import Anfis, HybridLearning
from gaitdyn.ehi.leg_states import LegStateClassifier, centred_legs, halation_images
from gaitdyn.ehi.mlp import Mlp
from gaitdyn.recognizer import PerCameraRecognizer, spread_sample
from gaitdyn.shape import LEG_STATES
from gaitdyn.silhouettes import SIZE, Silhouettes, plausible_facings

_COMPONENTS, _HIDDEN = 50, (100, 90, 40)
_COLUMNS = slice(10, 54)

# An MLP needs others to tell a person from. A small gallery is filled up with its first person,
# made this much wider or narrower.
_DECOY_WIDTHS = (0.85, 1.15, 1.3)

_LOWEST_LOG_PROBABILITY = -20.0
_HELD_OUT_PEOPLE, _IMPOSTORS = 200, 4


class _Labelled(NamedTuple):
    frames: ByteArray
    states: IntArray


@dataclass(frozen=True, eq=False)
class StateNetwork:
    """PCA and the 50-100-90-40-N MLP for one leg state's image."""

    mean: FloatArray
    axes: FloatArray
    network: Mlp

    @classmethod
    def train(cls, images: FloatArray, labels: IntArray, updates: int) -> Self:
        """Learn from flattened images, labelled 0 to N − 1."""
        from sklearn.decomposition import PCA

        count = min(_COMPONENTS, len(images) - 1)
        # The noise keeps identical images from giving PCA nothing to divide by.
        noise = np.random.default_rng(0).standard_normal(images.shape, np.float32) * 1e-4
        pca = PCA(count, svd_solver="randomized", iterated_power=2, random_state=0).fit(
            images + noise
        )
        variances = pca.explained_variance_
        axes = np.zeros((images.shape[1], _COMPONENTS), np.float32)
        axes[:, :count] = pca.components_.T / np.sqrt(variances + 0.1 * variances.mean())
        inputs = (images - pca.mean_) @ axes
        return cls(pca.mean_, axes, Mlp.train(inputs, labels, labels.max() + 1, _HIDDEN, updates))

    def scores(self, image: FloatArray) -> FloatArray:
        """Each person's log probability, scaled to run from 0 to 1."""
        logs = self.network.log_probabilities((image - self.mean)[None] @ self.axes)[0]
        return 1 - np.maximum(logs, _LOWEST_LOG_PROBABILITY) / _LOWEST_LOG_PROBABILITY


@dataclass(frozen=True, eq=False)
class GestureModel:
    """One camera's leg-state classifier, five networks, and their combiner."""

    people: int
    leg_states: LegStateClassifier
    networks: Sequence[StateNetwork]
    combiner: Anfis

    def score(self, view: Silhouettes) -> FloatArray:
        """The ANFIS's output for each person."""
        facings = plausible_facings(view)
        return np.max([self.combiner(self.network_scores(each)) for each in facings], axis=0)

    def network_scores(self, view: Silhouettes) -> FloatArray:
        """What each MLP says alone: (people, 5)."""
        return _scores(self.networks, _labelled(view, self.leg_states))[: self.people]

    def explain(self, camera: str, view: Silhouettes, candidates: Candidates) -> list[Account]:
        """Each candidate's votes are for the facing that they are scored on."""
        facings = plausible_facings(view)
        votes = np.array([self.network_scores(each)[candidates.places] for each in facings])
        outputs = np.array(list(map(self.combiner, votes)))
        chosen = outputs.argmax(axis=0)
        walk = _labelled(facings[chosen[0]], self.leg_states)
        account = GestureAccount(
            under_cameras([camera], "leg gestures"),
            candidates.names,
            walk.states,
            halation_images(*walk)[0][..., _COLUMNS],
            votes[chosen, np.arange(len(chosen))],
            self.combiner.centres,
            self.combiner.sigmas,
            outputs.max(axis=0),
        )
        return [account]

    def to_arrays(self) -> Arrays:
        """The model as bare arrays."""
        arrays = {"people": np.array(self.people)} | with_prefix("anfis", self.combiner.to_arrays())
        arrays |= with_prefix("legs", self.leg_states.network.to_arrays())
        for state, own in enumerate(self.networks):
            arrays |= {f"mean/{state}": own.mean, f"axes/{state}": own.axes}
            arrays |= with_prefix(f"mlp/{state}", own.network.to_arrays())
        return arrays


@dataclass(frozen=True)
class EhiAnfis(PerCameraRecognizer):
    """Energy halation images of the legs, named by five MLPs and combined by an ANFIS.

    Parameters
    ----------
    samples : int
        Images made of each person in each state: of whole walks, and of random parts of them.
    updates : int
        Training steps for each MLP.
    """

    name: ClassVar[str] = "ehi-anfis"

    samples: int = 24
    updates: int = 800
    combiner: HybridLearning = field(default_factory=lambda: HybridLearning(epochs=10, ridge=0.03))

    def fit_view(self, people: Sequence[Sequence[Silhouettes]]) -> GestureModel:
        """Train the ANFIS on walks held out from the MLPs, and then the MLPs on everything."""
        leg_states = LegStateClassifier.train([view for own in people for view in own])
        walks = list(thread_map(lambda own: [_labelled(view, leg_states) for view in own], people))
        for width in _DECOY_WIDTHS[len(people) - 1 :]:
            walks.append([_widened(walk, width) for walk in walks[0]])

        seen, unseen = zip(*map(_hold_out, walks), strict=True)
        combiner = self.combiner.fit(*_candidates(self._networks(seen), unseen))
        return GestureModel(len(people), leg_states, self._networks(walks), combiner)

    def load_view(self, arrays: Arrays) -> GestureModel:
        """The model that `GestureModel.to_arrays` described."""
        networks = [
            StateNetwork(
                arrays[f"mean/{state}"],
                arrays[f"axes/{state}"],
                Mlp.from_arrays(under_prefix(f"mlp/{state}", arrays)),
            )
            for state in range(LEG_STATES)
        ]
        legs = LegStateClassifier(Mlp.from_arrays(under_prefix("legs", arrays)))
        combiner = Anfis.from_arrays(under_prefix("anfis", arrays))
        return GestureModel(int(arrays["people"]), legs, networks, combiner)

    def _networks(self, people: Sequence[Sequence[_Labelled]]) -> list[StateNetwork]:
        rng = np.random.default_rng(0)
        images, labels = [], []
        for person, own in enumerate(people):
            parts = [_random_part(own[n % len(own)], rng) for n in range(len(own), self.samples)]
            images += [_images(walk)[0] for walk in [*own, *parts]]
            labels += [person] * (len(own) + len(parts))

        def train(state: int) -> StateNetwork:
            inputs = np.array([five[state] for five in images])
            return StateNetwork.train(inputs, np.array(labels), self.updates)

        return list(progress(thread_map(train, range(LEG_STATES)), "training MLPs", LEG_STATES))


def _labelled(view: Silhouettes, leg_states: LegStateClassifier) -> _Labelled:
    frames = view.resampled().frames
    return _Labelled(centred_legs(frames), leg_states(frames))


def _images(walk: _Labelled) -> tuple[FloatArray, IntArray]:
    images, counts = halation_images(*walk)
    return images[..., _COLUMNS].reshape(LEG_STATES, -1), counts


def _scores(networks: Sequence[StateNetwork], walk: _Labelled) -> FloatArray:
    images, counts = _images(walk)
    scores = np.column_stack(
        [own.scores(image) for own, image in zip(networks, images, strict=True)]
    )
    # A state that the walk never reached has nothing to say, so it repeats the others.
    scores[:, counts == 0] = scores[:, counts > 0].mean(axis=1, keepdims=True)
    return scores


def _hold_out(walks: Sequence[_Labelled]) -> tuple[list[_Labelled], _Labelled]:
    """Set the last walk aside, or the last third of the only one."""
    if len(walks) > 1:
        return list(walks[:-1]), walks[-1]
    frames, states = walks[0]
    cut = 2 * len(frames) // 3
    return [_Labelled(frames[:cut], states[:cut])], _Labelled(frames[cut:], states[cut:])


def _candidates(
    networks: Sequence[StateNetwork], unseen: Sequence[_Labelled]
) -> tuple[FloatArray, FloatArray]:
    """Five scores and a target of 1 for each walk's owner, and of 0 for some impostors."""
    rng = np.random.default_rng(0)
    inputs, targets = [], []
    for owner, walk in spread_sample(list(enumerate(unseen)), _HELD_OUT_PEOPLE):
        for part in walk, _random_part(walk, rng), _random_part(walk, rng):
            scores = _scores(networks, part)
            others = np.delete(scores, owner, axis=0)
            others = others[np.argsort(-others.sum(axis=1))]
            chosen = [*others[: _IMPOSTORS // 2], *rng.choice(others, _IMPOSTORS // 2)]
            inputs += [scores[owner], *chosen]
            targets += [1.0] + [0.0] * len(chosen)
    return np.array(inputs), np.array(targets)


def _random_part(walk: _Labelled, rng: "np.random.Generator") -> _Labelled:
    chosen = rng.choice(len(walk.frames), max(1, len(walk.frames) // 2), replace=False)
    return _Labelled(walk.frames[chosen], walk.states[chosen])


def _widened(walk: _Labelled, factor: float) -> _Labelled:
    stretch = np.array([[factor, 0, (1 - factor) * (SIZE - 1) / 2], [0, 1, 0]])
    frames = [cv2.warpAffine(frame, stretch, frame.shape[::-1]) for frame in walk.frames]
    return _Labelled(np.array(frames, np.uint8), walk.states)
