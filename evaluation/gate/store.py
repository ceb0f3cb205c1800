"""The measurements of a run, and which worker is making which."""

from collections.abc import Iterable
from typing import NamedTuple

from ..config import Case
from .measurement import Measurement


class Claim(NamedTuple):
    case: Case | None
    """The one that the worker is to measure."""
    waiting: bool = False
    """Without a case: whether other workers are still measuring some."""


class Store:
    """Each case is measured once, by the first worker that needs it. So tests may run in any order."""

    def __init__(self) -> None:
        self.measurements: dict[Case, Measurement] = {}
        self._claims: dict[str, Case] = {}

    def claim(self, worker: str, cases: Iterable[Case]) -> Claim:
        self.release(worker)
        missing = [case for case in cases if case not in self.measurements]
        for case in missing:
            if case not in self._claims.values():
                self._claims[worker] = case
                return Claim(case)
        return Claim(None, waiting=bool(missing))

    def release(self, worker: str) -> Case | None:
        """Take back a worker's claim. Returns its case, unless that has been measured."""
        case = self._claims.pop(worker, None)
        return None if case in self.measurements else case

    def add(self, measurement: Measurement) -> None:
        self.measurements[measurement.case] = measurement

    def forget_errors(self, cases: Iterable[Case]) -> None:
        for case in cases:
            if case in self.measurements and self.measurements[case].error:
                del self.measurements[case]
