"""How far a face's points lie from where they belong."""

import numpy as np

from ...detectors.boxes import areas

WORST_ERROR = 1.0
"""A face's own size. Points farther off than that are no more useless, and would swamp a mean."""


def landmark_errors(points: np.ndarray, truth: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Per face, the mean distance of its visible points over √(width · height) of its box.

    `points` and `truth` are (F, K, 2), with NaN for a point that is omitted or not visible, and K = 0 for
    none at all. `boxes` are the faces' (F, 4). A face with no visible point gives NaN.
    """
    if not truth.size:
        return np.full(len(truth), np.nan)
    if not points.shape[1]:
        points = np.full((len(points), *truth.shape[1:]), np.nan)
    if points.shape != truth.shape:
        raise ValueError(f"points of the shape {points.shape} cannot be compared with {truth.shape}")
    visible = ~np.isnan(truth).any(axis=2)
    distances = np.linalg.norm(points.astype(float) - truth, axis=2)
    with np.errstate(divide="ignore", invalid="ignore"):
        errors = distances / np.sqrt(areas(boxes))[:, None]
        errors[np.isnan(errors)] = WORST_ERROR
        return np.minimum(errors.sum(axis=1, where=visible) / visible.sum(axis=1), WORST_ERROR)
