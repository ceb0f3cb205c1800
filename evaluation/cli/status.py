"""How a command ends."""

from enum import IntEnum
from typing import NoReturn

import click


class Status(IntEnum):
    PASSED = 0
    FAILED = 1
    """The command did its work, and what it was to judge did not pass."""
    REFUSED = 2
    """A bad call, bad input or a broken set-up."""
    CRASHED = 3
    INTERRUPTED = 130
    BROKEN_PIPE = 141


class Refusal(click.ClickException):
    exit_code = Status.REFUSED


def exit_with(status: Status) -> NoReturn:
    raise click.exceptions.Exit(status)
