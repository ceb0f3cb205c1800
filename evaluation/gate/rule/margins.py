"""How much equally good retrains differ, and how much of that a candidate is allowed."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Annotated, Literal

from pydantic import Field

from ...config import Case
from ...config.metrics import FALSE_BOXES
from ..evidence import DISPUTED, SURE, Difference, Evidence, Side
from ..records import Record
from .scopes import Extent, Scope

Deviation = Annotated[float, Field(ge=0)]
"""The standard deviation of two retrains' difference, beyond what the choice of images explains."""

SURVIVES = 0.5
"""A level is past the breaking point where the reference keeps less of its clean recall, as in the report."""
_RETRAINED = 0.04
"""Seeds of one recipe each find over 10% of faces that another misses, and fewer where they are weaker."""
_FALSE_BOXES_REPLACED = 0.1
"""A retrain drops far more of the old false boxes than this, and a lower threshold drops none."""
_COMMON_TO_SURE_FACES = 0.4
"""What retrains differ by at every level is mostly their scores' scale, which costs borderline faces."""
_FEWER_FALSE_BOXES = 0.35
"""About the most by which two seeds differed. So many fewer double the margin that all levels share."""
_FEWEST_FALSE_BOXES = 0.05
"""Per image. Below it, retrains' differences no longer shrink in proportion."""
_STEADY_ERROR = 0.35
"""Retrains differ by about a third as much in their points' error on clean images as in what damage adds."""
_LEAST_ERROR = 0.02
"""Below it, the same holds for points as for false boxes."""


class Spread(Record):
    """What one distortion adds where it costs half of the faces, as a share of the clean recall."""

    curve: Deviation
    level: Deviation


class Margins(Record):
    source: Literal["default", "calibrated"]
    common: Deviation
    """Of recall at every level, as a share of the clean recall."""
    distortions: dict[str, Spread] = Field(min_length=1)
    factors: dict[str, Deviation]
    """For what else is judged, by `subject_of`: how many times as much it varies as recall."""
    false_boxes: dict[Extent, Deviation] = Field(min_length=3)
    """As a share of their number, or of the excess cover."""
    landmarks: dict[Extent, Deviation] = Field(min_length=3)
    """As a share of their error, or of the part of it that `landmark_scale` takes."""

    def spread_under(self, distortion: str) -> Spread:
        """One that was never measured gets the middle one of those that were."""
        known = sorted(self.distortions.values(), key=lambda spread: spread.curve)
        return self.distortions.get(distortion, known[len(known) // 2])

    def deviation(self, side: Side, scope: Scope, change: Difference, shares: dict[str, float]) -> float:
        """In the metric's own unit. `shares` has the share of the full margin that each distortion gets."""
        share = fmean(shares[case.curve.distortion] for case in scope.cases)
        if change.metric.is_price:
            return share * self.false_boxes[scope.extent] * false_box_scale(side, scope, change)
        if change.metric.kind == "error":
            own = self.landmarks[scope.extent]
            if scope.extent == "matrix":  # one of few distortions is no steadier than their levels
                own = max(own, self.landmarks["level"] / math.sqrt(max(len(side.curves) - 1, 1)))
            return share * own * landmark_scale(side, scope, change)
        steepness: dict[str, float] = defaultdict(float)
        for case in scope.cases:
            steepness[case.curve.distortion] += steepness_at(side.evidence[case]) / len(scope.cases)
        parts = [share * self.common * _common_weight(side, scope, change)]
        for distortion, weight in steepness.items():
            spread = self.spread_under(distortion)
            own = spread.level if scope.extent == "level" else spread.curve
            parts.append(shares[distortion] * weight * own)
        return (
            _clean_value(side, scope, change) * self.factors.get(subject_of(change), 1) * math.hypot(*parts)
        )


_USUAL = Spread(curve=0.045, level=0.08)
"""For those that measured under the mean of all. Eight seeds are too few to show that they are steadier."""
DEFAULT_MARGINS = Margins(
    source="default",
    common=0.025,
    distortions={
        "brightness": Spread(curve=0.06, level=0.1),
        "contrast": _USUAL,
        "resolution": _USUAL,
        "box_blur": _USUAL,
        "gaussian_blur": _USUAL,
        "occlusion": _USUAL,
        "uniform_noise": Spread(curve=0.035, level=0.08),
        "gaussian_noise": Spread(curve=0.08, level=0.12),
        "jpeg": _USUAL,
        "close_up": Spread(curve=0.15, level=0.2),  # from three seeds, which were trained on smaller faces
    },
    factors={"area_iou": 1.1, "ap50": 1.1, "group": 1.3, "sure": 0.125, "disputed": 2.5},
    false_boxes={"matrix": 0.18, "curve": 0.25, "level": 0.5},
    landmarks={"matrix": 0.08, "curve": 0.11, "level": 0.16},
)
"""From `benchmarks/verdicts/margins.py`, with headroom. docs/verdicts.md says what they were chosen on."""


def subject_of(change: Difference) -> str:
    if not change.group:
        return change.metric.name
    return {SURE: "sure", DISPUTED: "disputed"}.get(change.group, "group")


def _common_weight(side: Side, scope: Scope, change: Difference) -> float:
    """A training with lower scores loses false boxes too. One that has as many has not that excuse."""
    if change.group == SURE:
        return _COMMON_TO_SURE_FACES
    mean = side.mean(scope.cases)
    if not (before := mean.before.get(FALSE_BOXES)):
        return 1
    fewer = max(1 - mean.now[FALSE_BOXES] / before, 0)
    return 1 + min(fewer / _FEWER_FALSE_BOXES, 1)


def _clean_value(side: Side, scope: Scope, change: Difference) -> float:
    """The reference's on clean images. A group that is easier than the other faces varies the more."""
    clean = side.evidence[scope.cases[0]].clean.get(change.metric.name, change.before)
    if subject_of(change) == "group" and (overall := side.mean(scope.cases).before["recall"]):
        return min(clean * max(change.before / overall, 1), 1)
    return clean


def steepness_at(level: Evidence) -> float:
    """From 0 to 1. Retrains differ most where a distortion costs half of the faces."""
    kept = _kept_at(level)
    return 2 * math.sqrt(kept * (1 - kept))


def _kept_at(level: Evidence) -> float:
    """The share of its clean recall that the reference keeps."""
    if not level.clean.get("recall"):
        return 1
    return min(max(level.before["recall"] / level.clean["recall"], 0), 1)


def clean_price(side: Side, change: Difference) -> float:
    """The reference's on clean images. Without labels, its disputed boxes stand for its false ones."""
    price = next(iter(side.evidence.values())).clean.get(change.metric.name, 0)
    if side.groups.disputes and change.metric.is_count:
        return price + float(side.groups.disputes.only_before.mean())
    return price


def false_box_scale(side: Side, scope: Scope, change: Difference) -> float:
    """Twice as large past the breaking point, where one training sees faces in the noise and another none."""
    least = _FEWEST_FALSE_BOXES if change.metric.is_count else 0
    if scope.extent == "matrix":
        return max(change.before, least)
    broken = fmean(_kept_at(side.evidence[case]) < SURVIVES for case in scope.cases)
    return (1 + broken) * max(change.before, clean_price(side, change), least)


def landmark_scale(side: Side, scope: Scope, change: Difference) -> float:
    """The two parts of an error add as squares. Without labels for the points, it has no part when clean."""
    clean = side.evidence[scope.cases[0]].clean.get(change.metric.name, 0)
    steady = min(clean / change.before, 1) ** 2 if change.before else 0
    return max(change.before, _LEAST_ERROR) * (1 - (1 - _STEADY_ERROR) * steady)


def share_gained(side: Side, cases: Sequence[Case], *, reverse: bool = False) -> float:
    """The faces that only the candidate finds, as a share of those that the reference finds."""
    levels = [side.evidence[case] for case in cases]
    found = sum(int(level.counts[reverse].found.sum()) for level in levels if level.counts)
    return sum(level.lost if reverse else level.gained for level in levels) / max(found, 1)


def margin_shares(side: Side, *, reverse: bool = False) -> dict[str, float]:
    """By distortion. Only gains earn a margin, so further damage never buys any."""
    return {
        distortion: min(share_gained(side, cases, reverse=reverse) / _RETRAINED, 1)
        for distortion, cases in side.curves.items()
    }


def false_box_shares(side: Side) -> dict[str, float]:
    """A lower threshold gains faces too. So false boxes get a margin only if some old ones are gone."""
    shares = margin_shares(side)
    for distortion, cases in side.curves.items():
        counts = [counts for case in cases if (counts := side.evidence[case].counts)]
        old = sum(before.false.sum() for before, _ in counts)
        gone = sum((before.false - now.false).clip(min=0).sum() for before, now in counts)
        if old:
            shares[distortion] = min(shares[distortion], gone / old / _FALSE_BOXES_REPLACED)
    return shares
