"""Saying what the workers are doing, when a level takes long or a detector hangs."""

import time
from collections.abc import Callable
from threading import Event, Thread
from typing import NamedTuple

from ..inference import Position

QUIET_SECONDS = 15


class _Sighting(NamedTuple):
    position: Position
    since: float


class Progress:
    """Writes from a thread of its own, because a worker that hangs says nothing."""

    def __init__(self, levels: int, write: Callable[[str], None]) -> None:
        self._levels, self._write = levels, write
        self._done = 0
        self._sightings: dict[str, _Sighting] = {}
        self._stopped = Event()
        self._thread = Thread(target=self._watch, daemon=True)
        self._thread.start()

    def announce(self, worker: str, position: Position) -> None:
        self._sightings[worker] = _Sighting(position, time.monotonic())

    def rest(self, worker: str) -> Position | None:
        """The worker has stopped. Returns where it was."""
        sighting = self._sightings.pop(worker, None)
        return sighting.position if sighting else None

    def level_done(self) -> None:
        self._done += 1

    def close(self) -> None:
        self._stopped.set()
        self._thread.join()

    def _watch(self) -> None:
        while not self._stopped.wait(QUIET_SECONDS):
            sightings = list(self._sightings.values())
            if not sightings:
                continue
            position, since = min(sightings, key=lambda sighting: sighting.since)
            line = f"facegate: {self._done} of {self._levels} levels done; {position.detector} "
            if (seconds := time.monotonic() - since) < QUIET_SECONDS / 2:
                self._write(f"{line}is {position.activity}")
            else:
                self._write(f"{line}has been {position.activity} for {seconds:.0f} s")
