"""What a gallery answers."""

from dataclasses import dataclass

from gaitdyn.accounts import Account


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
class Explanation:
    """An answer, and what each part of the method saw of its best candidates.

    `gaitdyn.plots.draw_explanation` draws it.
    """

    identification: Identification
    accounts: list[Account]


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
