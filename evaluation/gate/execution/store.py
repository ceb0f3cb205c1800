"""The measurements of a run, and which worker is making which."""

from collections.abc import Iterable
from typing import NamedTuple

from ...config import Case
from ..measure import Measurement, Task


class Claim(NamedTuple):
    task: Task | None
    """The one that the worker is to do."""
    waiting: bool = False
    """Without a task: whether other workers are still doing some."""


class Store:
    """Each task is done once, by the first worker that needs it. So tests may run in any order."""

    def __init__(self) -> None:
        self.measurements: dict[Case, Measurement] = {}
        self._claims: dict[str, Task] = {}

    def is_done(self, task: Task) -> bool:
        measurement = self.measurements.get(task.case)
        return measurement is not None and measurement.stage >= task.stage

    def claim(self, worker: str, tasks: Iterable[Task]) -> Claim:
        self.release(worker)
        waiting = False
        for task in tasks:
            if self.is_done(task):
                continue
            if task not in self._claims.values():
                self._claims[worker] = task
                return Claim(task)
            waiting = True
        return Claim(None, waiting)

    def with_helpers(self, worker: str) -> list[str]:
        return [worker, *(name for name in self._claims if name.startswith(f"{worker}/"))]

    def release(self, worker: str) -> Task | None:
        """Take back a worker's claim. Returns its task, unless that is done."""
        task = self._claims.pop(worker, None)
        return None if task is None or self.is_done(task) else task

    def add(self, measurement: Measurement) -> None:
        self.measurements[measurement.case] = measurement

    def forget_errors(self, cases: Iterable[Case]) -> None:
        for case in cases:
            if case in self.measurements and self.measurements[case].error:
                del self.measurements[case]
