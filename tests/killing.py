"""Kills a command before each of its steps in turn, and saves what it has left every time.

    python killing.py SITE SAVED WORD...

SITE is the folder that the command changes. SAVED/N is that folder after a kill before step N. A
step is a commit or a rewrite of the gallery, or a change to any file.
"""

import itertools
import os
import shutil
import signal
import sys
from pathlib import Path

import fits
import pytest

from gaitdyn import limit_threads
from gaitdyn.cli import main
from gaitdyn.gallery.database import Database

CHANGES = {"os.remove", "os.rename", "os.rmdir", "os.mkdir"}


def restore(saved, site):
    shutil.rmtree(site)
    shutil.copytree(saved, site)


def die_before(last):
    steps, execute = itertools.count(), Database._patiently

    def step():
        if next(steps) == last:
            os.kill(os.getpid(), signal.SIGKILL)

    def on_event(event, arguments):
        is_idle = event == "os.remove" and arguments[1] == -1 and not os.path.lexists(arguments[0])
        if event in CHANGES and not is_idle:
            step()

    def patiently(database, statement):
        is_write = statement == "COMMIT" and Path(f"{database.path}-journal").exists()
        if is_write or statement == "VACUUM":
            step()
        execute(database, statement)

    sys.addaudithook(on_event)
    Database._patiently = patiently


def kill_at_every_step(site, saved, words):
    pristine = shutil.copytree(site, saved.with_name("pristine"))
    # Forked processes share this run's imports and fits, so each takes a moment.
    fits.remember(pytest.MonkeyPatch())
    main(words, standalone_mode=False)
    for last in itertools.count():
        restore(pristine, site)
        if not (child := os.fork()):
            die_before(last)
            main(words, standalone_mode=False)
            os._exit(0)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status != -signal.SIGKILL:
            return status
        shutil.copytree(site, saved / f"{last:03}")


if __name__ == "__main__":
    with limit_threads(1):
        sys.exit(kill_at_every_step(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
