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
DISPUTED = "faces that either model finds"
"""Without labels, the group in which what only one model finds on clean images is judged."""


class Counts(Record):
    """Of one model. Images that were not compared count as zero."""

    found: Array
    """Per face of the dataset, whether it was found."""
    false: Array
    """Per image of the dataset, its false boxes."""


class Boxes(Record):
    """One model's detections on all the compared images."""

    images: Array
    scores: Array
    matches: Array
    """Per detection: 0 for a hit, or `FALSE` or `IGNORED`."""
    other_scores: Array
    """The other model's score for the same box, or NaN if it has no such box."""


class Evidence(Record):
    """The candidate against the reference at one level, or as the mean over several.

    An add-on's has only the first four fields.
    """

    compared: Array
    """Per image of the dataset, whether both ran on it. In a mean, its weight."""
    before: dict[str, float]
    now: dict[str, float]
    shares: dict[str, Array]
    """Per metric, each image's share of its worsening."""
    counts: tuple[Counts, Counts] | None = None
    """Before and now."""
    losses: Array | None = None
    """Per face: up to 1 if it was lost, and down to -1 if it was gained, by how sure its finder was of it."""
    boxes: tuple[Boxes, Boxes] | None = None
    """Before and now. A mean has none."""


@dataclass(frozen=True)
class Difference:
    """In one metric, on all faces or in one group. Arrays have one entry per compared image, or clip."""

    metric: str
    group: str
    before: float
    now: float
    shares: np.ndarray
    tamed: np.ndarray
    """What the test against chance adds up: positive where the image got worse, with crowds damped."""
    members: int
    """How many of the entries it rests on."""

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
    """An image's levels move together, so they are averaged before anything is tested.

    Each level counts the same: the images of one that ran on few of them stand for the others too.
    """
    if len(levels) == 1:
        return levels[0]
    weights = np.array([1 / level.compared.mean() for level in levels]) / len(levels)

    def mean(arrays: Sequence[np.ndarray | None]) -> np.ndarray:
        return weights @ np.array(arrays, float)

    first, counts, losses = levels[0], None, None
    if first.counts:
        before, now = (
            Counts(found=mean([side.found for side in sides]), false=mean([side.false for side in sides]))
            for sides in zip(*(level.counts or () for level in levels), strict=True)
        )
        counts, losses = (before, now), mean([level.losses for level in levels])
    return Evidence(
        compared=mean([level.compared for level in levels]),
        before={name: sum(level.before[name] for level in levels) / len(levels) for name in first.before},
        now={name: sum(level.now[name] for level in levels) / len(levels) for name in first.now},
        shares={name: np.mean([level.shares[name] for level in levels], 0, float) for name in first.shares},
        counts=counts,
        losses=losses,
    )


def difference(evidence: Evidence, groups: Groups, metric: str, group: str = "") -> Difference | None:
    """None if no compared image has a member of the group."""
    if group == FACELESS:
        return _false_boxes_without_faces(evidence, groups)
    if metric == "recall":
        return _recall(evidence, groups, group)
    shares = evidence.shares[metric]
    if evidence.counts:
        shares = groups.per_unit(shares)[groups.per_unit(evidence.compared) > 0]
    # An image's share of an area under a ranking depends on the other images. Roots would inflate that part.
    ranked = metric == "ap50" or metric not in METRICS
    tamed = shares if ranked else signed_root(shares)
    return Difference(metric, "", evidence.before[metric], evidence.now[metric], shares, tamed, len(shares))


def signed_root(values: np.ndarray) -> np.ndarray:
    """Rounded first, so that sums which cancel give zero."""
    return np.sign(values) * np.sqrt(np.abs(values).round(9))


def _recall(evidence: Evidence, groups: Groups, group: str) -> Difference | None:
    """One face lost at most levels says more than several that tip at one level each. Hence the squares."""
    assert evidence.counts
    assert evidence.losses is not None
    members = groups.by_name[group].faces if group else slice(None)
    images, compared = groups.image_of_face[members], groups.per_unit(evidence.compared) > 0

    def per_unit(per_face: np.ndarray) -> np.ndarray:
        return groups.per_unit(np.bincount(images, per_face, len(evidence.compared)))[compared]

    faces = per_unit(evidence.compared[images])
    if not faces.any():
        return None
    before, now = (per_unit(side.found[members]) / faces.sum() for side in evidence.counts)
    losses = evidence.losses[members].astype(float)
    tamed = signed_root(per_unit(losses * np.abs(losses)))
    shares = before - now
    start = before.sum() if group else evidence.before["recall"]  # also of a sample, that is the dataset's
    return Difference("recall", group, start, start - shares.sum(), shares, tamed, int((faces > 0).sum()))


def _false_boxes_without_faces(evidence: Evidence, groups: Groups) -> Difference | None:
    assert evidence.counts
    weights = evidence.compared * groups.faceless
    members = groups.per_unit(weights) > 0
    if not members.any():
        return None
    before, now = (
        groups.per_unit(side.false * groups.faceless)[members] / weights.sum() for side in evidence.counts
    )
    rise = now - before
    return Difference(FALSE_BOXES, FACELESS, before.sum(), now.sum(), rise, signed_root(rise), len(rise))
