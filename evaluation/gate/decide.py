"""Evidence and rules -> the decision on a level or a curve. It touches no file, process or pytest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from ..config import Case
from ..config.gate import FALSE_BOXES
from .chance import chance_of
from .evidence import Difference, Evidence, difference, mean_evidence
from .groups import FEWEST_IMAGES, Groups
from .results import Finding, Reason, Verdict
from .rules import CEILING, LARGEST_DOUBT, ROUNDING, Rules, curve_floor, level_floor

_TRADED_AWAY = 0.1
"""A gain is no improvement while a group's recall falls by this much."""


@dataclass(frozen=True)
class Check:
    """One difference against what it is allowed."""

    difference: Difference
    allowed: float | None
    """The drop. None where only a loss beyond chance could fail, and this is none."""
    reason: Reason
    improved: bool

    @property
    def failed(self) -> bool:
        return self.allowed is not None and not self.difference.drop <= self.allowed + ROUNDING  # NaN fails

    def finding(self, distortion: str | None, level: float | None = None) -> Finding:
        return Finding(
            distortion=distortion,
            level=level,
            metric=self.difference.metric,
            group=self.difference.group,
            baseline=self.difference.before,
            now=self.difference.now,
            allowed=self.allowed or 0,
            reason=self.reason,
        )


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    checks: list[Check]


class Means:
    """Means of the evidence over sets of levels, each made once."""

    def __init__(self, evidence: Mapping[Case, Evidence], groups: Groups) -> None:
        self.evidence, self.groups = evidence, groups
        self._means: dict[tuple[Case, ...], Evidence] = {}

    def over(self, cases: Sequence[Case]) -> Evidence:
        key = tuple(cases)
        if key not in self._means:
            self._means[key] = mean_evidence([self.evidence[case] for case in cases])
        return self._means[key]

    def difference(self, cases: Sequence[Case], metric: str, group: str = "") -> Difference | None:
        return difference(self.over(cases), self.groups, metric, group) if cases else None


def decide_level(rules: Rules, case: Case, evidence: Evidence, groups: Groups) -> Decision:
    checks = []
    for metric, group in rules.gated(case):
        tolerance = rules.tolerance(case, metric, group)
        if tolerance is None or not (change := difference(evidence, groups, metric, group)):
            continue
        if tolerance != "auto":
            checks.append(check_limit(change, tolerance))
        elif metric == FALSE_BOXES or not group:  # the release's test judges the groups
            ceiling = _ceiling(case, change)
            checks.append(check_chance(change, level_floor(change), rules.level_chance(), ceiling))
    return _decision(checks, evidence, groups)


def decide_curve(rules: Rules, evidence: Mapping[Case, Evidence], groups: Groups) -> Decision:
    """A level with a limit of its own stays out of the mean that the default rule judges."""
    means, cases, checks = Means(evidence, groups), list(evidence), []
    for metric, group in dict.fromkeys(pair for case in cases for pair in rules.gated(case)):
        tolerances = {case: rules.tolerance(case, metric, group) for case in cases}
        automatic = [case for case in cases if tolerances[case] == "auto"]
        limits = {case: value for case, value in tolerances.items() if isinstance(value, float)}
        if not automatic:
            if change := means.difference(list(limits), metric, group):
                checks.append(check_limit(change, fmean(limits.values())))
        elif (metric == FALSE_BOXES or not group) and (change := means.difference(automatic, metric, group)):
            ceiling = _ceiling(cases[0], change)
            checks.append(check_chance(change, curve_floor(change), rules.curve_chance(metric), ceiling))
    return _decision(checks, means.over(cases), groups)


def check_limit(change: Difference, tolerance: float) -> Check:
    return Check(change, tolerance, "limit", improved=-change.drop > tolerance + ROUNDING)


def check_chance(change: Difference, floor: float, chance: float, ceiling: float | None = None) -> Check:
    """A drop over the floor fails if it is less likely than `chance`. One over the ceiling fails anyway."""
    moved = abs(change.drop) > floor + ROUNDING
    tamed = change.tamed if change.drop > 0 else -change.tamed
    beyond_chance = moved and chance_of(tamed) <= chance
    if beyond_chance:
        return Check(change, floor, "beyond chance", improved=change.drop < 0)
    if ceiling is None:
        return Check(change, None, "beyond chance", improved=False)
    return Check(change, ceiling, "collapse", improved=-change.drop > max(ceiling, floor) + ROUNDING)


def _ceiling(case: Case, change: Difference) -> float | None:
    if change.metric == FALSE_BOXES:
        return None
    # An add-on has no release test, which would call a larger drop on few images inconclusive.
    ceiling = LARGEST_DOUBT if case.curve.addon else CEILING
    if case.curve.distortion == "clean" and change.before > 0:
        return min(ceiling, change.before / 2)  # a weak baseline must not excuse finding nothing
    return ceiling


def _decision(checks: list[Check], evidence: Evidence, groups: Groups) -> Decision:
    if any(check.failed for check in checks):
        return Decision("regressed", checks)
    gained = any(check.improved and check.difference.metric != FALSE_BOXES for check in checks)
    if gained and not _a_group_fell(evidence, groups):
        return Decision("improved", checks)
    return Decision("pass", checks)


def _a_group_fell(evidence: Evidence, groups: Groups) -> bool:
    if not evidence.counts:
        return False
    changes = (
        difference(evidence, groups, "recall", group.name)
        for group in groups.groups
        if group.images >= min(FEWEST_IMAGES, len(evidence.compared) / 2)
    )
    return any(change and change.drop > _TRADED_AWAY for change in changes)
