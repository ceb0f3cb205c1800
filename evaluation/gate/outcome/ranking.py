"""Models in the order of their recall at equal false boxes, and which of the differences are real."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...config import Case
from ..evidence import Boxes, Evidence, Groups
from ..results import Place
from ..rule import margin_of_error

_FALSE_CLAIMS = 0.05
"""The chance of calling any difference between equal models real."""
_LEAST_DIFFERENCE = 0.005
_MOST_POINTS = 100


class Pooled(NamedTuple):
    """One model's detections over many levels. Each level weighs the same, on however many images it ran."""

    scores: np.ndarray
    images: np.ndarray
    hit_weights: np.ndarray
    """What each detection adds to the mean recall."""
    false_weights: np.ndarray
    """What it adds to the mean false boxes per image."""

    def hits_within(self, false_boxes: float) -> np.ndarray:
        """`hit_weights` at the lowest threshold that lets no more false boxes through."""
        order = np.argsort(-self.scores, kind="stable")
        too_many = np.cumsum(self.false_weights[order]) > false_boxes + 1e-9
        if not too_many.any():
            return self.hit_weights
        return self.hit_weights * (self.scores > self.scores[order][too_many.argmax()])

    def precision_recall(self, faces_per_image: float) -> list[tuple[float, float]]:
        """Points of recall and precision at some thresholds, from the highest to the model's own."""
        counted = (self.hit_weights > 0) | (self.false_weights > 0)
        _, threshold = np.unique(-self.scores[counted], return_inverse=True)
        if not len(threshold) or not faces_per_image:
            return []
        recall = np.cumsum(np.bincount(threshold, self.hit_weights[counted]))
        false_per_face = np.cumsum(np.bincount(threshold, self.false_weights[counted])) / faces_per_image
        points = np.column_stack([recall, recall / (recall + false_per_face)]).round(4)
        kept = np.unique(np.linspace(0, len(points) - 1, _MOST_POINTS).round().astype(int))
        return [(recall, precision) for recall, precision in points[kept].tolist()]


def pool(
    levels: Sequence[tuple[Boxes, Evidence]], groups: Groups, only: Sequence[np.ndarray] | None = None
) -> Pooled:
    """Each level is one model's boxes with their evidence. `only` marks, per level, the images that count."""
    parts, faces = [], 0.0
    for place, (boxes, evidence) in enumerate(levels):
        counted = evidence.compared if only is None else only[place]
        kept, weight = counted[boxes.images], 1 / max(counted.sum(), 1)
        faces += weight * (evidence.faces_compared(groups) & counted[groups.image_of_face]).sum()
        hits, false = weight * boxes.found[kept], weight * boxes.false[kept]
        parts.append(Pooled(boxes.scores[kept], boxes.images[kept], hits, false))
    scores, images, hits, false = (np.concatenate(column) for column in zip(*parts, strict=True))
    return Pooled(scores, images, hits / (faces or 1), false / len(levels))


def rank(
    reference: str, evidence: Mapping[str, Mapping[Case, Evidence]], groups: Mapping[str, Groups]
) -> list[Place]:
    """`evidence` has each other model against the reference. Only images that all of them ran on count."""
    by_level = [
        {(case.curve.distortion, case.level): level for case, level in own.items()}
        for own in evidence.values()
    ]
    shared = [key for key in by_level[0] if all(key in own for own in by_level)]
    if not shared:
        return []
    counted = {key: np.logical_and.reduce([own[key].compared for own in by_level]) for key in shared}
    pairs = {}
    for name, own in zip(evidence, by_level, strict=True):
        sides = zip(*(own[key].boxes or () for key in shared), strict=True)
        levels, only = [own[key] for key in shared], list(counted.values())
        pairs[name] = [pool(list(zip(side, levels, strict=True)), groups[name], only) for side in sides]
    false_boxes = min(side.false_weights.sum() for pair in pairs.values() for side in pair)

    # Without labels each pair has faces of its own, so each model is measured by its lead over the reference.
    first = next(iter(evidence))
    units = groups[first]

    def recall_per_unit(side: Pooled) -> np.ndarray:
        return units.per_unit(
            np.bincount(side.images, side.hits_within(false_boxes), len(units.unit_of_image))
        )

    recalls = {reference: recall_per_unit(pairs[first][0])}
    for name, (before, now) in pairs.items():
        recalls[name] = recalls[reference] + recall_per_unit(now) - recall_per_unit(before)
    chance = _FALSE_CLAIMS / (len(recalls) * (len(recalls) - 1))
    order = sorted(recalls, key=lambda name: -recalls[name].sum())
    return [
        Place(
            detector=name,
            recall=recalls[name].sum(),
            false_boxes=false_boxes,
            ahead_of=[other for other in order if _leads(recalls[name] - recalls[other], chance)],
        )
        for name in order
    ]


def _leads(lead: np.ndarray, chance: float) -> bool:
    return bool(len(lead) > 1 and lead.sum() > max(_LEAST_DIFFERENCE, margin_of_error(lead, 1 - chance)))
