"""The levels over which one check takes its mean."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from ...config import Case
from ..evidence import Side

Extent = Literal["matrix", "curve", "level"]


class Scope(NamedTuple):
    distortion: str | None
    level: float | None
    cases: Sequence[Case]

    @property
    def extent(self) -> Extent:
        if self.distortion is None:
            return "matrix"
        return "curve" if self.level is None else "level"

    def only(self, cases: Sequence[Case]) -> Scope:
        return self._replace(cases=cases)


def matrix_scope(side: Side) -> Scope:
    return Scope(None, None, list(side.evidence))


def curve_scopes(side: Side) -> list[Scope]:
    return [Scope(distortion, None, cases) for distortion, cases in side.curves.items()]


def level_scopes(side: Side) -> list[Scope]:
    return [Scope(case.curve.distortion, case.level, [case]) for case in side.evidence]
