"""The `facegate` command. Each subcommand is the `command` of the module of its name."""

import atexit
import gc
import io
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from ..errors import USER_ERRORS
from ..opencv import OpenCvImportError, import_opencv
from .status import Status

COMMANDS = [
    "compare",
    "init",
    "check",
    "record",
    "run",
    "calibrate",
    "show",
    "score",
    "niqe",
    "train",
    "report",
]
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


class _Commands(click.Group):
    """Imports only the subcommand that runs. Python and click would end every error with the status 1."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        import_opencv()
        return import_module(f".{cmd_name}", __name__).command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _errors_as_statuses(ctx):  # `--help` imports every subcommand
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _errors_as_statuses(ctx):
            return super().invoke(ctx)


@contextmanager
def _errors_as_statuses(ctx: click.Context) -> Iterator[None]:
    try:
        yield
    except click.ClickException, click.exceptions.Exit:
        raise
    except BrokenPipeError:  # as after `| head`; Python would try the pipe again when it exits
        sys.stdout = io.StringIO()
        raise SystemExit(Status.BROKEN_PIPE) from None
    except (*USER_ERRORS, OpenCvImportError, OSError) as error:
        click.echo(f"Error: {error}", err=True)
        raise SystemExit(Status.BAD_CALL if ctx.invoked_subcommand == "compare" else Status.FAILED) from None
    except KeyboardInterrupt:
        click.echo("\nInterrupted.", err=True)
        raise SystemExit(Status.INTERRUPTED) from None
    except BaseException:  # also a library's `sys.exit`, whose 0 or 1 would be taken for a verdict
        traceback.print_exc()
        click.echo("facegate stopped on an unexpected error. This is no verdict on the model.", err=True)
        raise SystemExit(Status.CRASHED) from None


@click.group(cls=_Commands)
@click.version_option(package_name="facegate")
def main() -> None:
    """Gate face-detector releases on how they stand up to distorted images."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows, a pipe cannot take every character
        sys.stdout.reconfigure(errors="backslashreplace")


def program() -> None:
    """`main`, in a process of its own.

    Nearly all its objects come from imports and stay. Searching them for garbage would take a second.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    main()
