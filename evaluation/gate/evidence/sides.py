"""A candidate's evidence at many levels."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...config import Case
from .differences import Difference, Evidence, difference, mean_evidence
from .groups import Groups


class Side:
    """The evidence against one reference. Its mean over a set of levels is made once."""

    def __init__(self, evidence: Mapping[Case, Evidence], groups: Groups) -> None:
        self.evidence, self.groups = evidence, groups
        self.curves: dict[str, list[Case]] = {}
        """By distortion."""
        for case in evidence:
            self.curves.setdefault(case.curve.distortion, []).append(case)
        self._means: dict[tuple[Case, ...], Evidence] = {}

    def mean(self, cases: Sequence[Case]) -> Evidence:
        key = tuple(cases)
        if key not in self._means:
            self._means[key] = mean_evidence([self.evidence[case] for case in cases], self.groups)
        return self._means[key]

    def difference(
        self, cases: Sequence[Case], metric: str, group: str = "", without: frozenset[str] = frozenset()
    ) -> Difference | None:
        return difference(self.mean(cases), self.groups, metric, group, without) if cases else None


class Sides(NamedTuple):
    baseline: Side
    anchor: Side
    """It is empty where the baseline is its own anchor."""

    def judged(self) -> list[Side]:
        """A candidate that gives its baseline's detections was held to the anchor when that was recorded."""
        if self.anchor.evidence and not all(level.same_boxes for level in self.baseline.evidence.values()):
            return [self.baseline, self.anchor]
        return [self.baseline]
