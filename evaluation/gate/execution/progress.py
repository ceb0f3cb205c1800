"""How far a run is: one bar on a terminal, and elsewhere a line now and then."""

import time
from threading import Event, Thread
from typing import NamedTuple, TextIO

from ...inference import Position
from ...phrases import one_line

QUIET_SECONDS = 15
_REDRAW_SECONDS = 0.5


class _Sighting(NamedTuple):
    position: Position
    since: float


class Progress:
    """It writes from a thread of its own, because a worker that hangs says nothing.

    Work is counted in passes over the dataset. `planned` grows when a quick run has to look closer.
    """

    def __init__(self, stream: TextIO, planned: float) -> None:
        self._stream = stream
        self.planned = planned
        self._done = 0.0
        self._under_way: dict[str, float] = {}
        self._sightings: dict[str, _Sighting] = {}
        self._start = time.monotonic()
        self._stopped = Event()
        self._thread = Thread(target=self._draw_bar if stream.isatty() else self._write_lines, daemon=True)
        self._thread.start()

    def announce(self, worker: str, position: Position) -> None:
        self._sightings[worker] = _Sighting(position, time.monotonic())
        self._under_way[worker] = self._under_way.get(worker, 0) + position.share

    def rest(self, worker: str) -> Position | None:
        """The worker has stopped. Returns where it was."""
        self._under_way.pop(worker, None)
        sighting = self._sightings.pop(worker, None)
        return sighting.position if sighting else None

    def advance(self, passes: float) -> None:
        self._done += passes

    def close(self) -> None:
        self._stopped.set()
        self._thread.join()

    def _draw_bar(self) -> None:
        if self._stopped.wait(_REDRAW_SECONDS):
            return
        from tqdm import tqdm

        layout = "facegate {percentage:3.0f}%|{bar}| {desc}"
        with tqdm(total=1.0, file=self._stream, bar_format=layout, leave=False, dynamic_ncols=True) as bar:
            while not self._stopped.wait(_REDRAW_SECONDS):
                bar.n = self._share()
                bar.set_description_str(self._stuck() or self._time_left())

    def _write_lines(self) -> None:
        """Each starts a new line and leaves it open, since pytest writes its dots in between."""
        line = ""
        while not self._stopped.wait(QUIET_SECONDS):
            if self._sightings:
                line = f"facegate: {self._share():.0%} done; {self._stuck() or self._time_left()}"
                print(f"\n{line} ", end="", file=self._stream, flush=True)
        if line:
            print(file=self._stream, flush=True)

    def _share(self) -> float:
        return min((self._done + sum(self._under_way.copy().values())) / max(self.planned, 1), 1)

    def _time_left(self) -> str:
        if not (share := self._share()):
            return "starting"
        seconds = (time.monotonic() - self._start) * (1 - share) / share
        return f"about {seconds / 60:.0f} min left" if seconds > 100 else f"about {seconds:.0f} s left"

    def _stuck(self) -> str:
        for position, since in self._sightings.copy().values():
            if (seconds := time.monotonic() - since) >= QUIET_SECONDS / 2:
                return one_line(f"{position.detector} has been {position.activity} for {seconds:.0f} s")
        return ""
