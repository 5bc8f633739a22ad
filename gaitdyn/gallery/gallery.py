"""The people whom gaitdyn knows."""

import os
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial, wraps
from pathlib import Path
from typing import Concatenate, ParamSpec, Self, TypeVar

import numpy as np

from gaitdyn.base.arrays import FloatArray
from gaitdyn.base.limits import check_passages_together
from gaitdyn.base.names import UNNAMED, camera_label, check_new_names, clean_name
from gaitdyn.base.parallel import thread_map
from gaitdyn.base.paths import as_path
from gaitdyn.crossview.background import Background, as_background
from gaitdyn.errors import CameraError, GaitWarning, GalleryError, InputError
from gaitdyn.gallery import checking, corrections, folders, recordings
from gaitdyn.gallery.checking import Check
from gaitdyn.gallery.database import Database
from gaitdyn.gallery.different_people import different_people
from gaitdyn.gallery.erasure import Erasure
from gaitdyn.gallery.finishing import Finisher
from gaitdyn.gallery.identities import identities_of
from gaitdyn.gallery.impostors import Calibration, read_impostors, write_impostors
from gaitdyn.gallery.jobs import Kind
from gaitdyn.gallery.kept import DEFAULT_DAYS
from gaitdyn.gallery.leaving_out import LeavingOut
from gaitdyn.gallery.mix_ups import mix_ups
from gaitdyn.gallery.recordings import Holder
from gaitdyn.gallery.search import Search
from gaitdyn.gallery.store import Enrolment, Store
from gaitdyn.matching.answers import Explanation, Identification, Look, Verification
from gaitdyn.matching.calibration import vouched_rate
from gaitdyn.matching.decision import DEFAULT_FALSE_NAME_RATE, checked_rate
from gaitdyn.matching.methods import DEFAULT_METHOD, find_method
from gaitdyn.matching.pipeline import DEFAULT_SHORTLIST, Pipeline, checked_shortlist
from gaitdyn.matching.rig import for_enrolment
from gaitdyn.recognizer import Recognizer
from gaitdyn.silhouettes.summaries import fingerprint
from gaitdyn.walk import Walk, as_walks

Arguments = ParamSpec("Arguments")
Done = TypeVar("Done")


def _changes(
    method: Callable[Concatenate["Gallery", Arguments], Done],
) -> Callable[Concatenate["Gallery", Arguments], Done]:
    """Threads take turns at changing a gallery."""

    @wraps(method)
    def in_turn(self: "Gallery", /, *given: Arguments.args, **named: Arguments.kwargs) -> Done:
        with self._search.changing:
            return method(self, *given, **named)

    return in_turn


class Gallery:
    """Enrolled people, in one SQLite file or in memory.

    Any number of threads may use one. Pickled, a gallery in a file opens that file again.

    Parameters
    ----------
    path : str or Path, optional
        Without one, the gallery lives in memory.
    background : Background or path, optional
        From `train_background`. With one, people are recognized from any view. It is stored in
        the gallery, in place of any other, and need not be given again.
    false_name_rate : float
        The share of strangers' walks that may get a name. At 1, the best candidate is named.
    shortlist : int
        In a larger gallery, only this many people are looked at closely for each walk.
    create : bool
        If False, a missing file is an error.
    finish_jobs : bool
        If False, opening it does not go on with an unfinished removal or rename.

    Examples
    --------
    >>> from gaitdyn.synthetic import Person, render_walk
    >>> gallery = Gallery()
    >>> for seed, name in enumerate(["Ada", "Ben"]):
    ...     added = gallery.enroll(name, Walk.from_masks(render_walk(Person.random(seed))))
    >>> gallery.identify(Walk.from_masks(render_walk(Person.random(1), take=1))).name
    'Ben'
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        background: Background | str | os.PathLike[str] | None = None,
        false_name_rate: float = DEFAULT_FALSE_NAME_RATE,
        shortlist: int = DEFAULT_SHORTLIST,
        create: bool = True,
        finish_jobs: bool = True,
    ) -> None:
        shortlist = checked_shortlist(shortlist)
        self.false_name_rate = checked_rate(false_name_rate)
        self.path = None if path is None else as_path(path)
        given = None if background is None else as_background(background)
        self._store = Store(Database(self.path, create or path is None))
        self._search = Search(self._store, shortlist)
        self._finisher = Finisher(self._store)
        if given:
            self.background = given
        if finish_jobs:
            self.finish_jobs()

    @property
    def background(self) -> Background | None:
        """What the gallery knows of other views. Assign another, or None, to replace it."""
        return self._search.background()

    @background.setter
    def background(self, given: Background | str | os.PathLike[str] | None) -> None:
        self._store.set_background(None if given is None else as_background(given))

    @property
    def names(self) -> list[str]:
        """Everyone enrolled, sorted."""
        return list(self._store.contents().names)

    @property
    def cameras(self) -> list[str]:
        """Every camera that an enrolled walk came from, sorted."""
        return list(self._store.cameras())

    @property
    def segmenter(self) -> str | None:
        """Whichever of "person" and "scene" cut more of the walks out; None if neither cut any.

        Read probes with the same one. The commands, `watch` and `enroll_folder` do.
        """
        return self._store.segmenter()

    @property
    def revision(self) -> object:
        """A value that is another after every change, whoever makes it."""
        return self._search.state()

    @property
    def calibration(self) -> Calibration | None:
        """How much `calibrate` has stored, if anything."""
        summary = read_impostors(self._store.database)[1]
        return summary if summary.walks else None

    def enrolments(self) -> list[Enrolment]:
        """How much the gallery has of each person."""
        return self._store.enrolments()

    def holders(self, fingerprints: Collection[bytes]) -> dict[bytes, Holder]:
        """Who has each of some recordings, if anyone. `gaitdyn serve` calls this."""
        return recordings.holders(self._store.database, fingerprints)

    @_changes
    def withdraw(self, fingerprints: Collection[bytes]) -> None:
        """Undo the enrolment of some recordings. `gaitdyn serve` calls this."""
        recordings.withdraw(self._store.database, fingerprints)
        self._search.forget()

    @_changes
    def withdraw_from_calibration(self, fingerprints: Collection[bytes]) -> None:
        """Undo the use of some recordings in the calibration. `gaitdyn serve` calls this."""
        recordings.withdraw_from_calibration(self._store.database, fingerprints)
        self._search.forget()

    def origins(self) -> set[bytes]:
        """The `Walk.origin` of every walk that has one."""
        return self._store.origins()

    def walks(self, name: str) -> list[Walk]:
        """A person's walks in the order enrolled, with their `id`, `source` and `date`."""
        name = clean_name(name, "person")
        if walks := self._store.walks(name):
            return walks
        raise self._store.not_enrolled(name)

    def looks(self, name: str) -> list[Look]:
        """A person's walks, sorted by camera into those that are alike. It fits the gallery."""
        name = clean_name(name, "person")
        return self._search.retrying(lambda: self._search.looks(name))

    def enroll(self, name: str, walks: Walk | Iterable[Walk]) -> list[Walk]:
        """Add walks to those that the person has, if any, and return those added.

        A `GaitWarning` points out a recording that is already enrolled, and any `doubts`.
        """
        name = clean_name(name, "person")
        return self.enroll_all({name: walks})[name]

    @_changes
    def enroll_all(
        self, people: Mapping[str, Walk | Iterable[Walk]], *, check: bool = True
    ) -> dict[str, list[Walk]]:
        """`enroll` several people at once: all of them or, on an error, none.

        Parameters
        ----------
        check : bool
            False spares the `doubts`, where you have asked for them already.
        """
        new = self._for_enrolment(people)
        for name, doubt in self.doubts(new).items() if check else ():
            message = (
                f"{doubt} It is enrolled. gaitdyn check finds wrong walks, and gaitdyn move or "
                f"remove --walk mends one without touching {name}'s others."
            )
            warnings.warn(message, GaitWarning, stacklevel=2)

        repeats = self._store.add(new, vet_names=True)
        for repeat in repeats:
            if not repeat.stored:
                new[repeat.name].remove(repeat.walk)
            where = f"{repeat.walk.source}: " if repeat.walk.source else ""
            outcome = (
                f"It is now {repeat.name}'s too." if repeat.stored else "It was not added again."
            )
            message = f"{where}this recording is already enrolled for {repeat.holder}. {outcome}"
            warnings.warn(message, GaitWarning, stacklevel=2)
        return new

    @_changes
    def doubts(self, people: Mapping[str, Walk | Iterable[Walk]]) -> dict[str, str]:
        """Why not to enrol, for each name whose walks are clearly several people's or another's."""
        new = self._for_enrolment(people)
        found = {}
        for name, groups in zip(new, thread_map(different_people, new.values()), strict=True):
            if firsts := [group[0] for group in groups]:
                which = " and ".join(w.source or f"walk {new[name].index(w) + 1}" for w in firsts)
                found[name] = f"the walks given for {name} clearly show several people: {which}."
        # A stray walk among theirs must not cast doubt on the folder that it strayed from.
        others = {name: own for name, own in new.items() if name not in found}
        sketches = self._store.sketches()
        for some in [*({name: new[name]} for name in found), others]:
            found |= mix_ups(some, sketches, self._store.walks)
        return found

    @_changes
    def remove(self, name: str) -> Erasure:
        """Erase a person, all that was fitted on them, and whatever else plausibly shows them.

        If that cannot be finished, an `UnfinishedError` says why. A later call goes on with it.
        """
        name = clean_name(name, "person")
        fingerprints = self._store.fingerprints(name)
        walks = corrections.remove_person(self._store.database, name) if fingerprints else 0
        self._forget(name, fingerprints)
        return self._finisher.removal(name, walks)

    @_changes
    def remove_walk(self, id: int) -> Erasure | None:
        """Erase one walk, and every model fitted on it. With a person's last, this is `remove`."""
        name = self._store.owner(id)
        walks = self._store.walks(name)
        if [walk.id for walk in walks] == [id]:
            return self.remove(name)
        corrections.remove_walk(self._store.database, id)
        views = (view for walk in walks if walk.id == id for view in walk.views.values())
        self._forget(f"Walk {id}", list(map(fingerprint, views)))
        return None

    @_changes
    def move_walk(self, id: int, name: str) -> None:
        """File a walk under another name, which may be new. It keeps its id."""
        name = clean_name(name, "person")
        owner = corrections.move_walk(self._store.database, id, name)
        self._finisher.renaming(Kind.RENAME, owner, name)

    @_changes
    def rename(self, old: str, new: str) -> None:
        """Give a person another name. If someone has that name, the two become one."""
        old, new = clean_name(old, "person"), clean_name(new, "person")
        is_renamed = old in self and corrections.rename_person(self._store.database, old, new)
        had_job = self._finisher.renaming(Kind.RENAME, old, new)
        if not (is_renamed or had_job):
            raise self._store.not_enrolled(old)

    @_changes
    def rename_camera(self, old: str, new: str) -> None:
        """Give a camera another name. The unnamed one's is the empty string."""
        old = UNNAMED if old == UNNAMED else clean_name(old, "camera")
        new = clean_name(new, "camera")
        is_renamed = corrections.rename_camera(self._store.database, old, new)
        had_job = self._finisher.renaming(Kind.RENAME_CAMERA, old, new)
        if not (is_renamed or had_job):
            listed = ", ".join(map(camera_label, self.cameras)) or "none"
            raise CameraError(f"the gallery has no camera {camera_label(old)}; it has {listed}.")

    @_changes
    def finish_jobs(self) -> None:
        """Go on with any removal or rename that is unfinished. One that stays so is a warning."""
        self._finisher.resume()

    @_changes
    def forget_folder(self, folder: str | os.PathLike[str]) -> None:
        """Stop looking for a folder of kept passages that is gone for good. It erases nothing."""
        folders.forget(self._store.database, as_path(folder))

    def backup(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Copy the gallery as it is at one moment, even while others use it."""
        target = as_path(path)
        if target.exists() and self.path and target.samefile(self.path):
            raise InputError(f"{target} is the gallery itself.")
        if target.exists() and not (overwrite and target.is_file()):
            raise InputError(f"{target} exists. Choose another name, or overwrite it with --force.")
        self._store.database.copy_to(target)

    def check(self) -> Check:
        """Leave each walk out in turn: who would be named, and which walks and people are amiss."""
        contents, walks = self._store.everyone()
        if not walks:
            raise GalleryError(f"{self._store.database.label} is empty. Enrol someone first.")
        people = dict(zip(contents.names, walks, strict=True))
        impostors = read_impostors(self._store.database)[0]
        return checking.check(LeavingOut(people, self.background, impostors), self._rate(None))

    def note_kept_in(self, folder: Path, days: float = DEFAULT_DAYS) -> None:
        """Remember a folder of kept passages, for `remove` and `rename`. `Keeper` calls this."""
        folders.register(self._store.database, folder, days)

    def identities(self, name: str) -> tuple[str, ...]:
        """What kept passages know a person by, whatever they are called. Empty if not enrolled."""
        with self._store.database.transaction() as sql:
            return identities_of(sql, clean_name(name, "person"))

    @_changes
    def calibrate(self, walks: Walk | Iterable[Walk]) -> Calibration:
        """Add walks of people who are not enrolled, and set the threshold by them.

        They need no names. They are stored, and so serve after later enrolments too. A walk that
        seems to show a member is left out, with a `GaitWarning`.
        """
        new = as_walks(walks)
        left_out = self._search.retrying(lambda: self._search.calibrate(new))
        names = tuple(name for name, _ in left_out)
        for name in dict.fromkeys(names):
            own = [walk for who, walk in left_out if who == name and walk.source]
            places = "".join(f"\n  {walk.source}, {walk.start_s:.1f} s" for walk in own)
            message = f"left out {names.count(name)} of the walks, for showing {name}, it seems."
            warnings.warn(message + places, GaitWarning, stacklevel=2)
        lines = self._search.retrying(lambda: self._search.fitted(find_method(None))).thresholds
        stored = read_impostors(self._store.database)[1]
        return replace(stored, left_out=names, vouched_rate=vouched_rate(lines))

    @_changes
    def erase_calibration(self) -> None:
        """Erase the walks that `calibrate` stored, and every model that was fitted on them."""
        write_impostors(self._store.database, [], None)
        self._store.database.compact()
        self._search.forget()

    def fit(self, method: str | Recognizer | None = None, *, afresh: bool = False) -> None:
        """Fit now what the next `identify` would have to.

        Parameters
        ----------
        afresh : bool
            Learn the shape space anew, even if the gallery has grown only a little since.
        """
        self._search.retrying(lambda: self._search.fitted(find_method(method), afresh))

    def identify(
        self,
        walk: Walk,
        method: str | Recognizer | None = None,
        *,
        false_name_rate: float | None = None,
    ) -> Identification:
        """Rank everyone by how alike their walk is, and name the best if the evidence allows.

        Parameters
        ----------
        method : str or Recognizer, optional
            A built-in method's name, or a recognizer of your own.
        false_name_rate : float, optional
            In place of the gallery's.
        """
        return self.identify_all([walk], method, false_name_rate=false_name_rate)[0]

    def identify_all(
        self,
        walks: Walk | Iterable[Walk],
        method: str | Recognizer | None = None,
        *,
        false_name_rate: float | None = None,
    ) -> list[Identification]:
        """`identify`'s answer for each walk, on all cores."""
        rate = self._rate(false_name_rate)
        return self._search.each(
            lambda pipeline, walk: pipeline.compare(walk).identification(rate),
            _listed(walks),
            find_method(method),
        )

    def identify_together(
        self,
        walks: Walk | Iterable[Walk],
        method: str | Recognizer | None = None,
        *,
        false_name_rate: float | None = None,
    ) -> Identification:
        """One answer for several passages of one person, at the same false-name rate.

        It names people whom no single passage would. Passages that clearly show different people
        get no name, with that reason. The parameters are those of `identify`.
        """
        rate, given, chosen = self._rate(false_name_rate), as_walks(walks), find_method(method)
        check_passages_together(len(given))
        found = self._search.retrying(lambda: self._search.fitted(chosen).compare_together(given))
        return found.identification(rate)

    def scores(
        self, walks: Walk | Iterable[Walk], method: str | Recognizer | None = DEFAULT_METHOD
    ) -> FloatArray:
        """What `identify` ranks by, of shape (walks, people), in the order of `names`.

        NaN marks someone whom the walk's cameras never saw.
        """
        rows = self._search.each(Pipeline.similarities, _listed(walks), find_method(method))
        return np.array(rows) if rows else np.zeros((0, len(self)))

    def embed(self, walks: Walk | Iterable[Walk]) -> FloatArray:
        """Unit vectors of shape (walks, axes), whose dot products compare the walks.

        They lie in the background's space if there is one. Otherwise the space is learned from
        the gallery, and vectors from before an enrolment do not compare with those after it.
        """
        rows = self._search.each(Pipeline.embed, _listed(walks), find_method(None))
        return np.array(rows) if rows else np.zeros((0, 0))

    def explain(
        self,
        walk: Walk,
        method: str | Recognizer | None = None,
        *,
        false_name_rate: float | None = None,
    ) -> Explanation:
        """`identify`'s answer, and what the same models saw of its five best candidates."""
        return self._search.explain(walk, find_method(method), self._rate(false_name_rate))

    def verify(
        self,
        name: str,
        walk: Walk,
        method: str | Recognizer | None = None,
        *,
        false_name_rate: float | None = None,
    ) -> Verification:
        """Check the claim that a walk is one person's. The parameters are those of `identify`."""
        name = clean_name(name, "person")
        compared = self._search.compare(walk, find_method(method), name)
        return compared.verification(name, self._rate(false_name_rate))

    def reopen(self) -> None:
        """Go on with the file that has taken this one's place, as a restored backup does."""
        self._store.database.reopen()

    def close(self) -> None:
        """Release the file. Every change is saved as it is made, so this is optional."""
        self._store.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __len__(self) -> int:
        return len(self.names)

    def __contains__(self, name: object) -> bool:
        with suppress(InputError):
            return isinstance(name, str) and clean_name(name, "person") in self.names
        return False

    def __reduce__(self) -> tuple[Callable[[], Self], tuple[()]]:
        if (path := self._store.database.path) is None:
            raise GalleryError(
                "a gallery in memory cannot be pickled, since the copy would miss later changes. "
                "Write it to a file with backup(path), and open that."
            )
        reopened = partial(
            type(self),
            path,
            false_name_rate=self.false_name_rate,
            shortlist=self._search.shortlist,
            create=False,
        )
        return reopened, ()

    def _for_enrolment(self, people: Mapping[str, Walk | Iterable[Walk]]) -> dict[str, list[Walk]]:
        if not isinstance(people, Mapping):
            raise InputError("expected a dictionary from names to walks.")
        _, names, cameras, _ = self._store.contents()
        new: dict[str, list[Walk]] = {}
        for name, given in people.items():
            walks = [for_enrolment(walk, cameras) for walk in as_walks(given)]
            new.setdefault(clean_name(name, "person"), []).extend(walks)
        check_new_names(new, names)
        return new

    def _forget(self, removed: str, fingerprints: list[bytes]) -> None:
        self._search.forget()
        # A damaged background must not make the removal look as if it had failed.
        with suppress(GalleryError):
            if (background := self.background) and any(map(background.learned_from, fingerprints)):
                message = (
                    f"{removed} is removed, but the gallery's background was trained on their "
                    "walks too. Replace it with one that was trained without them."
                )
                warnings.warn(message, GaitWarning, stacklevel=3)

    def _rate(self, given: float | None) -> float:
        return checked_rate(self.false_name_rate if given is None else given)


def _listed(walks: Walk | Iterable[Walk]) -> list[Walk]:
    return list(walks) if isinstance(walks, Iterable) else [walks]
