"""What a worker process and the controller send each other. It holds only types that xdist can send."""

from typing import Any, NamedTuple

CHANNEL = "facegate_channel"
GATE_TEST = "facegate_test"
"""The attribute of a test's report that says whether the test has the gate's marker."""


class Plan(NamedTuple):
    """What a worker has collected of one config."""

    suite: str
    """The config's path, as the controller can find it from a root folder of its own."""
    fingerprint: str
    error: str
    cases: list[Any]
    """Those that the selected tests need."""
    other_tests: bool
    other_snapshots: bool
    """Whether any of the other selected tests uses syrupy."""


class Request(NamedTuple):
    """A call of a method of a suite's `Coordinator`."""

    suite: str
    method: str
    arguments: list[Any]
    wants_reply: bool


class Reply(NamedTuple):
    value: Any
    error: str
