"""Which tolerance the config gives each metric and group at each level."""

from collections.abc import Iterable
from typing import Literal

from ...config import Case, Config, Curve
from ...config.gate import Tolerances
from ...config.metrics import FALSE_BOXES, metric_named
from ..evidence import FACELESS, SURE, Evidence
from ..records import Record
from .margins import DEFAULT_MARGINS, SURVIVES, Margins

Tolerance = Literal["auto", "watch"] | float | None
"""None where nothing is gated."""
SURE_FACES_SURVIVE = SURVIVES / 2
"""The faces that it is sure of are the better half, and the last to go."""


class Rules(Record):
    """For one detector."""

    tolerances: Tolerances
    metrics: tuple[str, ...]
    levels: int
    """In its whole configured matrix, whatever part of it runs."""
    ladders: tuple[str, ...] = ()
    """See `Config`."""
    margins: Margins = DEFAULT_MARGINS

    def tolerance(self, case: Case, metric: str, group: str = "", *, of_mean: bool = True) -> Tolerance:
        """A number that names no metric replaces the whole default rule, groups and false boxes included."""
        if group in (FACELESS, SURE):
            whole = self.tolerance(case, metric)
            return None if isinstance(whole, float) else whole
        limits, traits = self.tolerances.limits_for(case, metric, group), metric_named(metric)
        first = limits[0]
        named = [limit for limit in limits if (limit.group if group else limit.metric)]
        if named and (group or not traits.under_any_number or first is named[0]):
            return named[0].tolerance
        if isinstance(first.tolerance, float):
            if group:
                return "auto" if first.metric else None
            return first.tolerance if traits.under_any_number else None
        if not named and (traits.gated == "by name" or (traits.gated == "on means" and not of_mean)):
            return None
        if traits.gated == "on means" and self._watches_a_part(case):
            return "watch"
        return first.tolerance

    def named_groups(self, cases: Iterable[Case], tolerance: Tolerance = None) -> frozenset[str]:
        """Those that a limit names at any of these levels, or only those that it gives this tolerance."""
        named = [limit for limit in self.tolerances.limits if limit.group]
        return frozenset(
            limit.group
            for case in cases
            for limit in named
            if limit.group
            and limit.covers(case)
            and tolerance in (None, self.tolerance(case, "recall", limit.group))
        )

    def matters(self, case: Case, evidence: Evidence, group: str = "") -> bool:
        """Whether the reference works at this level, or else the user has listed it."""
        if case.curve.distortion not in self.ladders or not evidence.clean:
            return True
        least = SURE_FACES_SURVIVE if group == SURE else SURVIVES
        return evidence.before["recall"] >= least * evidence.clean["recall"]

    def _watches_a_part(self, case: Case) -> bool:
        """AP and area IoU count each lost face and false box again, and cannot leave the watched ones out."""
        parts = self.tolerance(case, "recall"), self.tolerance(case, FALSE_BOXES)
        return "watch" in parts or bool(self.named_groups([case], "watch"))


def rules_for(config: Config, curve: Curve, margins: Margins = DEFAULT_MARGINS) -> Rules:
    return Rules(
        tolerances=Tolerances(tolerance=config.gate.tolerance, limits=config.gate.limits),
        metrics=config.metrics(curve),
        levels=len(config.cases(*config.curves(curve.detector, curve.addon))),
        ladders=tuple(sorted(config.ladders)),
        margins=margins,
    )
