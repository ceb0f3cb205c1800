"""Models in the order of their recall at equal false boxes, and which of the differences are real."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..evidence import Boxes, Evidence, Groups, Side
from ..results import Place, ReleaseResult
from ..rule.chance import students_t

_FALSE_CLAIMS = 0.05
"""The chance of calling any difference between equal models real."""
_LEAST_DIFFERENCE = 0.005
_MOST_POINTS = 100
_RESAMPLES = 200
_THRESHOLDS = 200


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

    def resampled(self, groups: Groups, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Hits and false boxes, for each row of the units' weights and each of some falling thresholds."""
        false = np.unique(-self.scores[self.false_weights > 0])
        edges = false[:: len(false) // _THRESHOLDS + 1]
        cells = groups.unit_of_image[self.images] * (len(edges) + 1)
        cells += np.searchsorted(edges, -self.scores, side="right")
        shape = weights.shape[1], len(edges) + 1

        def totals(values: np.ndarray) -> np.ndarray:
            return weights @ np.bincount(cells, values, shape[0] * shape[1]).reshape(shape).cumsum(axis=1)

        return totals(self.hit_weights), totals(self.false_weights)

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


class AtEqualFalseBoxes:
    """Models' recalls, with each one's threshold raised until it has the strictest one's false boxes.

    Where false boxes are few, those thresholds are themselves uncertain. So each resample sets them anew.
    """

    def __init__(self, models: Sequence[Pooled], groups: Groups) -> None:
        self.false_boxes = float(min(model.false_weights.sum() for model in models))
        self.recalls = tuple(float(model.hits_within(self.false_boxes).sum()) for model in models)
        faces = groups.per_unit(groups.faces_per_image)
        self._units = int(np.count_nonzero(faces))
        weights = np.random.default_rng(0).exponential(size=(_RESAMPLES, len(faces)))
        curves = [model.resampled(groups, weights) for model in models]
        fewest = np.min([false[:, -1:] for _, false in curves], axis=0)
        scale = faces.sum() / np.maximum(weights @ faces, 1e-9)
        self._resampled = [scale * (hits * (false <= fewest + 1e-9)).max(axis=1) for hits, false in curves]

    def lead(self, one: int, other: int, confidence: float) -> tuple[float, float] | None:
        """One model's over another: a bound on either side, each with this confidence."""
        if self._units < 2:
            return None
        lead = self.recalls[one] - self.recalls[other]
        deviation = float((self._resampled[one] - self._resampled[other]).std())
        reach = deviation and students_t(confidence, self._units) * deviation
        return lead - reach, lead + reach


def rank(reference: str, sides: Mapping[str, Side], releases: Sequence[ReleaseResult]) -> list[Place]:
    """`sides` has each other model against the reference. Only images that all of them ran on count."""
    by_level = [
        {(case.curve.distortion, case.level): level for case, level in side.evidence.items()}
        for side in sides.values()
    ]
    shared = [key for key in by_level[0] if all(key in own for own in by_level)]
    if not shared:
        return []
    groups = next(iter(sides.values())).groups
    counted = [np.logical_and.reduce([own[key].compared for own in by_level]) for key in shared]
    models = [
        pool([(boxes[side], own[key]) for key in shared if (boxes := own[key].boxes)], groups, counted)
        for own, side in [(by_level[0], 0), *((own, 1) for own in by_level)]
    ]
    levelled, names = AtEqualFalseBoxes(models, groups), [reference, *sides]
    confidence = 1 - _FALSE_CLAIMS / (len(names) * (len(names) - 1))

    def leads(one: int, other: int) -> bool:
        bounds = levelled.lead(one, other, confidence)
        is_notable = levelled.recalls[one] - levelled.recalls[other] > _LEAST_DIFFERENCE
        return is_notable and bounds is not None and bounds[0] > 0

    order = sorted(range(len(names)), key=lambda model: -levelled.recalls[model])
    doubted = {release.detector for release in releases if release.doubts or release.verdict == "error"}
    pick = next((model for model in order if leads(model, 0) and names[model] not in doubted), 0)
    return [
        Place(
            detector=names[model],
            recall=levelled.recalls[model],
            false_boxes=levelled.false_boxes,
            ahead_of=[names[other] for other in order if leads(model, other)],
            picked=model == pick,
        )
        for model in order
    ]
