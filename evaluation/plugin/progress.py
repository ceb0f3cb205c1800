"""Which image each worker is on: for long levels, and for when a worker dies."""

import time
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import pytest

QUIET_SECONDS = 15


@dataclass
class _Position:
    nodeid: str
    where: str
    shown: float


class Progress:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._positions: dict[str, _Position] = {}

    def update(self, worker: str, nodeid: str, where: str, number: int, total: int) -> None:
        now, position = time.monotonic(), self._positions.get(worker)
        if position is None or position.nodeid != nodeid:
            position = self._positions[worker] = _Position(nodeid, where, now)
        position.where = where
        if now - position.shown >= QUIET_SECONDS:
            position.shown = now
            self._write(f"{nodeid.rpartition('::')[2]}: image {number} of {total}", captured=not worker)

    def where(self, nodeid: str) -> str:
        return next(
            (position.where for position in list(self._positions.values()) if position.nodeid == nodeid), ""
        )

    def _write(self, line: str, *, captured: bool) -> None:
        terminal: Any = self._config.pluginmanager.get_plugin("terminalreporter")
        capture: Any = self._config.pluginmanager.get_plugin("capturemanager")
        if terminal:
            with capture.global_and_fixture_disabled() if captured and capture else nullcontext():
                terminal.write(f"\n{line} ", flush=True)
