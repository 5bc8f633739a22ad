"""Gathers the commands, and turns errors and warnings into plain messages."""

import io
import sys
import warnings
from typing import Any

import click
import cv2

from gaitdyn import __version__
from gaitdyn.capture.opencv import check_opencv
from gaitdyn.cli.calibrate import calibrate
from gaitdyn.cli.demo import demo
from gaitdyn.cli.enroll import enroll
from gaitdyn.cli.evaluate import evaluate
from gaitdyn.cli.fetch_model import fetch_model
from gaitdyn.cli.identify import identify
from gaitdyn.cli.inspect import inspect
from gaitdyn.cli.people import list_people, remove
from gaitdyn.cli.train import train
from gaitdyn.cli.verify import verify
from gaitdyn.cli.watch import watch
from gaitdyn.errors import GaitError, GaitWarning
from gaitdyn.progress import show_progress


class _Failure(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        # On frames this small OpenCV's own threads only spin, on cores that the decoder needs.
        cv2.setNumThreads(1)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        with warnings.catch_warnings(), show_progress():
            warnings.simplefilter("always", GaitWarning)
            warnings.showwarning = _show_warning
            try:
                check_opencv()
                cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
                return super().invoke(ctx)
            except GaitError as error:
                raise _Failure(str(error)) from error
            except KeyboardInterrupt as error:
                # click would exit with 1, which from `verify` means "rejected".
                raise click.exceptions.Exit(130) from error
            except BrokenPipeError:
                raise
            except OSError as error:
                where = f"{error.filename}: " if error.filename else ""
                raise _Failure(f"{where}{error.strerror or error}.") from error
            except MemoryError as error:
                raise _Failure("there is not enough memory for this input.") from error


def _show_warning(message: Warning | str, *where: Any, **more: Any) -> None:
    click.echo(f"Warning: {message}", err=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="gaitdyn")
def main() -> None:
    """Tell who is walking, from one or more fixed cameras."""


for _command in (
    calibrate,
    demo,
    enroll,
    evaluate,
    fetch_model,
    identify,
    inspect,
    list_people,
    remove,
    train,
    verify,
    watch,
):
    main.add_command(_command)
