"""Gathers the commands, and turns errors and warnings into plain messages."""

import io
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import click
import cv2

from gaitdyn import __version__
from gaitdyn.base.progress import show_progress
from gaitdyn.base.urls import hiding_secrets
from gaitdyn.cli.enrolling import calibrate, enroll
from gaitdyn.cli.inspect import inspect
from gaitdyn.cli.naming import explain, identify, verify
from gaitdyn.cli.research import evaluate, train
from gaitdyn.cli.site import review, serve, watch
from gaitdyn.cli.starting import demo, fetch_model
from gaitdyn.cli.upkeep import backup, check, list_people, move, remove, rename
from gaitdyn.errors import GaitError, GaitWarning
from gaitdyn.sources.opencv import check_opencv

_WORDS = "gaitdyn.words"


class _Failure(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_WORDS] = list(args)
        with _without_secrets(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        # On frames this small OpenCV's own threads only spin, on cores that the decoder needs.
        cv2.setNumThreads(1)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        with warnings.catch_warnings(), show_progress(), _without_secrets(ctx):
            warnings.simplefilter("always", GaitWarning)
            warnings.showwarning = partial(_show_warning, ctx)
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


@contextmanager
def _without_secrets(ctx: click.Context) -> Iterator[None]:
    """An address given in the wrong place is repeated by click's messages, and by the system's."""
    try:
        yield
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.ClickException as error:
        message = hiding_secrets(error.format_message(), ctx.meta[_WORDS])
        if isinstance(error, click.UsageError):
            raise click.UsageError(message, error.ctx) from None
        raise _Failure(message) from None


def _show_warning(ctx: click.Context, message: Warning | str, *where: Any, **more: Any) -> None:
    click.echo(f"Warning: {hiding_secrets(str(message), ctx.meta[_WORDS])}", err=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="gaitdyn")
def main() -> None:
    """Tell who is walking, from one or more cameras."""


for _command in (
    backup,
    calibrate,
    check,
    demo,
    enroll,
    evaluate,
    explain,
    fetch_model,
    identify,
    inspect,
    list_people,
    move,
    remove,
    rename,
    review,
    serve,
    train,
    verify,
    watch,
):
    main.add_command(_command)
