"""Comparisons of equally good retrains -> their margins."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from ...config.metrics import FALSE_BOXES, LANDMARK_ERROR, metric_named
from ..evidence import SURE, Difference, Side
from .checks import Checker, disputed_difference
from .margins import Margins, Spread, false_box_scale, steepness_at, subject_of
from .rules import Rules
from .scopes import Scope, curve_scopes, level_scopes, matrix_scope

_MILD = 0.4
"""A level that is less steep costs under 4% of the faces, and shows what is common to all levels."""


class _Observed(NamedTuple):
    side: Side
    scope: Scope
    change: Difference

    @property
    def excess(self) -> float:
        """Its square, less what the choice of images explains."""
        return self.change.drop**2 - self.change.standard_error**2

    @property
    def clean_recall(self) -> float:
        return self.side.evidence[self.scope.cases[0]].clean["recall"]

    @property
    def steepness(self) -> float:
        return fmean(steepness_at(self.side.evidence[case]) for case in self.scope.cases)


def fit_margins(rules: Rules, pairs: Sequence[Side], trust: float) -> Margins:
    """By the method of moments. `trust` weighs the pairs' own variances against those of `rules`."""
    prior = rules.margins

    def blended(default: float, variances: Sequence[tuple[float, float]]) -> float:
        """Each item has an observed variance, and the one that a deviation of 1 would give."""
        expected = sum(unit for _, unit in variances)
        if not expected:
            return default
        own = max(sum(observed for observed, _ in variances) / expected, 0)
        return round(math.sqrt(trust * own + (1 - trust) * default**2), 3)

    def observed(scopes: Sequence[Scope], side: Side, metric: str, group: str = "") -> Iterator[_Observed]:
        for scope in scopes:
            cases = scope.cases if metric == FALSE_BOXES else Checker(rules, side).that_matter(scope.cases)
            if change := side.difference(cases, metric, group):
                yield _Observed(side, scope.only(cases), change)

    mild, recalls, false_boxes, landmarks, others = [], [], [], [], []
    for side in pairs:
        matrix, curves, levels = matrix_scope(side), curve_scopes(side), level_scopes(side)
        mild_cases = [case for case, level in side.evidence.items() if steepness_at(level) < _MILD]
        mild += observed([matrix.only(mild_cases)], side, "recall")
        recalls += observed([*curves, *levels], side, "recall")
        false_boxes += observed([matrix, *curves, *levels], side, FALSE_BOXES)
        landmarks += observed([matrix, *curves, *levels], side, LANDMARK_ERROR)
        for metric in rules.metrics:
            if metric_named(metric).gated == "on means":
                others += observed([matrix, *curves], side, metric)
        for group in SURE, *(group.name for group in side.groups.large):
            others += observed([matrix, *curves], side, "recall", group)
        if change := disputed_difference(side):
            others.append(_Observed(side, Scope("clean", None, side.curves["clean"]), change))

    common = blended(prior.common, [(one.excess, one.clean_recall**2) for one in mild])
    by_place = defaultdict(list)
    for one in recalls:
        own = one.excess - (common * one.clean_recall) ** 2
        by_place[one.scope.distortion, one.scope.extent].append(
            (own, (one.steepness * one.clean_recall) ** 2)
        )
    distortions = dict(prior.distortions)
    for name in sorted(pairs[0].curves.keys() - {"clean"}):
        curve = blended(prior.spread_under(name).curve, by_place[name, "curve"])
        level = blended(prior.spread_under(name).level, by_place[name, "level"])
        distortions[name] = Spread(curve=curve, level=max(level, curve))
    margins = prior.replace(source="calibrated", common=common, distortions=distortions, factors={})

    by_subject, by_extent = defaultdict(list), defaultdict(list)
    for one in others:
        unit = margins.deviation(one.side, one.scope, one.change, dict.fromkeys(one.side.curves, 1.0))
        by_subject[subject_of(one.change)].append((one.excess, unit**2))
    for one in false_boxes:
        by_extent[one.scope.extent].append((one.excess / false_box_scale(*one) ** 2, 1))
    of_points = defaultdict(list)
    for one in landmarks:
        of_points[one.scope.extent].append((one.excess, one.change.before**2))
    factors = {name: blended(prior.factors.get(name, 1), own) for name, own in by_subject.items()}
    return margins.replace(
        factors=prior.factors | factors,
        false_boxes={extent: blended(own, by_extent[extent]) for extent, own in prior.false_boxes.items()},
        landmarks={extent: blended(own, of_points[extent]) for extent, own in prior.landmarks.items()},
    )
