"""What the config and the default rule allow. docs/verdicts.md explains the rule, and has its error rates."""

from collections.abc import Iterable
from typing import Literal

from ..config import Case, Config, Curve
from ..config.gate import FALSE_BOXES, Tolerances
from .evidence import FACELESS, Difference
from .records import Record

LEVEL_FLOOR = 0.02
CURVE_FLOOR = 0.01
CURVE_FLOOR_SHARE = 0.025
"""A curve that lies mostly near zero has this share of its mean as its floor, where that is less."""
OVERALL_FLOOR_SHARE = 0.4
"""Of a curve's floor. The mean over all curves is steadier, and a loss there shows everywhere."""
FALSE_BOX_FLOOR = 0.02
"""Per image."""
FALSE_BOX_FLOOR_SHARE = 0.2
CEILING = 0.25
"""A larger drop fails, however few the images."""
LARGEST_DOUBT = 0.10
"""Where a curve could have lost more than this, there is no pass."""
ONE_SIDED = 0.2
"""A model whose gains are under this share of its losses gets no allowance for chance."""
FEWEST_LOSSES = 5
"""For that rule. Another processor's arithmetic alone tips a few borderline detections."""
ROUNDING = 1e-9

# The chances of failing a detector that is as good as its baseline. Each is split evenly over its tests.
FALSE_ALARMS_OF_LEVELS = 0.0025
FALSE_ALARMS_OF_RECALL = 0.015
FALSE_ALARMS_OF_FALSE_BOXES = 0.0075
FALSE_ALARMS_OF_OTHER_METRICS = 0.0075
FALSE_ALARMS_OF_GROUPS = 0.01

_GATED_ONLY_BY_NAME = ("precision", FALSE_BOXES)
Tolerance = Literal["auto"] | float | None
"""None where nothing is gated."""


class Rules(Record):
    """For one detector. The counts are of its whole configured matrix, whatever part of it runs."""

    tolerances: Tolerances
    metrics: tuple[str, ...]
    curves: int
    levels: int

    def tolerance(self, case: Case, metric: str, group: str = "") -> Tolerance:
        """A number that names no metric replaces the whole default rule, groups and false boxes included."""
        if group == FACELESS:
            return "auto" if self.tolerance(case, FALSE_BOXES) == "auto" else None
        limits = self.tolerances.limits_for(case, metric, group)
        if group:
            named = [limit for limit in limits if limit.group]
        elif metric in _GATED_ONLY_BY_NAME:
            named = [limit for limit in limits if limit.metric]
        else:
            named = limits
        if named:
            return named[0].tolerance
        if metric != "precision" and (limits[0].tolerance == "auto" or limits[0].metric):
            return "auto"
        return None

    def gated(self, case: Case) -> list[tuple[str, str]]:
        """The metrics and groups that a level's or a curve's own test may judge."""
        pairs = [(metric, "") for metric in self.metrics]
        if FALSE_BOXES in self.metrics:
            named = {limit.group for limit in self.tolerances.limits if limit.group and limit.covers(case)}
            pairs += [(FALSE_BOXES, FACELESS), *(("recall", group) for group in sorted(named))]
        return pairs

    def group_floor(self, cases: Iterable[Case]) -> float:
        """A group may lose what a limit lets all faces lose."""
        tolerances = [self.tolerance(case, "recall") for case in cases]
        return max([LEVEL_FLOOR, *(value for value in tolerances if isinstance(value, float))])

    def level_chance(self) -> float:
        """A level's drop fails if it is less likely than this."""
        return FALSE_ALARMS_OF_LEVELS / (self.levels * len(self.metrics))

    def curve_chance(self, metric: str) -> float:
        """The same for a curve. The mean over all curves counts as one more."""
        if metric == "recall" or len(self.metrics) == 1:
            return FALSE_ALARMS_OF_RECALL / (self.curves + 1)
        if metric == FALSE_BOXES:
            return FALSE_ALARMS_OF_FALSE_BOXES / 2 / (self.curves + 1)  # on all images, and without faces
        return FALSE_ALARMS_OF_OTHER_METRICS / (len(self.metrics) - 3) / (self.curves + 1)


def rules_for(config: Config, curve: Curve) -> Rules:
    curves = config.curves(curve.detector, curve.addon)
    return Rules(
        tolerances=Tolerances(tolerance=config.gate.tolerance, limits=config.gate.limits),
        metrics=config.metrics(curve),
        curves=len(curves),
        levels=sum(len(config.matrix[own]) for own in curves),
    )


def level_floor(difference: Difference) -> float:
    """The drop at one level that never fails."""
    if difference.metric == FALSE_BOXES:
        return max(FALSE_BOX_FLOOR, FALSE_BOX_FLOOR_SHARE * difference.before)
    return LEVEL_FLOOR


def curve_floor(difference: Difference) -> float:
    """The same for a mean over levels. AP keeps the whole floor, because it moves in steps of 0.01."""
    if difference.metric == FALSE_BOXES:
        return level_floor(difference)
    if difference.metric.startswith("area_") or difference.metric in ("recall", "f1"):
        return min(CURVE_FLOOR, CURVE_FLOOR_SHARE * difference.before)
    return CURVE_FLOOR


def overall_floor(difference: Difference) -> float:
    """The same for the mean over the whole matrix."""
    if difference.metric in (FALSE_BOXES, "ap50"):
        return curve_floor(difference)
    return OVERALL_FLOOR_SHARE * curve_floor(difference)
