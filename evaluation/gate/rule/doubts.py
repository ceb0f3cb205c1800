"""Finding no loss is not yet a pass: what could hide a large one."""

import math
from collections.abc import Iterator
from statistics import fmean

import numpy as np

from ...config.metrics import FALSE_BOXES, LANDMARK_ERROR
from ..evidence import Difference, Side
from ..evidence.groups import FEWEST_UNITS
from ..results import Doubt, DoubtCause
from .allowance import DEVIATIONS, LARGEST_DOUBT, LEVEL_FLOOR, floor_of
from .chance import margin_of_error, upper_bound
from .checks import Checker, Subject
from .rules import Rules
from .scopes import Scope, curve_scopes, matrix_scope

_MOST_LEFT_OUT = 0.03
"""About the least loss that the gate would otherwise catch."""
_MOST_MISSED, _MOST_MISSED_BY_A_RETRAIN = 0.15, 0.45
"""Of the reference's clean boxes, without labels. Retrains share few of their false ones."""
_MOST_SURE_MISSED, _MOST_SURE_MISSED_BY_A_RETRAIN = 0.1, 0.18
"""Of the better half of them. Seeds missed up to 0.14, and with a quarter of junk at least 0.26."""
_LEAST_OVERLAP = 0.6
"""A box that is shifted by a quarter of its width has this IoU with its old self."""
_MOST_APART, _MOST_APART_IN_A_RETRAIN = 0.02, 0.15
"""Of a face's size. Two models that are each off by 0.10 lie about 0.14 apart."""
_MOST_SHIFTED = 0.04
"""Retrains scatter about one place, so on the median face their points are far closer than that."""
_UNSEEN = 3
"""If none of n images changed, 3 in n of the others still may have, with 95% confidence."""


def find_doubts(rules: Rules, side: Side) -> list[Doubt]:
    checker = Checker(rules, side)
    doubts = [doubt for scope in curve_scopes(side) for doubt in too_few_images(checker, scope)]
    if _is_gated(checker, "recall") or _is_gated(checker, FALSE_BOXES):
        left_out = max(level.left_out for level in side.evidence.values())
        if left_out > _MOST_LEFT_OUT:
            doubts.append(_of_clean_images("left out", left_out))
    if _is_gated(checker, "recall") and "clean" in side.curves:
        doubts += _too_little_agreement(checker)
    if _is_gated(checker, LANDMARK_ERROR):
        doubts += _points_apart(checker)
    return doubts


def recall_bound(rules: Rules, side: Side) -> float | None:
    """With 95% confidence, the most that recall fell on any curve's levels that matter."""
    checker, bounds = Checker(rules, side), []
    for scope in curve_scopes(side):
        if change := side.difference(checker.that_matter(scope.cases), "recall"):
            not_run = fmean(side.evidence[case].not_run for case in scope.cases)
            unseen = not_run * change.before * min(_UNSEEN / len(change.shares), 1)
            bounds.append(max(_bound(change), 0) + unseen)
    return max(bounds, default=None)


def too_few_images(checker: Checker, scope: Scope) -> Iterator[Doubt]:
    for subject in checker.subjects:
        cases = checker.that_matter(checker.automatic(scope, subject))
        if subject.group or not (change := checker.difference(cases, subject)):
            continue
        is_recall = subject.metric == "recall"
        doubt = Doubt(
            distortion=str(scope.distortion),
            metric=subject.metric,
            drop=change.drop,
            bound=_bound(change),
            images_needed=2 * FEWEST_UNITS,
        )
        if len(change.shares) < FEWEST_UNITS:
            has_lost = is_recall and change.shares.clip(min=0).sum() > LEVEL_FLOOR
            if has_lost or change.drop > max(floor_of(scope, change), LEVEL_FLOOR):
                yield doubt.replace(cause="few units")
                return
        elif is_recall:
            most = LARGEST_DOUBT + checker.allowance.margin(scope.only(cases), change)
            if doubt.bound > most:
                yield doubt.replace(images_needed=_images_needed(change, most))


def _bound(change: Difference) -> float:
    if len(change.shares) == 1 and change.shares.any():  # one unit says nothing of how units vary
        return max(change.before, change.drop)
    bound = upper_bound(change.drop, change.shares)
    return min(bound, change.before) if change.metric.kind == "score" else bound


def _images_needed(change: Difference, most: float) -> int:
    """About how many images would show the drop to be small enough, or to be real, whichever comes first."""
    factors = []
    if change.drop < most:
        factors.append((margin_of_error(change.shares) / (most - change.drop)) ** 2)
    if change.drop > 0:
        losing = max(np.count_nonzero(change.shares > 0), 1)
        factors.append(
            max((DEVIATIONS["curve"] * change.standard_error / change.drop) ** 2, FEWEST_UNITS / losing)
        )
    return 10 * math.ceil(len(change.shares) * max(min(factors), 1.5) / 10)


def _too_little_agreement(checker: Checker) -> Iterator[Doubt]:
    side = checker.side
    if not (disputes := side.groups.disputes):
        return
    agreed = side.groups.faces_per_image[side.mean(side.curves["clean"]).compared].sum()
    boxes = agreed + disputes.only_before.sum()
    missed = disputes.only_before.sum() / boxes if agreed else 1.0
    most_missed = _as_retrained(checker, _MOST_MISSED, _MOST_MISSED_BY_A_RETRAIN)
    most_sure = _as_retrained(checker, _MOST_SURE_MISSED, _MOST_SURE_MISSED_BY_A_RETRAIN)
    if missed > most_missed or disputes.sure_missed > max(most_sure * disputes.sure, 2):
        yield _of_clean_images("missed", missed)
    elif disputes.only_now.sum() > boxes:
        yield _of_clean_images("added", disputes.only_now.sum() / boxes)
    elif disputes.overlap < _LEAST_OVERLAP:
        yield _of_clean_images("drawn apart", disputes.overlap)


def _points_apart(checker: Checker) -> Iterator[Doubt]:
    """Points that are always wrong in one way move no more under a distortion than right ones do."""
    gaps = [level.point_gap for level in checker.side.evidence.values() if level.point_gap]
    if any(len(set(gap.counts)) > 1 for gap in gaps):
        yield _of_clean_images("other points", 1)
        return
    most_apart = _as_retrained(checker, _MOST_APART, _MOST_APART_IN_A_RETRAIN)
    for gap in gaps:
        if gap.distance > most_apart or gap.shift > _MOST_SHIFTED:
            yield _of_clean_images("points apart", gap.distance)


def _as_retrained(checker: Checker, usual: float, of_a_retrain: float) -> float:
    """Between the two limits, by the largest share of a retrain's margin that the candidate has earned."""
    return usual + max(checker.allowance.shares.values()) * (of_a_retrain - usual)


def _is_gated(checker: Checker, metric: str) -> bool:
    return bool(checker.tolerances(matrix_scope(checker.side), Subject(metric)).keys() - {"watch", None})


def _of_clean_images(cause: DoubtCause, share: float) -> Doubt:
    return Doubt(distortion="clean", metric="recall", drop=0, bound=share, images_needed=None, cause=cause)
