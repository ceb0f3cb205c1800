"""How a command ends."""

from enum import IntEnum
from typing import NoReturn

import click


class Status(IntEnum):
    PASSED = 0
    FAILED = 1
    """The gate did not pass, or the command refused its input and said why."""
    BAD_CALL = 2
    """As click has it. `compare` gives it for all that it refuses, so that its 1 is always a verdict."""
    CRASHED = 3
    INTERRUPTED = 130
    BROKEN_PIPE = 141


def exit_with(status: Status) -> NoReturn:
    raise click.exceptions.Exit(status)
