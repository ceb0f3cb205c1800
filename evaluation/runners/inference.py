"""What a runner gives for one image."""

from typing import NamedTuple

import numpy as np

from ...detectors import DetectorError

MAX_DETECTIONS = 50_000


class Inference(NamedTuple):
    rows: np.ndarray
    """(N, 5 + 2K): x1, y1, x2, y2, score, and x and y of each point, which is NaN if it was not given."""
    seconds: float


class BatchError(DetectorError):
    """The fault of one image of several."""

    def __init__(self, message: str, place: int) -> None:
        super().__init__(message)
        self.place = place


def checked(rows: np.ndarray, seconds: float) -> Inference:
    if len(rows) > MAX_DETECTIONS:
        raise DetectorError(f"returned {len(rows):,} boxes; the limit is {MAX_DETECTIONS:,} per image")
    if not (np.abs(rows[:, :5]) < 1e38).all():
        raise DetectorError("returned NaN or an infinite value")
    return Inference(rows, seconds)
