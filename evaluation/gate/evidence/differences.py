"""What a comparison found at one level, and what that says of one metric."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np
from pydantic import Field, TypeAdapter, model_validator

from ...config.metrics import FALSE_BOXES, Metric, metric_named
from ...metrics.matching import FALSE
from ...metrics.ranking import standard_error
from ..records import Array, Record
from .groups import Groups
from .points import FaceMeans, PointGap

FACELESS = "images without faces"
"""The one group that false boxes have."""
SURE = "faces that a model is sure of"
"""Those that one of the two finds with a score in the upper half of its hits."""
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
    found: Array
    """Per detection, how many faces it finds. Under cover that can be several."""
    false: Array
    other_scores: Array
    """The other model's score for the same box, or NaN if it has no such box."""

    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """A stored shard may have `matches`, which is 0 for a hit."""
        if "matches" not in fields:
            return fields
        matches = TypeAdapter(Array).validate_python(fields["matches"])
        return fields | {"found": (matches == 0).astype(np.int16), "false": matches == FALSE}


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
    in_view: Array | None = None
    """Where a crop leaves faces out: per face, what `compared` is per image."""
    face_means: dict[str, FaceMeans] = Field(default_factory=dict)
    """The landmarks' metrics, if the reference has points. Without a face, `before` and `now` lack them."""
    point_gap: PointGap | None = None
    sure_losses: Array | None = None
    """Per face: 1 if it was lost, or -1 if it was gained, where the model that finds it is `SURE` of it."""
    boxes: tuple[Boxes, Boxes] | None = None
    """Before and now. A mean has none."""
    clean: dict[str, float] = Field(default_factory=dict)
    """The reference's metrics on the clean images, if it has them."""
    same_boxes: bool = False
    """Whether the two gave the same detections, apart from rounding."""
    not_run: float = 0
    """The share of the comparable images that a quick run left out."""
    left_out: float = 0
    """If the model changed: the share of the reference that the dataset's change keeps from the verdict."""

    def faces_compared(self, groups: Groups) -> np.ndarray:
        """Per face of the dataset, whether it counts. In a mean, its weight."""
        return self.compared[groups.image_of_face] if self.in_view is None else self.in_view

    @cached_property
    def lost(self) -> int:
        """Faces, at a single level."""
        return int((self.counts[0].found & ~self.counts[1].found).sum()) if self.counts else 0

    @cached_property
    def gained(self) -> int:
        return int((self.counts[1].found & ~self.counts[0].found).sum()) if self.counts else 0


@dataclass(frozen=True)
class Difference:
    """In one metric, on all faces or in one group."""

    metric: Metric
    group: str
    before: float
    now: float
    shares: np.ndarray
    """Of the drop, for each compared unit that has a member of the group."""

    @property
    def drop(self) -> float:
        return self.metric.drop(self.before, self.now)

    @cached_property
    def standard_error(self) -> float:
        return float(standard_error(self.shares - self.shares.mean()))

    def reversed(self) -> Difference:
        """As if the candidate were the reference."""
        return Difference(self.metric, self.group, self.now, self.before, -self.shares)


def mean_metrics(levels: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """Each over the levels that have it."""
    names = dict.fromkeys(name for level in levels for name in level)
    return {name: fmean(level[name] for level in levels if name in level) for name in names}


def mean_evidence(levels: Sequence[Evidence], groups: Groups) -> Evidence:
    """An image's levels move together, so they are averaged before anything is tested.

    Each level counts the same: the images of one that ran on few of them stand for the others too.
    """
    if len(levels) == 1:
        return levels[0]
    weights = np.array([1 / level.compared.mean() for level in levels]) / len(levels)

    def mean(arrays: Sequence[np.ndarray | None]) -> np.ndarray:
        return weights @ np.array(arrays, float)

    first, counts, sure_losses, in_view, face_means = levels[0], None, None, None, {}
    if any(level.in_view is not None for level in levels):
        in_view = mean([level.faces_compared(groups) for level in levels])
    nothing = np.zeros(len(first.compared))
    no_faces = FaceMeans(before=nothing, now=nothing, faces=nothing)
    for name in dict.fromkeys(name for level in levels for name in level.face_means):
        own = [level.face_means.get(name, no_faces) for level in levels]
        face_means[name] = FaceMeans(
            before=mean([one.before for one in own]),
            now=mean([one.now for one in own]),
            faces=mean([one.faces for one in own]),
        )
    if first.counts:
        before, now = (
            Counts(found=mean([side.found for side in sides]), false=mean([side.false for side in sides]))
            for sides in zip(*(level.counts or () for level in levels), strict=True)
        )
        counts = before, now
    if first.sure_losses is not None:
        sure_losses = mean([level.sure_losses for level in levels])
    return Evidence(
        compared=mean([level.compared for level in levels]),
        before=mean_metrics([level.before for level in levels]),
        now=mean_metrics([level.now for level in levels]),
        in_view=in_view,
        face_means=face_means,
        shares={name: np.mean([level.shares[name] for level in levels], 0, float) for name in first.shares},
        counts=counts,
        sure_losses=sure_losses,
        clean=first.clean,
    )


def difference(
    evidence: Evidence, groups: Groups, metric: str, group: str = "", without: frozenset[str] = frozenset()
) -> Difference | None:
    """None if no compared image has a member of the group. Recall leaves out the groups in `without`."""
    if group == FACELESS:
        return _false_boxes_without_faces(evidence, groups)
    if metric == "recall":
        return _recall(evidence, groups, group, without)
    if metric_named(metric).kind == "error":
        return _of_found_faces(evidence, groups, metric)
    shares = evidence.shares[metric]
    if evidence.counts:
        shares = groups.per_unit(shares)[groups.per_unit(evidence.compared) > 0]
    return Difference(metric_named(metric), "", evidence.before[metric], evidence.now[metric], shares)


def _recall(evidence: Evidence, groups: Groups, group: str, without: frozenset[str]) -> Difference | None:
    assert evidence.counts
    members = groups.faces("" if group == SURE else group, without)
    images = groups.image_of_face[members]

    def per_unit(per_face: np.ndarray) -> np.ndarray:
        return groups.per_unit(np.bincount(images, per_face, len(evidence.compared)))

    faces = per_unit(evidence.faces_compared(groups)[members])
    if not faces.any():
        return None
    before, now = (per_unit(side.found[members])[faces > 0] / faces.sum() for side in evidence.counts)
    shares = before - now
    start = before.sum() if group or without else evidence.before["recall"]  # of a sample, the dataset's
    if group == SURE:
        if evidence.sure_losses is None:
            return None
        shares = per_unit(evidence.sure_losses[members])[faces > 0] / faces.sum()
    return Difference(metric_named("recall"), group, start, start - shares.sum(), shares)


def _of_found_faces(evidence: Evidence, groups: Groups, metric: str) -> Difference | None:
    means = evidence.face_means.get(metric)
    if means is None or not means.faces.any():
        return None
    members = groups.per_unit(means.faces) > 0
    before, now = (groups.per_unit(side)[members] / means.faces.sum() for side in (means.before, means.now))
    return Difference(metric_named(metric), "", before.sum(), now.sum(), now - before)


def _false_boxes_without_faces(evidence: Evidence, groups: Groups) -> Difference | None:
    assert evidence.counts
    weights = evidence.compared * groups.faceless
    members = groups.per_unit(weights) > 0
    if not members.any():
        return None
    before, now = (
        groups.per_unit(side.false * groups.faceless)[members] / weights.sum() for side in evidence.counts
    )
    return Difference(metric_named(FALSE_BOXES), FACELESS, before.sum(), now.sum(), now - before)
