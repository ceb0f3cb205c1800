"""Checks so far -> the levels that a quick gate has to run on more images.

Each curve is scheduled from its own evidence alone, so neither workers nor shards change what runs.
"""

from collections.abc import Iterator, Mapping

from ...config import Case
from ..evidence import SURE, Side, Sides
from .allowance import Check
from .checks import Checker
from .doubts import too_few_images
from .rules import Rules
from .sampling import LAST_STAGE
from .scopes import curve_scopes
from .tally import ONE_SIDED

_FEWEST_FACES_TO_SHOW = 10
_CLEAR = 3
"""Standard errors, by which a sample has to lie inside or outside a limit to settle it."""
_LEEWAY = {"": 1, SURE: 0.5}
"""By group, for a curve's recall: a drop within so many standard errors of the margin is looked into."""
_LEEWAY_OF_THE_MANY = -0.5
"""Of the hundreds of other checks, many are over their margin by chance."""


def next_stages(rules: Rules, sides: Sides, stages: Mapping[Case, int]) -> dict[Case, int]:
    """For one curve. A level at `LAST_STAGE` has run on all images. Empty once the curve is settled."""
    wanted: dict[Case, int] = {}
    if all(stage == LAST_STAGE for stage in stages.values()):
        return wanted
    for side in sides.judged():
        checker = Checker(rules, side)
        checks = [check for check in checker.of_curve() if not check.watched]
        if any(_has_surely_failed(check, side, stages) for check in checks):
            return {}
        for case, stage in _further_stages(checker, checks, stages):
            if stages[case] < LAST_STAGE:
                wanted[case] = max(stage, wanted.get(case, 0))
    return wanted


def _further_stages(
    checker: Checker, checks: list[Check], stages: Mapping[Case, int]
) -> Iterator[tuple[Case, int]]:
    [curve] = curve_scopes(checker.side)
    suspects = [check for check in checks if check.scope.extent == "level" and _could_fail(check)]
    for check in suspects:
        [case] = check.scope.cases
        yield case, LAST_STAGE if check.reason == "limit" else stages[case] + 1
    for case in curve.cases:  # a sample without a group's faces says nothing of the group's limit
        for group in checker.rules.named_groups([case]):
            is_limited = isinstance(checker.rules.tolerance(case, "recall", group), float)
            if is_limited and checker.side.difference([case], "recall", group) is None:
                yield case, LAST_STAGE

    means = [check for check in checks if check.scope.extent == "curve" and check.reason != "limit"]
    means += [check for check in checker.of_groups(curve) if not check.watched]
    doubtful = {case for check in means if _could_fail(check) for case in check.scope.cases}
    if means and (_only_loses(checker.side) or any(too_few_images(checker, curve))):
        doubtful = set(curve.cases)
    lowest = min((stages[case] for case in doubtful if stages[case] < LAST_STAGE), default=LAST_STAGE)
    yield from ((case, lowest + 1) for case in doubtful if stages[case] == lowest)


def _could_fail(check: Check) -> bool:
    """On all the images, where chance would excuse less than it does on the sample."""
    change = check.difference
    if check.reason == "limit":
        if change.metric.is_price:  # one unseen image could have any number
            return True
        return change.drop + _CLEAR * max(change.standard_error, 1 / len(change.shares)) > check.margin
    if check.failed:
        return True
    is_curves_recall = check.scope.extent == "curve" and change.metric.name == "recall"
    if is_curves_recall and change.group in _LEEWAY:
        return change.drop + _LEEWAY[change.group] * change.standard_error > check.margin
    return change.drop + _LEEWAY_OF_THE_MANY * change.standard_error > check.margin > 0


def _has_surely_failed(check: Check, side: Side, stages: Mapping[Case, int]) -> bool:
    if not check.failed or check.allowed is None:
        return False
    if all(stages[case] == LAST_STAGE for case in check.scope.cases):
        return True
    change, lost = check.difference, sum(level.lost for level in side.evidence.values())
    if change.metric.name == "recall" and lost < _FEWEST_FACES_TO_SHOW:
        return False
    return change.drop - _CLEAR * change.standard_error > check.allowed


def _only_loses(side: Side) -> bool:
    levels = side.evidence.values()
    return sum(level.gained for level in levels) < ONE_SIDED * sum(level.lost for level in levels)
