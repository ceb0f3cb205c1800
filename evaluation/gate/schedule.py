"""Decisions so far -> the levels that a quick gate has to run on more images. It is as pure as `decide`.

Each curve is scheduled from its own evidence alone, so neither workers nor shards change what runs.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from ..config import Case
from ..config.gate import FALSE_BOXES
from .chance import chance_of, upper_bound
from .decide import Check, Means, decide_curve, decide_level
from .evidence import Difference, Evidence, difference
from .groups import Groups
from .rules import LARGEST_DOUBT, LEVEL_FLOOR, ONE_SIDED, Rules, curve_floor
from .sampling import LAST_STAGE

_SURE_SHARE_OF_CHANCE = 0.1
"""A failure on a sample is sure if it is this much less likely to be chance than a failure has to be."""
_FEWEST_FACES_TO_SHOW = 10
_DOUBT_OF_RECALL = (0.2, 0.04, 0.005)
"""At each stage, a curve goes on if its loss is less likely than this to be chance."""
_DOUBT_OF_OTHERS = (0.005, 0.002, 0.0005)
_DOUBT_OF_GROUPS = (0.02, 0.01, 0.005)
"""For all of them together."""
_DOUBT_OF_BANDS = (0.02, 0.002, 0.001)
_BANDS_PER_CURVE = 4
"""A band is a run of neighbouring levels. Each overlaps the next by half."""
_METRICS_OF_BANDS = ("recall", "area_iou")
_NOTABLE_RECALL = 0.1
_STANDARD_ERRORS = 3


def next_stages(
    rules: Rules, evidence: Mapping[Case, Evidence], stages: Mapping[Case, int], groups: Groups
) -> dict[Case, int]:
    """For one curve. A level at `LAST_STAGE` has run on all images. Empty once the curve is settled."""
    sampled = [case for case in evidence if stages[case] < LAST_STAGE]
    if not sampled:
        return {}
    means, checks = Means(evidence, groups), decide_curve(rules, evidence, groups).checks
    level_checks = {case: decide_level(rules, case, evidence[case], groups).checks for case in evidence}
    lost, gained = _faces_lost_and_gained(evidence)
    sure = [check for check in checks if _is_sure(check, rules.curve_chance(check.difference.metric))]
    for case, own in level_checks.items():
        on_all = stages[case] == LAST_STAGE
        sure += [check for check in own if check.failed and (on_all or _is_sure(check, rules.level_chance()))]
    if any(lost >= _FEWEST_FACES_TO_SHOW or check.difference.metric != "recall" for check in sure):
        return {}

    # The cheapest step that could settle the curve comes first.
    if suspects := [case for case in sampled if _seems_to_fail(evidence[case], level_checks[case])]:
        chosen = [min(suspects, key=lambda case: _chance_of_loss(rules, means, [case]))]
    else:
        chosen = _levels_of_a_doubtful_band(rules, means, stages)
    stage = min(stages[case] for case in sampled)
    only_lost = lost > 0 and gained < ONE_SIDED * lost
    if not chosen and (
        only_lost
        or any(_leaves_doubt(check, stage) for check in checks)
        or _a_group_leaves_doubt(means.over(list(evidence)), groups, stage)
    ):
        chosen = [case for case in sampled if stages[case] == stage]
    wanted = {case: stages[case] + 1 for case in chosen}
    for case in sampled:
        if _a_limit_leaves_doubt(rules, case, level_checks[case]):
            wanted[case] = LAST_STAGE
    return wanted


def _levels_of_a_doubtful_band(rules: Rules, means: Means, stages: Mapping[Case, int]) -> list[Case]:
    """A model may gain at mild levels what it loses at harsh ones, and the curve's mean then shows nothing.

    So the neighbouring levels that look worst run on more images. If the doubt stays, the worst of them does.
    """
    cases = sorted(means.evidence, key=lambda case: case.level)
    width = max(2, len(cases) // _BANDS_PER_CURVE)
    starts = {*range(0, len(cases) - width, width // 2), max(len(cases) - width, 0)}
    bands = [cases[start : start + width] for start in sorted(starts)]
    band = min(bands, key=lambda band: _chance_of_loss(rules, means, band))
    stage = min(stages[case] for case in band)
    if stage == LAST_STAGE or _chance_of_loss(rules, means, band) > _DOUBT_OF_BANDS[stage]:
        return []
    if stage == 0:
        return [case for case in band if stages[case] == 0]
    sampled = [case for case in band if stages[case] < LAST_STAGE]
    return [min(sampled, key=lambda case: _chance_of_loss(rules, means, [case]))]


def _chance_of_loss(rules: Rules, means: Means, cases: Sequence[Case]) -> float:
    """On these levels together. It is 1 for a loss that is too small to matter."""
    chances = [1.0]
    for metric in _METRICS_OF_BANDS:
        change = means.difference([case for case in cases if rules.tolerance(case, metric) == "auto"], metric)
        if change and change.drop > LEVEL_FLOOR / 2:
            chances.append(chance_of(change.tamed))
    return min(chances)


def _seems_to_fail(evidence: Evidence, checks: Sequence[Check]) -> bool:
    assert evidence.counts
    _, now = evidence.counts
    finds_nothing = not now.found.any() and evidence.before["recall"] >= _NOTABLE_RECALL
    return finds_nothing or any(check.failed for check in checks)


def _a_limit_leaves_doubt(rules: Rules, case: Case, checks: Sequence[Check]) -> bool:
    limits = [pair for pair in rules.gated(case) if isinstance(rules.tolerance(case, *pair), float)]
    return sum(_is_clear_of_limit(check) for check in checks if check.reason == "limit") < len(limits)


def _is_sure(check: Check, chance: float) -> bool:
    if not check.failed:
        return False
    change = check.difference
    assert check.allowed is not None
    beyond_chance = chance_of(change.tamed) <= _SURE_SHARE_OF_CHANCE * chance
    if check.reason == "limit":
        return beyond_chance and change.drop - _STANDARD_ERRORS * change.standard_error > check.allowed
    return beyond_chance and change.drop - change.standard_error > check.allowed


def _is_clear_of_limit(check: Check) -> bool:
    """Even if no image of a sample of n changed, 3 in n of the others may have."""
    change = check.difference
    if change.metric == FALSE_BOXES:  # one unseen image could have any number
        return False
    unseen = 3 / change.members
    return change.drop + max(_STANDARD_ERRORS * change.standard_error, unseen) <= (check.allowed or 0)


def _leaves_doubt(check: Check, stage: int) -> bool:
    change = check.difference
    if check.reason == "limit":  # its levels settle that
        return False
    if check.failed:
        return True
    if change.metric != FALSE_BOXES and upper_bound(change.drop, change.shares) > LARGEST_DOUBT:
        return True
    if change.metric == "recall":
        return chance_of(change.tamed) <= _DOUBT_OF_RECALL[stage]
    return _is_suspect(change, _DOUBT_OF_OTHERS[stage])


def _is_suspect(change: Difference, chance: float) -> bool:
    return change.drop > curve_floor(change) / 2 and chance_of(change.tamed) <= chance


def _a_group_leaves_doubt(mean: Evidence, groups: Groups, stage: int) -> bool:
    changes = (difference(mean, groups, "recall", group.name) for group in groups.large)
    return any(
        change and _is_suspect(change, _DOUBT_OF_GROUPS[stage] / len(groups.large)) for change in changes
    )


def _faces_lost_and_gained(evidence: Mapping[Case, Evidence]) -> tuple[int, int]:
    losses = np.concatenate([level.losses for level in evidence.values() if level.losses is not None])
    return int((losses > 0).sum()), int((losses < 0).sum())
