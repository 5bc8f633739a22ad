"""Works off a gallery's jobs, whoever recorded them and however far an earlier attempt came."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from gaitdyn.base.names import camera_label, command_line
from gaitdyn.base.private_files import drafts_in, is_abandoned, withdraw, withdraw_noted
from gaitdyn.errors import GaitError, GaitWarning, GalleryError, InputError
from gaitdyn.gallery import jobs, kept, leftovers
from gaitdyn.gallery.database import Database
from gaitdyn.gallery.erasure import Eraser, Erasure, Unreached
from gaitdyn.gallery.folders import Folder
from gaitdyn.gallery.jobs import Job, Kind
from gaitdyn.gallery.renaming import rename_in
from gaitdyn.gallery.store import Store
from gaitdyn.sources.passage_files import read_facts


class UnfinishedError(GalleryError):
    """The gallery has changed, but a part of the job is left, which the gallery has recorded.

    Attributes
    ----------
    erasure : Erasure or None
        What a removal has done so far.
    """

    def __init__(self, message: str, erasure: Erasure | None = None) -> None:
        super().__init__(message)
        self.erasure = erasure


@dataclass
class _Attempt:
    """One go at one job. A rename uses only the report's account of the folders."""

    job: Job
    report: Erasure
    problems: list[GaitWarning] = field(default_factory=list)


class Finisher:
    """Its callers take turns. Other processes may work on the same jobs meanwhile."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._database = store.database
        # A second `remove` must succeed even though opening the gallery has done its work.
        self._unclaimed: list[_Attempt] = []

    def resume(self) -> None:
        """Try every job. What fails is a warning, so that the gallery still answers."""
        try:
            self._attempt_all(is_asked_for=lambda job: False)
        except GalleryError as error:
            message = f"a removal or rename may be unfinished: {error}"
            warnings.warn(message, GaitWarning, stacklevel=2)

    def removal(self, name: str, walks: int) -> Erasure:
        """Finish a person's, who has just lost so many walks."""
        attempts = self._attempt_all(lambda job: job.removes(name))
        if not (attempts or walks):
            if not leftovers.record_removal(self._store, name):
                raise self._store.not_enrolled(name)
            attempts = self._attempt_all(lambda job: job.removes(name))
        # Another process may have done it all.
        report = attempts[-1].report if attempts else Erasure(name)
        report = replace(report, name=name, walks=walks)
        if not report.is_finished:
            raise UnfinishedError(self._explained(attempts[-1]), report)
        return report

    def renaming(self, kind: Kind, old: str, new: str) -> bool:
        """Finish one. False if there was none to finish."""
        attempts = self._attempt_all(
            lambda job: job.kind == kind and job.name == old and job.new_name == new
        )
        for attempt in attempts:
            if not attempt.report.is_finished:
                raise UnfinishedError(self._explained(attempt))
        return bool(attempts)

    def _attempt_all(self, is_asked_for: Callable[[Job], bool]) -> list[_Attempt]:
        """Returns the attempts at the jobs asked for. Of the others, a failure is a warning."""
        asked_for = [each for each in self._unclaimed if is_asked_for(each.job)]
        self._unclaimed = [each for each in self._unclaimed if not is_asked_for(each.job)]
        held_up: dict[Path, Unreached] = {}
        for job in jobs.unfinished(self._database):
            attempt = _Attempt(job, Erasure(job.name))
            if job.kind in (Kind.REMOVE, Kind.SCRUB):
                self._remove(attempt)
            else:
                self._rename(attempt, held_up)
            if is_asked_for(job):
                asked_for.append(attempt)
            elif attempt.report.is_finished:
                self._unclaimed.append(attempt)
            else:
                attempt.problems.append(GaitWarning(self._explained(attempt)))
            for problem in attempt.problems:
                warnings.warn(problem, stacklevel=2)
        return asked_for

    def _remove(self, attempt: _Attempt) -> None:
        job, report = attempt.job, attempt.report
        with ExitStack() as held:
            eraser = Eraser(self._store, job, report, held)
            for folder in job.folders:
                self._in_folder(attempt, folder, eraser.erase_from_folder)
            if job.in_calibration:
                with self._in_gallery(attempt):
                    eraser.erase_from_calibration()
                    jobs.finish_calibration(self._database, job)
        with self._in_gallery(attempt):
            report.drafts += self._withdraw_backups()
            if report.is_finished:
                if job.kind == Kind.REMOVE:
                    jobs.leave_to_scrub(self._database, job)
                self._database.scrub()
                jobs.finish(self._database, job)
        if report.is_finished:
            with suppress(GalleryError):  # all that the log can still hold is the salted hash
                self._database.empty_log()

    def _rename(self, attempt: _Attempt, held_up: dict[Path, Unreached]) -> None:
        job, report = attempt.job, attempt.report

        def rename(folder: Path) -> None:
            attempt.problems += rename_in(folder, job, self._database)

        for folder in job.folders:
            # Two cameras may have swapped names, so each folder takes its renames in order.
            if folder.path in held_up:
                report.unreached.append(held_up[folder.path])
            else:
                self._in_folder(attempt, folder, rename)
        held_up |= {each.path: each for each in report.unreached}
        if report.is_finished:
            with self._in_gallery(attempt):
                jobs.finish(self._database, job)

    def _in_folder(self, attempt: _Attempt, folder: Folder, work: Callable[[Path], None]) -> None:
        with self._in_gallery(attempt):
            try:
                if exists := folder.exists():
                    work(folder.path)
                if folder.has_lost_its_disk():
                    raise InputError(f"{folder.path}: no disk is mounted at {folder.mount}.")
            except (OSError, InputError) as error:
                expires = None
                if folder.days:
                    last_s = attempt.job.started_s + folder.days * kept.DAY_S
                    expires = datetime.fromtimestamp(last_s, UTC)
                reason = _in_words(error, folder.path)
                attempt.report.unreached.append(Unreached(folder.path, reason, expires))
            else:
                if not exists:
                    attempt.report.deleted_folders.append(folder.path)
                jobs.finish_folder(self._database, attempt.job, folder)

    @contextmanager
    def _in_gallery(self, attempt: _Attempt) -> Iterator[None]:
        """A full disk must not stop the other steps, which may well make room."""
        try:
            yield
        except (OSError, GalleryError) as error:
            # The change itself was committed, whatever the database says of this transaction.
            reason = _in_words(error, self._file).removesuffix(" Nothing was changed.")
            if (failure := Unreached(self._file, reason, None)) not in attempt.report.unreached:
                attempt.report.unreached.append(failure)

    @property
    def _file(self) -> Path:
        return self._database.path or Path(self._database.label)

    def _withdraw_backups(self) -> int:
        """Those that were never finished. Beside the gallery, they are found without a note."""
        if not (path := self._database.path):
            return 0
        noted = withdraw_noted(path)
        return noted + sum(withdraw(each) for each in drafts_in(path.parent) if is_abandoned(each))

    def _explained(self, attempt: _Attempt) -> str:
        job, label = attempt.job, self._database.label
        subject = {
            Kind.REMOVE: f"the removal of {job.name}",
            Kind.SCRUB: "a removal",
            Kind.RENAME: f"renaming {job.name} to {job.new_name}",
            Kind.RENAME_CAMERA: f"renaming camera {camera_label(job.name)} to {job.new_name}",
        }
        lines = [f"{subject[job.kind]} is not finished."]
        for path, reason, expires in attempt.report.unreached:
            lines.append(f"  {reason}")
            if expires:
                lines.append(
                    f"  Its passages expire by {expires.astimezone():%Y-%m-%d %H:%M}, but go only "
                    "once a command can reach them."
                )
            if path != self._file:
                forget = command_line("remove --forget-folder", str(path), str(self._file))
                lines.append(f"  If that folder is gone for good: {forget}")
        lines.append(f"Mend that and run the command again. Any other on {label} finishes it too.")
        return "\n".join(lines)


def finish_jobs_in(folder: Path) -> None:
    """Go on with the jobs of every gallery that has kept passages there."""
    galleries = set()
    for path in kept.passage_paths(folder):
        with suppress(InputError):
            galleries.add(read_facts(path).gallery)
    for gallery in sorted(galleries - {""}):
        with suppress(GaitError), closing(Database(Path(gallery), create=False)) as database:
            Finisher(Store(database)).resume()


def _in_words(error: Exception, place: Path) -> str:
    if isinstance(error, OSError):
        return f"{error.filename or place}: {error.strerror}."
    return str(error)
