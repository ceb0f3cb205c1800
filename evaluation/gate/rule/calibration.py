"""Comparisons of equally good retrains -> their margins."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from ...config.metrics import FALSE_BOXES, LANDMARK_ERROR, metric_named
from ..evidence import SURE, Difference, Side
from .allowance import deviations_of, floor_of
from .checks import Checker, disputed_difference
from .margins import Margins, Spread, false_box_scale, landmark_scale, steepness_at, subject_of
from .rules import Rules
from .scopes import Scope, curve_scopes, level_scopes, matrix_scope

_MILD = 0.4
"""A level that is less steep costs under 4% of the faces, and shows what is common to all levels."""


class _Observed(NamedTuple):
    """The difference is turned so that it is a drop."""

    side: Side
    scope: Scope
    change: Difference

    @property
    def clean_recall(self) -> float:
        return self.side.evidence[self.scope.cases[0]].clean["recall"]

    @property
    def steepness(self) -> float:
        return fmean(steepness_at(self.side.evidence[case]) for case in self.scope.cases)


class _Estimate:
    """Of one deviation, from the differences in which it takes part."""

    def __init__(self) -> None:
        self._observed, self._expected, self._needed = 0.0, 0.0, 0.0

    def add(self, one: _Observed, scale: float, explained: float = 0) -> None:
        """A deviation of 1 would give it one of `scale`, besides the one that is `explained` already."""
        known = one.change.standard_error**2 + explained**2
        self._observed += one.change.drop**2 - known
        self._expected += scale**2
        if scale and one.change.drop > floor_of(one.scope, one.change):
            needed = (one.change.drop / deviations_of(one.scope, one.change)) ** 2 - known
            self._needed = max(self._needed, needed / scale**2)

    def value(self, default: float, trust: float) -> float:
        """By the method of moments. But tails are heavy, so it is never less than the given models need."""
        if not self._expected:
            return default
        variance = trust * max(self._observed / self._expected, 0) + (1 - trust) * default**2
        return round(math.sqrt(max(variance, self._needed)), 3)


def fit_margins(rules: Rules, pairs: Sequence[Side], trust: float) -> Margins:
    """`trust` weighs the pairs' own variances against those of `rules`."""
    prior, checkers = rules.margins, [Checker(rules, side) for side in pairs]
    margins = _of_recall(prior, checkers, trust)
    factors, false_boxes, landmarks = (defaultdict[str, _Estimate](_Estimate) for _ in range(3))
    for checker in checkers:
        side = checker.side
        everywhere = [matrix_scope(side), *curve_scopes(side), *level_scopes(side)]
        for one in _observed(checker, everywhere, FALSE_BOXES):
            false_boxes[one.scope.extent].add(one, false_box_scale(*one))
        for one in _observed(checker, everywhere, LANDMARK_ERROR):
            landmarks[one.scope.extent].add(one, landmark_scale(*one))
        for one in _like_recall(checker):
            factors[subject_of(one.change)].add(one, margins.deviation(*one, dict.fromkeys(side.curves, 1.0)))
    own_factors = {name: own.value(prior.factors.get(name, 1), trust) for name, own in factors.items()}
    return margins.replace(
        factors=prior.factors | own_factors,
        false_boxes={name: false_boxes[name].value(old, trust) for name, old in prior.false_boxes.items()},
        landmarks={name: landmarks[name].value(old, trust) for name, old in prior.landmarks.items()},
    )


def _of_recall(prior: Margins, checkers: Sequence[Checker], trust: float) -> Margins:
    everywhere, by_place = _Estimate(), defaultdict(_Estimate)
    for checker in checkers:
        mild = [case for case, level in checker.side.evidence.items() if steepness_at(level) < _MILD]
        for one in _observed(checker, [matrix_scope(checker.side).only(mild)], "recall"):
            everywhere.add(one, one.clean_recall)
    common = everywhere.value(prior.common, trust)
    for checker in checkers:
        for one in _observed(checker, [*curve_scopes(checker.side), *level_scopes(checker.side)], "recall"):
            estimate = by_place[one.scope.distortion, one.scope.extent]
            estimate.add(one, one.steepness * one.clean_recall, explained=common * one.clean_recall)
    distortions = dict(prior.distortions)
    for name in sorted(checkers[0].side.curves.keys() - {"clean"}):
        default = prior.spread_under(name)
        curve = by_place[name, "curve"].value(default.curve, trust)
        distortions[name] = Spread(
            curve=curve, level=max(by_place[name, "level"].value(default.level, trust), curve)
        )
    return prior.replace(source="calibrated", common=common, distortions=distortions, factors={})


def _like_recall(checker: Checker) -> Iterator[_Observed]:
    """The differences whose margin is a multiple of recall's."""
    side = checker.side
    means = [matrix_scope(side), *curve_scopes(side)]
    for metric in checker.rules.metrics:
        if metric_named(metric).gated == "on means":
            yield from _observed(checker, means, metric)
    for group in SURE, *(group.name for group in side.groups.large):
        yield from _observed(checker, means, "recall", group)
    if change := disputed_difference(side):
        yield _Observed(side, Scope("clean", None, side.curves["clean"]), _as_a_drop(change))


def _observed(checker: Checker, scopes: Sequence[Scope], metric: str, group: str = "") -> Iterator[_Observed]:
    for scope in scopes:
        cases = scope.cases if metric_named(metric).is_price else checker.that_matter(scope.cases, group)
        if change := checker.side.difference(cases, metric, group):
            yield _Observed(checker.side, scope.only(cases), _as_a_drop(change))


def _as_a_drop(change: Difference) -> Difference:
    return change if change.drop >= 0 else change.reversed()
