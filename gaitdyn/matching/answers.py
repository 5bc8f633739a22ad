"""What a gallery answers."""

from dataclasses import dataclass, field

from gaitdyn.accounts import Account
from gaitdyn.base.arrays import FloatArray


# Not frozen, which would make a ranking cost a tenth of the whole answer.
@dataclass(slots=True, unsafe_hash=True)
class Candidate:
    """An enrolled person, and how alike the walk is to theirs; higher is more alike."""

    name: str
    score: float


@dataclass(frozen=True)
class Identification:
    """Who a walk belongs to.

    Attributes
    ----------
    name : str or None
        None unless the evidence is good enough.
    ranking : list of Candidate
        Best first: everyone whom the walk's cameras have seen or, in a gallery larger than its
        shortlist, the 64 who came closest for each camera.
    method : str
    cameras : tuple of str
        Those that the answer rests on.
    false_name_chance : float
        The share of strangers whose walk would come as close to someone in this gallery.
    reason : str or None
        Why there is no name.
    """

    name: str | None
    ranking: list[Candidate]
    method: str
    cameras: tuple[str, ...]
    false_name_chance: float
    reason: str | None


@dataclass(frozen=True, eq=False)
class Look:
    """Those of a person's walks from one camera that are alike: one outfit, room or direction.

    Attributes
    ----------
    walks : tuple of int
        Their ids.
    image : ndarray of shape (64, 64)
        Their average silhouette, from 0 to 1.
    score : float or None
        In an `Explanation`: the walk's `ehi-bands` score with this look, if this camera saw it.
    """

    camera: str
    walks: tuple[int, ...]
    image: FloatArray
    score: float | None


@dataclass(frozen=True, eq=False)
class Explanation:
    """An answer, what each part of the method saw of its best candidates, and the first's looks.

    `gaitdyn.plots.draw_explanation` draws it.
    """

    identification: Identification
    accounts: list[Account]
    looks: list[Look] = field(default_factory=list)


@dataclass(frozen=True)
class Verification:
    """Whether a walk is that of the person claimed. It is true in an ``if`` only when accepted.

    Attributes
    ----------
    false_name_chance : float
        The share of strangers whose walk would come as close to this person, at most.
    reason : str or None
        Why the claim was rejected.
    """

    accepted: bool
    name: str
    score: float
    method: str
    cameras: tuple[str, ...]
    false_name_chance: float
    reason: str | None

    def __bool__(self) -> bool:
        return self.accepted
