"""What a comparison found at one level, and what that says of one metric."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..config.gate import FALSE_BOXES
from ..metrics import METRICS
from ..metrics.ranking import standard_error
from .groups import Groups
from .records import Array, Record

FACELESS = "images without faces"
"""The one group that false boxes have."""


class Counts(Record):
    """Of one model. Images that were not compared count as zero."""

    found: Array
    """Per face of the dataset, whether it was found."""
    false: Array
    """Per image of the dataset, its false boxes."""


class Boxes(Record):
    """One model's detections on all the compared images."""

    scores: Array
    matches: Array
    """Per detection: 0 for a hit, or `FALSE` or `IGNORED`."""
    other_scores: Array
    """The other model's score for the same box, or NaN if it has no such box."""


class Evidence(Record):
    """The candidate against the reference at one level, or as the mean over several."""

    compared: Array
    """Per image of the dataset, whether both have it."""
    before: dict[str, float]
    now: dict[str, float]
    shares: dict[str, Array]
    """Per metric, each image's share of its worsening."""
    counts: tuple[Counts, Counts] | None = None
    """Before and now. An add-on has none."""
    boxes: tuple[Boxes, Boxes] | None = None
    """Before and now. Neither an add-on nor a mean has them."""


@dataclass(frozen=True)
class Difference:
    """In one metric, on all faces or in one group. Arrays have one entry per compared image."""

    metric: str
    group: str
    before: float
    now: float
    shares: np.ndarray
    tamed: np.ndarray
    """What the test against chance adds up: positive where the image got worse, with crowds damped."""

    @property
    def drop(self) -> float:
        """How much worse it got. For false boxes that is a rise."""
        if self.metric == FALSE_BOXES:
            return self.now - self.before
        return self.before - self.now

    @cached_property
    def standard_error(self) -> float:
        return float(standard_error(self.shares - self.shares.mean()))


def mean_evidence(levels: Sequence[Evidence]) -> Evidence:
    """An image's levels move together, so they are averaged before anything is tested."""
    if len(levels) == 1:
        return levels[0]

    def mean_counts(sides: Sequence[Counts]) -> Counts:
        return Counts(
            found=_mean([side.found for side in sides]), false=_mean([side.false for side in sides])
        )

    first, counts = levels[0], None
    if first.counts:
        before, now = zip(*(level.counts for level in levels if level.counts), strict=True)
        counts = mean_counts(before), mean_counts(now)
    return Evidence(
        compared=_mean([level.compared for level in levels]),
        before={name: sum(level.before[name] for level in levels) / len(levels) for name in first.before},
        now={name: sum(level.now[name] for level in levels) / len(levels) for name in first.now},
        shares={name: _mean([level.shares[name] for level in levels]) for name in first.shares},
        counts=counts,
    )


def difference(evidence: Evidence, groups: Groups, metric: str, group: str = "") -> Difference | None:
    """None if no compared image has a member of the group."""
    if group == FACELESS:
        return _false_boxes_without_faces(evidence, groups)
    if metric == "recall":
        return _recall(evidence, groups, group)
    shares = evidence.shares[metric][evidence.compared > 0]
    # An image's share of an area under a ranking depends on the other images. Roots would inflate that part.
    ranked = metric == "ap50" or metric not in METRICS
    tamed = shares if ranked else _signed_root(shares)
    return Difference(metric, "", evidence.before[metric], evidence.now[metric], shares, tamed)


def _recall(evidence: Evidence, groups: Groups, group: str) -> Difference | None:
    """One face lost at most levels says more than several that tip at one level each. Hence the squares."""
    assert evidence.counts
    members = groups.by_name[group].faces if group else slice(None)
    before, now = (side.found[members].astype(float) for side in evidence.counts)
    images, compared = groups.image_of_face[members], evidence.compared > 0
    faces = evidence.compared[images].sum()
    if not faces:
        return None
    lost = before - now
    shares = np.bincount(images, lost / faces, len(compared))
    squares = np.bincount(images, lost * np.abs(lost), len(compared))
    return Difference(
        "recall",
        group,
        before.sum() / faces,
        now.sum() / faces,
        shares[compared],
        _signed_root(squares[compared]),
    )


def _false_boxes_without_faces(evidence: Evidence, groups: Groups) -> Difference | None:
    assert evidence.counts
    members = (groups.faces_per_image == 0) & (evidence.compared > 0)
    if not members.any():
        return None
    before, now = (side.false[members] / evidence.compared[members].sum() for side in evidence.counts)
    return Difference(
        FALSE_BOXES, FACELESS, before.sum(), now.sum(), now - before, _signed_root(now - before)
    )


def _mean(arrays: Sequence[np.ndarray]) -> np.ndarray:
    return np.mean(arrays, axis=0, dtype=float)


def _signed_root(values: np.ndarray) -> np.ndarray:
    """Rounded first, so that sums which cancel give zero."""
    return np.sign(values) * np.sqrt(np.abs(values).round(9))
