"""The `facegate` command. Each subcommand is the `command` of the module of its name."""

import io
import sys
from importlib import import_module
from typing import Any

import click

from ..errors import USER_ERRORS
from ..opencv import OpenCvImportError, import_opencv

COMMANDS = ["compare", "init", "check", "record", "run", "show", "score", "niqe", "train", "report"]


class _Commands(click.Group):
    """Imports only the subcommand that runs, and shows users' errors without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        try:
            import_opencv()
        except OpenCvImportError as error:
            raise click.ClickException(str(error)) from None
        return import_module(f".{cmd_name}", __name__).command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (*USER_ERRORS, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands)
@click.version_option(package_name="facegate")
def main() -> None:
    """Gate face-detector releases on how they stand up to distorted images."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows, a pipe cannot take every character
        sys.stdout.reconfigure(errors="backslashreplace")
