"""Detections as the gate keeps them: (N, 5) float32 rows, best first, on a grid of 1/16 px.

Everything is scored in this form, so a stored baseline and a cached entry give exactly the metrics that
the fresh detections gave.
"""

from collections.abc import Sequence

import numpy as np

from ...detectors import DetectorError
from ...detectors.boxes import ranked

MAX_DETECTIONS = 50_000
_STEPS_PER_PIXEL = 16
_FARTHEST = 500_000


def checked(rows: np.ndarray) -> np.ndarray:
    if len(rows) > MAX_DETECTIONS:
        raise DetectorError(f"returned {len(rows):,} boxes; the limit is {MAX_DETECTIONS:,} per image")
    if not (np.abs(rows) < 1e38).all():
        raise DetectorError("returned NaN or an infinite value")
    return rows


def on_grid(rows: np.ndarray, scale: tuple[float, float] = (1, 1)) -> np.ndarray:
    """Rounding down keeps each coordinate's nearest pixel, so the area metrics do not change."""
    rows = rows.astype(np.float64)
    boxes = np.floor(rows[:, :4] * (scale * 2) * _STEPS_PER_PIXEL + 1e-6) / _STEPS_PER_PIXEL
    rows[:, :4] = boxes.clip(-_FARTHEST, _FARTHEST)
    rows[:, 2:4] = np.maximum(rows[:, 2:4], rows[:, :2])
    return ranked(rows.astype("<f4"))


def pack(images: Sequence[np.ndarray]) -> bytes:
    """Counts, then x1, y1, width, height and score, each split into byte planes to compress well."""
    rows = np.concatenate(images)
    columns = np.empty((5, len(rows)), "<i4")
    columns[:4] = rows[:, :4].T * _STEPS_PER_PIXEL
    columns[2:4] -= columns[:2]
    columns[4] = np.ascontiguousarray(rows[:, 4]).view("<i4")
    planes = columns.view(np.uint8).reshape(5, -1, 4).transpose(0, 2, 1)
    return np.array([len(image) for image in images], "<u4").tobytes() + planes.tobytes()


def unpack(packed: bytes, images: int) -> list[np.ndarray]:
    counts = np.frombuffer(packed, "<u4", images)
    planes = np.frombuffer(packed, np.uint8, offset=counts.nbytes).reshape(5, 4, counts.sum())
    columns = planes.transpose(0, 2, 1).copy().view("<i4")[..., 0]
    columns[2:4] += columns[:2]
    rows = np.column_stack([columns[:4].T / _STEPS_PER_PIXEL, columns[4].view("<f4")]).astype("<f4")
    return np.split(rows, counts.cumsum()[:-1])
