"""The one test: a drop against what is allowed for it. docs/verdicts.md explains it, with its error rates."""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import numpy as np

from ..evidence import DISPUTED, SURE, Difference, Side
from ..evidence.groups import FEWEST_UNITS
from ..results import Reason
from .chance import chance_allowance
from .margins import Margins, clean_price, false_box_shares, margin_shares
from .scopes import Extent, Scope

DEVIATIONS: dict[Extent, float] = {"matrix": 2.3, "curve": 3.3, "level": 4}
"""Each extent has ten times the checks of the one before, so each check has to fail far more seldom."""
GROUP_DEVIATIONS: dict[Extent, float] = {"matrix": 3.3, "curve": 4, "level": 4}
"""There are about as many groups as curves."""
_FEW_UNITS = 30
"""On so few, the gains often underrate chance, and a margin of twice the variance makes up for it."""
ROUNDING = 1e-9

# What is too small to matter, and what is too large to excuse. These are policy, and not measurements.
LEVEL_FLOOR = 0.02
_CURVE_FLOOR = 0.01
_CURVE_FLOOR_SHARE = 0.025
_MATRIX_FLOOR_SHARE = 0.4
_CEILING = 0.25
LARGEST_DOUBT = 0.10


@dataclass(frozen=True)
class Check:
    scope: Scope
    difference: Difference
    allowed: float | None
    """The drop. None where none would fail."""
    reason: Reason
    margin: float = 0
    """What is allowed however many images there are: the floor, or the margin for retrains."""
    improved: bool = False
    watched: bool = False
    anchor: bool = False

    @property
    def exceeded(self) -> bool:
        return self.allowed is not None and not self.difference.drop <= self.allowed + ROUNDING  # NaN too

    @property
    def failed(self) -> bool:
        return self.exceeded and not self.watched


class Allowance:
    """The default rule, for a candidate against one reference."""

    def __init__(self, side: Side, margins: Margins) -> None:
        self._side, self._margins = side, margins
        self._units = int(side.groups.unit_of_image.max()) + 1

    @cached_property
    def shares(self) -> dict[str, float]:
        return margin_shares(self._side)

    def check(self, scope: Scope, change: Difference, *, least: float = 0, one_sided: bool = False) -> Check:
        """A model that is `one_sided` has shown that its losses are no chance, on however few units."""
        margin = self.margin(scope, change)
        floor = max(self._floor(scope, change), least)
        allowed, reason = _allowed(scope, change, margin, floor, one_sided=one_sided)
        improved = False
        if -change.drop > floor and not change.metric.is_price:
            mirrored = self._margin(scope, change, self._reverse_shares)
            needed, _ = _allowed(scope, change.reversed(), mirrored, floor, one_sided=False)
            improved = needed is not None and -change.drop > needed + ROUNDING
        return Check(scope, change, allowed, reason, margin=max(margin, floor), improved=improved)

    def margin(self, scope: Scope, change: Difference) -> float:
        if change.metric.is_price:
            return self._margin(scope, change, self._false_box_shares)
        if change.group == DISPUTED:  # on clean images, no agreed face can be gained
            return self._margin(scope, change, dict.fromkeys(self.shares, fmean(self.shares.values())))
        return self._margin(scope, change, self.shares)

    def _margin(self, scope: Scope, change: Difference, shares: dict[str, float]) -> float:
        if not any(shares.values()):
            return 0
        deviation = self._margins.deviation(self._side, scope, change, shares)
        return deviations_of(scope, change) * deviation * math.sqrt(1 + _FEW_UNITS / self._units)

    def _floor(self, scope: Scope, change: Difference) -> float:
        floor = floor_of(scope, change)
        if change.metric.is_count and scope.distortion and not change.group:
            # A retrain's false boxes under a distortion are no loss up to the baseline's on clean images.
            clean = clean_price(self._side, change)
            return max(floor, self._false_box_shares[scope.distortion] * (clean - change.before))
        return floor

    @cached_property
    def _false_box_shares(self) -> dict[str, float]:
        return false_box_shares(self._side)

    @cached_property
    def _reverse_shares(self) -> dict[str, float]:
        return margin_shares(self._side, reverse=True)


def check_limit(scope: Scope, change: Difference, limit: float) -> Check:
    improved = -change.drop > limit + ROUNDING and not change.metric.is_price
    return Check(scope, change, limit, "limit", margin=limit, improved=improved)


def check_collapse(scope: Scope, change: Difference) -> Check:
    ceiling = _ceiling(scope, change)
    return Check(scope, change, ceiling, "collapse", margin=math.inf if ceiling is None else ceiling)


def floor_of(scope: Scope, change: Difference) -> float:
    """The drop that never fails."""
    if change.metric.kind != "score":
        least, share = change.metric.least_rise
        floor = max(least, share * change.before)
        return 2 * floor if change.metric.kind == "error" and scope.extent == "level" else floor
    if scope.extent == "level" or _is_of_a_group(change):
        return LEVEL_FLOOR
    if change.metric.moves_in_steps:
        return _CURVE_FLOOR
    floor = min(_CURVE_FLOOR, _CURVE_FLOOR_SHARE * change.before)
    if scope.extent == "matrix":
        return _MATRIX_FLOOR_SHARE * floor
    return floor / 2 if change.group == SURE else floor  # they are half of the faces


def _allowed(
    scope: Scope, change: Difference, margin: float, floor: float, *, one_sided: bool
) -> tuple[float | None, Reason]:
    ceiling = _ceiling(scope, change)
    if np.count_nonzero(change.shares > 0) < FEWEST_UNITS and not one_sided:
        return ceiling, "collapse"
    chance = chance_allowance(change.shares, deviations_of(scope, change))
    allowed = max(math.hypot(chance, margin), floor)
    if ceiling is not None and allowed > ceiling:
        return ceiling, "collapse"
    if one_sided:
        return allowed, "one-sided"
    return allowed, "beyond margin" if margin > max(chance, floor) else "beyond chance"


def _ceiling(scope: Scope, change: Difference) -> float | None:
    if change.metric.is_count or _is_of_a_group(change):
        return None
    if change.metric.kind == "error" and len(change.shares) < FEWEST_UNITS:
        return None  # the last few faces that a model finds can have any error
    # An add-on has no release test, which would call a larger drop on few images inconclusive.
    ceiling = LARGEST_DOUBT if scope.cases[0].curve.addon else _CEILING
    if scope.distortion == "clean" and change.metric.kind == "score" and change.before > 0:
        return min(ceiling, change.before / 2)  # a weak baseline must not excuse finding nothing
    return ceiling


def deviations_of(scope: Scope, change: Difference) -> float:
    if change.group == SURE:  # they are lost seldom and in crowds, so the matrix is no steadier than a curve
        return DEVIATIONS["curve"]
    return (GROUP_DEVIATIONS if _is_of_a_group(change) else DEVIATIONS)[scope.extent]


def _is_of_a_group(change: Difference) -> bool:
    """Of one that the labels or the faces' heights make."""
    return not change.metric.is_count and change.group not in ("", SURE, DISPUTED)
