"""Detections as the gate keeps them: (N, 5 + 2K) float32 rows, best first, on a grid of 1/16 px.

K is the number of points, and 0 for an image with no face.
Everything is scored in this form, so a stored baseline and a cached entry give exactly the metrics that
the fresh detections gave.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from ...detectors.boxes import iou, points_of, ranked
from ..datasets import Sample

STEPS_PER_PIXEL = 16
MOST_PAIRED = 1000
"""Of an image's detections, only the best so many are looked for among another model's."""
_FARTHEST = 500_000


class Source(Protocol):
    """A live model or a recorded baseline."""

    def detections(self, distortion: str, level: float, samples: Sequence[Sample]) -> list[np.ndarray]:
        """One array for each sample."""
        ...


def on_grid(rows: np.ndarray, scale: tuple[float, float] = (1, 1)) -> np.ndarray:
    """Rounding down keeps each coordinate's nearest pixel, so the area metrics do not change."""
    if not len(rows):
        return np.empty((0, 5), "<f4")
    rows = rows.astype(np.float64)
    boxes = np.floor(rows[:, :4] * (scale * 2) * STEPS_PER_PIXEL + 1e-6) / STEPS_PER_PIXEL
    rows[:, :4] = boxes.clip(-_FARTHEST, _FARTHEST)
    rows[:, 2:4] = np.maximum(rows[:, 2:4], rows[:, :2])
    if rows.shape[1] > 5:
        points = np.rint(points_of(rows) * scale * STEPS_PER_PIXEL) / STEPS_PER_PIXEL + 0.0  # no -0.0
        rows[:, 5:] = points.clip(-_FARTHEST, _FARTHEST).reshape(len(rows), -1)
    return ranked(rows.astype("<f4"))


def pair_boxes(first: np.ndarray, second: np.ndarray, least_iou: float) -> tuple[np.ndarray, np.ndarray]:
    """The indices, in each, of the boxes that overlap each other more than they overlap any other."""
    if not len(first) or not len(second):
        return np.empty(0, int), np.empty(0, int)
    overlap = iou(first[:MOST_PAIRED], second[:MOST_PAIRED])
    rows, partners = np.arange(len(overlap)), overlap.argmax(axis=1)
    mutual = (overlap.argmax(axis=0)[partners] == rows) & (overlap[rows, partners] >= least_iou)
    return rows[mutual], partners[mutual]
