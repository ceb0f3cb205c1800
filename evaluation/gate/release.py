"""The part of the decision that needs a detector's whole matrix. It is as pure as `decide`."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..config import Case
from ..config.gate import FALSE_BOXES
from .chance import margin_95, upper_bound
from .decide import Check, Means, check_chance
from .disputes import disputed_losses, too_little_agreement
from .evidence import FACELESS, Difference, Evidence
from .groups import FEWEST_IMAGES, Groups
from .results import Doubt, Finding
from .rules import (
    FALSE_ALARMS_OF_GROUPS,
    FEWEST_LOSSES,
    LARGEST_DOUBT,
    ONE_SIDED,
    Rules,
    curve_floor,
    level_floor,
    overall_floor,
)

FEWEST_LOSSES_IN_ONE_PLACE = 3
FEWEST_FACES_OF_A_COLLAPSE = 5
FEWEST_BLIND_IMAGES = 4
_WELL_SEEN_LEVELS = 10
_WELL_SEEN_SHARE = 0.25
"""A model sees an image well if it finds a face there at so many levels, and at this share of all."""
_BLIND_SHARE = 0.1
_Z_TO_FAIL = 3


@dataclass(frozen=True)
class ReleaseDecision:
    findings: list[Finding]
    """Of regressions that no level or curve shows by itself."""
    doubts: list[Doubt]
    """The curves on which too large a loss cannot be ruled out."""
    recall_bound: float | None
    """With 95% confidence, the most that recall fell on any curve."""


class _Scope(NamedTuple):
    """A level, a curve, or with no distortion the whole matrix."""

    distortion: str | None
    level: float | None
    cases: list[Case]


class _Tally(NamedTuple):
    lost: float
    gained: float
    losses: int
    """How many faces, false boxes or images make up `lost`."""
    gains: int


def decide_release(rules: Rules, evidence: Mapping[Case, Evidence], groups: Groups) -> ReleaseDecision:
    matrix = _Matrix(rules, evidence, groups)
    findings = [
        *matrix.overall_losses(),
        *matrix.one_sided_losses(),
        *matrix.blind_images(),
        *matrix.group_losses(),
    ]
    doubts = list(matrix.doubts())
    for case, level in evidence.items():
        if groups.disputes and case.curve.distortion == "clean":
            findings += disputed_losses(rules, case, level, groups)
            doubts += too_little_agreement(level, groups)
    first_of_each = {}
    for finding in findings:
        first_of_each.setdefault((finding.distortion, finding.level, finding.metric, finding.group), finding)
    return ReleaseDecision(list(first_of_each.values()), doubts, matrix.recall_bound())


class _Matrix:
    def __init__(self, rules: Rules, evidence: Mapping[Case, Evidence], groups: Groups) -> None:
        self._rules, self._evidence, self._groups = rules, evidence, groups
        self._means = Means(evidence, groups)
        curves = defaultdict(list)
        for case in evidence:
            curves[case.curve.distortion].append(case)
        self._whole = _Scope(None, None, list(evidence))
        self._curves = [_Scope(name, None, cases) for name, cases in curves.items()]
        self._levels = [_Scope(case.curve.distortion, case.level, [case]) for case in evidence]
        self._gated = [*((metric, "") for metric in rules.metrics), (FALSE_BOXES, FACELESS)]

    def overall_losses(self) -> Iterator[Finding]:
        """A loss that is too slight for any one curve may be plain in the mean over all."""
        for metric, group in self._gated:
            if change := self._difference(self._whole, metric, group):
                check = check_chance(change, overall_floor(change), self._rules.curve_chance(metric))
                if check.failed:
                    yield check.finding(None)

    def one_sided_losses(self) -> Iterator[Finding]:
        """Chance gives as well as takes. Where a model has only lost, any drop over the floor fails."""
        only_lost_faces = self._is_one_sided("recall")
        for metric, group in self._gated:
            # That is asked of all the images. On one or two, a retrained model often differs in one way only.
            if not (self._is_one_sided(metric) or (only_lost_faces and metric != FALSE_BOXES)):
                continue
            for scope in self._whole, *self._curves, *self._levels:
                if not (change := self._difference(scope, metric, group)):
                    continue
                floor = curve_floor(change) if scope.level is None else level_floor(change)
                check = Check(change, floor, "one-sided", improved=False)
                if check.failed:
                    tally = self._tally(scope, metric, group)
                    if tally.losses - tally.gains >= FEWEST_LOSSES_IN_ONE_PLACE:
                        yield check.finding(scope.distortion, scope.level)

    def blind_images(self) -> Iterator[Finding]:
        """Retraining moves borderline faces. It does not take a few well-seen images away, and give none."""
        cases = self._automatic(self._whole, "recall", "")
        if len(cases) < _WELL_SEEN_LEVELS:
            return
        before, now = (np.array([self._found_per_unit(case, side) for case in cases]) for side in (0, 1))
        compared = np.array([self._evidence[case].compared for case in cases])
        levels = np.array([self._groups.per_unit(row) > 0 for row in compared]).sum(axis=0)
        lost, gained = _gone_blind(before, now, levels), _gone_blind(now, before, levels)
        if lost.sum() >= FEWEST_BLIND_IMAGES and gained.sum() < ONE_SIDED * lost.sum():
            faces = self._groups.per_unit(self._groups.faces_per_image * compared.sum(axis=0))[lost].sum()
            yield Finding(
                distortion=None,
                level=None,
                metric="recall",
                group=f"{lost.sum()} images",
                baseline=before[:, lost].sum() / faces,
                now=now[:, lost].sum() / faces,
                allowed=0,
                reason="blind images",
            )

    def group_losses(self) -> Iterator[Finding]:
        """Half of the groups' chance of a false alarm goes to the whole matrix, and half to the curves."""
        large = [group.name for group in self._groups.large]
        chance = FALSE_ALARMS_OF_GROUPS / 2 / max(len(large), 1)
        for scope in self._whole, *self._curves:
            floor = self._rules.group_floor(scope.cases)
            own_chance = chance if scope is self._whole else chance / self._rules.curves
            for group in large:
                if change := self._difference(scope, "recall", group):
                    check = check_chance(change, floor, own_chance)
                    if check.failed:
                        yield check.finding(scope.distortion)
        yield from self._collapsed_groups()

    def doubts(self) -> Iterator[Doubt]:
        for scope in self._curves:
            changes = [
                change
                for metric in self._rules.metrics
                if metric != FALSE_BOXES and (change := self._difference(scope, metric))
            ]
            worst = max(changes, key=_bound, default=None)
            if worst and _bound(worst) > LARGEST_DOUBT:
                yield Doubt(
                    distortion=str(scope.distortion),
                    metric=worst.metric,
                    drop=worst.drop,
                    bound=_bound(worst),
                    images_needed=_images_needed(worst),
                )

    def recall_bound(self) -> float | None:
        changes = [self._means.difference(scope.cases, "recall") for scope in self._curves]
        return max((max(_bound(change), 0) for change in changes if change), default=None)

    def _collapsed_groups(self) -> Iterator[Finding]:
        """Also a group on few images may not lose half of its recall, if the baseline found enough of it."""
        floor = self._rules.group_floor(self._whole.cases)
        most_found = np.zeros(len(self._groups.groups))
        for scope in self._curves:
            counts = self._means.over(scope.cases).counts
            assert counts
            found = [counts[0].found[group.faces].sum() for group in self._groups.groups]
            most_found = np.maximum(most_found, found)
        for group, found in zip(self._groups.groups, most_found, strict=True):
            if found < FEWEST_FACES_OF_A_COLLAPSE:
                continue
            if change := self._difference(self._whole, "recall", group.name):
                check = Check(change, max(change.before / 2, floor), "collapse", improved=False)
                if check.failed:
                    yield check.finding(None)

    def _found_per_unit(self, case: Case, side: int) -> np.ndarray:
        counts, groups = self._evidence[case].counts, self._groups
        assert counts
        return groups.per_unit(np.bincount(groups.image_of_face, counts[side].found, len(groups.faceless)))

    def _automatic(self, scope: _Scope, metric: str, group: str) -> Sequence[Case]:
        if not self._rules.tolerances.limits:  # then all levels are alike
            return scope.cases if self._rules.tolerance(scope.cases[0], metric, group) == "auto" else []
        return [case for case in scope.cases if self._rules.tolerance(case, metric, group) == "auto"]

    def _difference(self, scope: _Scope, metric: str, group: str = "") -> Difference | None:
        """Over those of the scope's levels that the default rule judges."""
        return self._means.difference(self._automatic(scope, metric, group), metric, group)

    def _is_one_sided(self, metric: str) -> bool:
        tally = self._tally(self._whole, metric, "")
        return tally.losses >= FEWEST_LOSSES and tally.gained < ONE_SIDED * tally.lost

    def _tally(self, scope: _Scope, metric: str, group: str) -> _Tally:
        changes: list[np.ndarray] = [np.zeros(0)]
        for case in self._automatic(scope, metric, group):
            level = self._evidence[case]
            assert level.counts
            before, now = level.counts
            if metric == "recall":
                changes.append(before.found.astype(np.int8) - now.found)
            elif group == FACELESS:
                changes.append((now.false - before.false)[self._groups.faceless])
            elif metric == FALSE_BOXES:
                changes.append(now.false - before.false)
            else:
                changes.append(level.shares[metric])
        changed = np.concatenate([part[part != 0] for part in changes])
        lost, gained = changed[changed > 0], -changed[changed < 0]
        if metric == FALSE_BOXES:
            return _Tally(lost.sum(), gained.sum(), int(lost.sum()), int(gained.sum()))
        return _Tally(lost.sum(), gained.sum(), len(lost), len(gained))


def _gone_blind(seeing: np.ndarray, other: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Per image, from the faces that two models found by level and image, and the levels that it ran at."""
    well_seen = (seeing > 0).sum(axis=0) >= np.maximum(_WELL_SEEN_LEVELS, _WELL_SEEN_SHARE * levels)
    return well_seen & (other.sum(axis=0) < _BLIND_SHARE * seeing.sum(axis=0))


def _bound(change: Difference) -> float:
    return upper_bound(change.drop, change.shares)


def _images_needed(change: Difference) -> int:
    """About how many images would show the drop to be small enough, or to be real, whichever comes first."""
    factors = []
    if change.drop < LARGEST_DOUBT:
        factors.append((margin_95(change.shares) / (LARGEST_DOUBT - change.drop)) ** 2)
    if change.drop > 0:
        losing = np.count_nonzero(change.shares > 0)
        factors.append(
            max((_Z_TO_FAIL * change.standard_error / change.drop) ** 2, FEWEST_IMAGES / max(losing, 1))
        )
    return 10 * math.ceil(len(change.shares) * max(min(factors), 1.5) / 10)
