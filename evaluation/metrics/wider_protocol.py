"""Average precision as the WIDER FACE benchmark defines it (Yang, Luo, Loy and Tang, 2016).

It differs from the gate's AP: sides count both end pixels, a detection can only find the face that it
overlaps most, and the curve is sampled at 1,000 thresholds of the scores rescaled to 0..1.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from ...detectors.boxes import iou
from .matching import MATCH_IOU

_THRESHOLDS = 1 - np.arange(1, 1001) / 1000
_BOTH_END_PIXELS = (0, 0, 1, 1)
_ROWS_AT_ONCE = 1024


def wider_average_precision(
    faces: Sequence[np.ndarray], detections: Sequence[np.ndarray], masks: Mapping[str, Sequence[np.ndarray]]
) -> dict[str, float]:
    """Each setting's AP. Per image: (F, 4) faces, (N, 5) detections, and which of the faces count."""
    starts = np.cumsum([0, *map(len, faces)])
    targets = np.concatenate(
        [_targets(*image) for image in zip(faces, detections, starts[:-1].tolist(), strict=True)]
    )
    scores = np.concatenate([rows[:, 4] for rows in detections])
    if not len(scores):
        return dict.fromkeys(masks, 0.0)
    order = np.argsort(-scores, kind="stable")
    targets, scores = targets[order], scores[order]
    scores = (
        (scores - scores[-1]) / (scores[0] - scores[-1]) if scores[0] > scores[-1] else np.ones(len(scores))
    )
    taken = np.searchsorted(-scores, -_THRESHOLDS, side="right") - 1
    first_on_target = np.zeros(len(targets), bool)
    first_on_target[np.unique(targets, return_index=True)[1]] = True

    results = {}
    for setting, per_image in masks.items():
        counted = np.concatenate(per_image)
        on_counted = (targets >= 0) & counted[targets]
        found = np.cumsum(on_counted & first_on_target)[taken]
        proposed = np.cumsum(on_counted | (targets < 0))[taken]
        envelope = np.maximum.accumulate((found / np.maximum(proposed, 1))[::-1])[::-1]
        results[setting] = float(np.diff(found, prepend=0) @ envelope / counted.sum())
    return results


def _targets(faces: np.ndarray, detections: np.ndarray, start: int) -> np.ndarray:
    """Per detection, the face that it overlaps most, numbered from `start`; −1 if that is too little."""
    targets = np.full(len(detections), -1)
    for first in range(0, len(detections) if len(faces) else 0, _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        overlap = iou(detections[rows, :4] + _BOTH_END_PIXELS, faces + _BOTH_END_PIXELS)
        targets[rows] = np.where(overlap.max(axis=1) >= MATCH_IOU, start + overlap.argmax(axis=1), -1)
    return targets
