"""Which checks each test makes, by scope, metric and group, and what they add up to."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ...config import Case
from ...config.metrics import FALSE_BOXES, metric_named
from ..evidence import DISPUTED, FACELESS, SURE, Difference, Side, Sides
from ..evidence.groups import FEWEST_UNITS
from ..results import Finding, Margin, Verdict
from .allowance import LEVEL_FLOOR, Allowance, Check, check_collapse, check_limit
from .margins import share_gained
from .rules import Rules, Tolerance
from .scopes import Scope, curve_scopes, level_scopes, matrix_scope
from .tally import FEWEST_LOSSES, Tally, tally

_TRADED_AWAY = 0.1
"""A gain is no improvement while a group's recall falls by this much."""


class Subject(NamedTuple):
    metric: str
    group: str = ""


class Checker:
    """Of a candidate against one reference."""

    def __init__(self, rules: Rules, side: Side) -> None:
        self.rules, self.side = rules, side
        self.allowance = Allowance(side, rules.margins)
        self.subjects = [Subject(metric) for metric in rules.metrics]
        if (
            FALSE_BOXES in rules.metrics and not side.groups.disputes
        ):  # else no image is known to have no face
            self.subjects.append(Subject(FALSE_BOXES, FACELESS))

    def of_curve(self) -> Iterator[Check]:
        """Those of its levels too."""
        for scope in *level_scopes(self.side), *curve_scopes(self.side):
            for subject in self.subjects:
                yield from self.limits(scope, subject)
                for check in self.by_default(scope, subject):
                    yield replace(check, improved=check.improved and not self._a_group_fell(check.scope))
            for group in (
                sorted(self.rules.named_groups(scope.cases)) if "recall" in self.rules.metrics else ()
            ):
                yield from self.limits(scope, Subject("recall", group))

    def of_release(self) -> Iterator[Check]:
        matrix = matrix_scope(self.side)
        for subject in self.subjects:
            for check in self.by_default(matrix, subject):
                yield replace(check, improved=check.improved and not self._a_group_fell(check.scope))
        for scope in matrix, *curve_scopes(self.side):
            yield from self.of_groups(scope)
        yield from self._collapsed_groups()
        yield from self._one_sided_losses()
        yield from self._disputed_faces()

    def of_groups(self, scope: Scope) -> Iterator[Check]:
        for group in SURE, *(group.name for group in self.side.groups.large):
            for check in self.by_default(scope, Subject("recall", group)):
                yield replace(check, improved=False)

    def limits(self, scope: Scope, subject: Subject) -> Iterator[Check]:
        """Where the default rule judges a curve's mean, a level with a limit of its own stays out of it."""
        tolerances = self.tolerances(scope, subject)
        limits = {case: own for own, cases in tolerances.items() if isinstance(own, float) for case in cases}
        if "auto" not in tolerances and (change := self.side.difference(list(limits), *subject)):
            yield check_limit(scope, change, fmean(limits.values()))

    def by_default(self, scope: Scope, subject: Subject) -> Iterator[Check]:
        """One for the levels that are gated, and one for those that are watched."""
        tolerances = self.tolerances(scope, subject)
        for tolerance in "auto", "watch":
            cases = tolerances.get(tolerance, [])
            judged = (
                cases if metric_named(subject.metric).is_price else self.that_matter(cases, subject.group)
            )
            if change := self.difference(judged or cases, subject):
                if judged:
                    least = self._least(scope, subject)
                    check = self.allowance.check(scope.only(judged), change, least=least)
                else:
                    check = check_collapse(scope.only(cases), change)
                yield replace(check, watched=tolerance == "watch")

    def tolerances(self, scope: Scope, subject: Subject) -> dict[Tolerance, list[Case]]:
        of_mean = scope.extent != "level"
        if not self.rules.tolerances.limits:  # then all levels are alike
            return {self.rules.tolerance(scope.cases[0], *subject, of_mean=of_mean): list(scope.cases)}
        cases = defaultdict(list)
        for case in scope.cases:
            cases[self.rules.tolerance(case, *subject, of_mean=of_mean)].append(case)
        return dict(cases)

    def automatic(self, scope: Scope, subject: Subject) -> list[Case]:
        return self.tolerances(scope, subject).get("auto", [])

    def that_matter(self, cases: Sequence[Case], group: str = "") -> list[Case]:
        return [case for case in cases if self.rules.matters(case, self.side.evidence[case], group)]

    def difference(self, cases: Sequence[Case], subject: Subject) -> Difference | None:
        """The faces of a watched group count in no gated recall."""
        without = frozenset()
        if cases and self.rules.tolerance(cases[0], *subject) != "watch":
            without = self.rules.named_groups(cases, "watch")
        return self.side.difference(cases, *subject, without)

    def _least(self, scope: Scope, subject: Subject) -> float:
        """A group may lose what a limit lets all faces lose."""
        if subject.metric != "recall" or not subject.group:
            return 0
        limits = [own for own in self.tolerances(scope, Subject("recall")) if isinstance(own, float)]
        return max(limits, default=0)

    def _a_group_fell(self, scope: Scope) -> bool:
        if "recall" not in self.rules.metrics:
            return False
        fewest = min(FEWEST_UNITS, len(self.side.groups.unit_of_image) / 2)
        names = [group.name for group in self.side.groups.groups if group.images >= fewest]
        changes = (self.side.difference(scope.cases, "recall", name) for name in names)
        return any(change and change.drop > _TRADED_AWAY for change in changes)

    def _collapsed_groups(self) -> Iterator[Check]:
        """Also a group on few images may not lose half of its recall, if the baseline found enough of it."""
        matrix = matrix_scope(self.side)
        means = [self.side.mean(scope.cases).counts for scope in curve_scopes(self.side)]
        for group in self.side.groups.groups:
            subject = Subject("recall", group.name)
            if max(counts[0].found[group.faces].sum() for counts in means if counts) < FEWEST_LOSSES:
                continue
            if change := self.difference(self.automatic(matrix, subject), subject):
                margin = self.allowance.margin(matrix, change)
                allowed = max(change.before / 2, LEVEL_FLOOR, margin, self._least(matrix, subject))
                yield Check(matrix, change, allowed, "collapse")

    def _one_sided_losses(self) -> Iterator[Check]:
        """Where a model has only lost, a few units are evidence enough, and every level matters."""
        matrix, means = matrix_scope(self.side), curve_scopes(self.side)
        only_lost_faces = self._tally(matrix, Subject("recall")).is_one_sided
        for subject in *self.subjects, Subject("recall", SURE):
            kind = metric_named(subject.metric).kind
            # That is asked of all the images. On one or two, a retrained model often differs in one way only.
            asked = Subject(subject.metric) if kind == "price" else subject
            if not (self._tally(matrix, asked).is_one_sided or (only_lost_faces and kind == "score")):
                continue
            for scope in matrix, *means, *([] if subject.group == SURE else level_scopes(self.side)):
                cases = self.automatic(scope, subject)
                if change := self.difference(cases, subject):
                    check = self.allowance.check(scope.only(cases), change, one_sided=True)
                    if check.failed and self._tally(scope, subject).is_a_loss:
                        yield check

    def _tally(self, scope: Scope, subject: Subject) -> Tally:
        return tally(self.side, self.automatic(scope, subject), *subject)

    def _disputed_faces(self) -> Iterator[Check]:
        """Without labels the other checks use the faces that both find, and miss a model that finds fewer."""
        if "clean" not in self.side.curves or not (change := disputed_difference(self.side)):
            return
        scope, disputes = Scope("clean", None, self.side.curves["clean"]), self.side.groups.disputes
        assert disputes
        tolerance = self.rules.tolerance(scope.cases[0], "recall")
        if isinstance(tolerance, float):
            yield replace(check_limit(scope, change, tolerance), improved=False)
        else:
            counted = Tally.of_counts(np.concatenate([disputes.only_before, -disputes.only_now]))
            check = self.allowance.check(scope, change, one_sided=counted.is_one_sided)
            yield replace(check, improved=False, watched=tolerance == "watch")


def disputed_difference(side: Side) -> Difference | None:
    if not (disputes := side.groups.disputes):
        return None
    agreed = side.groups.faces_per_image[side.mean(side.curves["clean"]).compared].sum()
    before, now = agreed + disputes.only_before.sum(), agreed + disputes.only_now.sum()
    if not (faces := before + now - agreed):
        return None
    lost = side.groups.per_unit(disputes.only_before - disputes.only_now)
    return Difference(metric_named("recall"), DISPUTED, before / faces, now / faces, lost / faces)


def check_curve(rules: Rules, sides: Sides) -> list[Check]:
    return _of_both_sides(rules, sides, Checker.of_curve)


def check_release(rules: Rules, sides: Sides) -> list[Check]:
    return _of_both_sides(rules, sides, Checker.of_release)


def findings_of(checks: Sequence[Check], *, watched: bool = False) -> list[Finding]:
    """One for each place, metric and group."""
    findings = {}
    for check in checks:
        if check.exceeded and check.watched == watched:
            scope, change = check.scope, check.difference
            finding = Finding(
                distortion=scope.distortion,
                level=scope.level,
                metric=change.metric.name,
                group=change.group,
                baseline=change.before,
                now=change.now,
                allowed=check.allowed or 0,
                reason=check.reason,
                anchor=check.anchor,
            )
            findings.setdefault((scope.distortion, scope.level, finding.metric, finding.group), finding)
    return list(findings.values())


def verdict_of(checks: Sequence[Check]) -> Verdict:
    if any(check.failed for check in checks):
        return "regressed"
    if any(check.exceeded for check in checks):  # a watched loss is not to be called a gain
        return "pass"
    return "improved" if any(check.improved and not check.watched for check in checks) else "pass"


def improves_overall(rules: Rules, side: Side) -> bool:
    """By the default rule, whatever the config's tolerances are."""
    checker = Checker(rules, side)
    scope = matrix_scope(side).only(checker.that_matter(list(side.evidence)))
    change = side.difference(scope.cases, "recall" if "recall" in rules.metrics else rules.metrics[0])
    return change is not None and checker.allowance.check(scope, change).improved


def applied_margin(rules: Rules, side: Side) -> Margin | None:
    """None if it found the same faces, or if the default rule judged no recall."""
    checker = Checker(rules, side)
    cases = checker.automatic(matrix_scope(side), Subject("recall"))
    if not any(side.evidence[case].lost or side.evidence[case].gained for case in cases):
        return None
    share = fmean(checker.allowance.shares[case.curve.distortion] for case in cases)
    return Margin(source=rules.margins.source, gained=share_gained(side, cases), share=share)


def _of_both_sides(
    rules: Rules, sides: Sides, checks_of: Callable[[Checker], Iterator[Check]]
) -> list[Check]:
    """Against the anchor, only what fails is of interest."""
    baseline, *anchors = sides.judged()
    checks = list(checks_of(Checker(rules, baseline))) if baseline.evidence else []
    for anchor in anchors:
        checks += [replace(check, anchor=True) for check in checks_of(Checker(rules, anchor)) if check.failed]
    return checks
