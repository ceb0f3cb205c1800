"""A baseline as a source of detections, and the bytes that it keeps them in."""

from collections.abc import Sequence

import numpy as np

from ...detectors.boxes import concatenate_rows
from ..datasets import Sample
from ..inference.detections import STEPS_PER_PIXEL
from .align import Alignment
from .files import Baseline

_NO_POINT = -(2**31)


class RecordedSource:
    """Holds one distortion, and the images that `alignment` found in the baseline."""

    def __init__(self, baseline: Baseline, alignment: Alignment) -> None:
        self._baseline, self._places = baseline, alignment.places

    def detections(self, distortion: str, level: float, samples: Sequence[Sample]) -> list[np.ndarray]:
        assert distortion == self._baseline.header.distortion["name"]
        recorded = unpack(self._baseline.details[level], len(self._baseline.images))
        return [recorded[self._places[sample.name]] for sample in samples]


def pack(images: Sequence[np.ndarray]) -> bytes:
    """Counts, then x1, y1, width, height, score and any points, each in byte planes to compress well."""
    rows = concatenate_rows(images)
    steps = rows.T.astype(float) * STEPS_PER_PIXEL
    steps[2:4] -= steps[:2]
    steps[5::2] -= steps[0]
    steps[6::2] -= steps[1]
    steps[4] = 0
    columns = np.ascontiguousarray(np.nan_to_num(steps, nan=_NO_POINT), "<i4")
    columns[4] = np.ascontiguousarray(rows[:, 4], "<f4").view("<i4")
    planes = columns.view(np.uint8).reshape(len(columns), len(rows), 4).transpose(0, 2, 1)
    return np.array([len(image) for image in images], "<u4").tobytes() + planes.tobytes()


def unpack(packed: bytes, images: int) -> list[np.ndarray]:
    """The number of columns follows from the length."""
    counts = np.frombuffer(packed, "<u4", images)
    if not counts.any():
        return [np.empty((0, 5), "<f4")] * images
    planes = np.frombuffer(packed, np.uint8, offset=counts.nbytes).reshape(-1, 4, counts.sum())
    columns = planes.transpose(0, 2, 1).copy().view("<i4")[..., 0]
    steps = np.where(columns == _NO_POINT, np.nan, columns)
    steps[2:4] += steps[:2]
    steps[5::2] += steps[0]
    steps[6::2] += steps[1]
    rows = np.ascontiguousarray(steps.T / STEPS_PER_PIXEL, "<f4")
    rows[:, 4] = columns[4].view("<f4")
    return np.split(rows, counts.cumsum()[:-1])
