"""A baseline as a source of detections, and the bytes that it keeps them in."""

from collections.abc import Sequence

import numpy as np

from ..datasets import Sample
from ..inference.detections import STEPS_PER_PIXEL
from .align import Alignment
from .files import Baseline


class RecordedSource:
    """Holds one distortion, and the images that `alignment` found in the baseline."""

    def __init__(self, baseline: Baseline, alignment: Alignment) -> None:
        self._baseline, self._places = baseline, alignment.places

    def detections(self, distortion: str, level: float, samples: Sequence[Sample]) -> list[np.ndarray]:
        assert distortion == self._baseline.header.distortion["name"]
        recorded = unpack(self._baseline.details[level], len(self._baseline.images))
        return [recorded[self._places[sample.name]] for sample in samples]


def pack(images: Sequence[np.ndarray]) -> bytes:
    """Counts, then x1, y1, width, height and score, each split into byte planes to compress well."""
    rows = np.concatenate([image[:, :5] for image in images])
    columns = np.empty((5, len(rows)), "<i4")
    columns[:4] = rows[:, :4].T * STEPS_PER_PIXEL
    columns[2:4] -= columns[:2]
    columns[4] = np.ascontiguousarray(rows[:, 4]).view("<i4")
    planes = columns.view(np.uint8).reshape(5, -1, 4).transpose(0, 2, 1)
    return np.array([len(image) for image in images], "<u4").tobytes() + planes.tobytes()


def unpack(packed: bytes, images: int) -> list[np.ndarray]:
    counts = np.frombuffer(packed, "<u4", images)
    planes = np.frombuffer(packed, np.uint8, offset=counts.nbytes).reshape(5, 4, counts.sum())
    columns = planes.transpose(0, 2, 1).copy().view("<i4")[..., 0]
    columns[2:4] += columns[:2]
    rows = np.column_stack([columns[:4].T / STEPS_PER_PIXEL, columns[4].view("<f4")]).astype("<f4")
    return np.split(rows, counts.cumsum()[:-1])
