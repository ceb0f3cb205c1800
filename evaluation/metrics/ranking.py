"""Average precision, and how much each image moves it.

An image's *influence* on a metric is the metric's derivative by that image's weight. Influences sum to
zero, and the root of their sum of squares estimates the metric's standard error. Subtracting two models'
influences pairs them by image, without resampling.
"""

from typing import NamedTuple

import numpy as np

_RECALL_STEPS = np.linspace(0, 1, 101)


def standard_error(influence: np.ndarray) -> np.ndarray:
    """Of the metric, or the difference, whose per-image influences lie along the last axis."""
    count = influence.shape[-1]
    return np.sqrt((influence**2).sum(axis=-1) * count / max(count - 1, 1))


class Area(NamedTuple):
    """Under a precision-recall curve."""

    stepwise: float
    interpolated: float
    """COCO's mean of the precision envelope at 101 recalls."""
    influence: np.ndarray
    """Of each image on the step-wise area."""


def precision_recall_area(
    scores: np.ndarray,
    hits: np.ndarray,
    images: np.ndarray,
    positives_per_image: np.ndarray,
    *,
    weights: np.ndarray | None = None,
) -> Area:
    """`scores`, `hits`, `images` (indices) and `weights` have one entry per detection.

    Equal scores count as one threshold, so their order does not matter.
    """
    positives = positives_per_image.sum()
    if positives == 0 or not np.any(hits):
        return Area(0.0, 0.0, np.zeros(len(positives_per_image)))
    weights = np.ones(len(scores)) if weights is None else weights
    _, threshold = np.unique(-scores, return_inverse=True)
    found_at = np.bincount(threshold, weights * hits)
    found = np.cumsum(found_at)
    taken = np.maximum(np.cumsum(np.bincount(threshold, weights)), 1e-12)
    precision = found / taken
    area = float((found_at * precision).sum() / positives)

    def from_here_on(values: np.ndarray) -> np.ndarray:
        return np.cumsum(values[::-1])[::-1][threshold]

    gain = hits * (precision[threshold] + from_here_on(found_at / taken))
    gain = weights * (gain - from_here_on(found_at * precision / taken))
    influence = (np.bincount(images, gain, len(positives_per_image)) - area * positives_per_image) / positives
    envelope = np.append(np.maximum.accumulate(precision[::-1])[::-1], 0)
    return Area(area, float(envelope[np.searchsorted(found / positives, _RECALL_STEPS)].mean()), influence)
