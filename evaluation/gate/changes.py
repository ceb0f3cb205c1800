"""Face by face: what the candidate lost, and in which groups."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...detectors.boxes import iou
from ..datasets import Dataset, Sample
from ..metrics import ImageScore
from ..metrics.matching import MATCH_IOU
from .results import Box, Change, Group

WORST_IMAGES = 3
BOXES_PER_IMAGE = 4
MOST_VALUES = 20
SIZES = {"under 16 px": 0, "16 to 32 px": 16, "32 to 64 px": 32, "64 to 128 px": 64, "128 px and over": 128}
_FALSE_BOXES_COMPARED = 1000


@dataclass(frozen=True)
class ImageChange:
    before: ImageScore
    now: ImageScore
    lost: np.ndarray
    """Per face."""
    gained: int
    new_false: np.ndarray
    """False boxes where the baseline had none."""

    @staticmethod
    def between(before: ImageScore, now: ImageScore) -> "ImageChange":
        false, known = now.false_boxes, before.false_boxes[:_FALSE_BOXES_COMPARED]
        if len(false) and len(known):
            new = np.ones(len(false), bool)
            new[:_FALSE_BOXES_COMPARED] = iou(false[:_FALSE_BOXES_COMPARED], known).max(axis=1) < MATCH_IOU
            false = false[new]
        had, has = before.found, now.found
        return ImageChange(before, now, had & ~has, int((has & ~had).sum()), false)

    @property
    def harm(self) -> tuple[int, int, float]:
        overlap = self.before.area[0] - self.now.area[0] if self.before.area and self.now.area else 0
        return int(self.lost.sum()), len(self.new_false), overlap

    def record(self, frame: Sample, command: str) -> Change:
        lost, false = _largest(frame.faces[self.lost]), _largest(self.new_false[:, :4])
        shown = np.concatenate([lost, false])

        def near(score: ImageScore) -> list[Box]:
            close = score.detections[iou(score.detections, shown).max(axis=1, initial=0) > 0.1]
            return close[: 4 * BOXES_PER_IMAGE, :4].round(1).tolist()

        return Change(
            image=frame.name,
            command=command,
            lost=int(self.lost.sum()),
            new_false=len(self.new_false),
            lost_faces=lost.round(1).tolist(),
            false_boxes=false.round(1).tolist(),
            old_boxes=near(self.before),
            new_boxes=near(self.now),
        )


def _largest(boxes: np.ndarray) -> np.ndarray:
    return boxes[np.argsort(-(boxes[:, 2:] - boxes[:, :2]).prod(axis=1), kind="stable")[:BOXES_PER_IMAGE]]


class Groups:
    """The dataset's faces by height, and by each attribute that the labels carry."""

    def __init__(self, dataset: Dataset) -> None:
        samples = dataset.samples
        heights = np.concatenate([sample.faces[:, 3] - sample.faces[:, 1] for sample in samples])
        sizes = np.searchsorted([*SIZES.values()], heights, side="right") - 1
        self._members = [("face height", name, sizes == index) for index, name in enumerate(SIZES)]
        for attribute in dict.fromkeys(name for sample in samples for name in sample.attributes):
            values = [
                value
                for sample in samples
                for value in sample.attributes.get(attribute, [""] * len(sample.faces))
            ]
            common = sorted(value for value, _ in Counter(filter(None, values)).most_common(MOST_VALUES))
            array = np.array(values, object)
            self._members += [(attribute, value, array == value) for value in common]

    def recall(self, now: Sequence[ImageScore], before: Sequence[ImageScore] | None) -> list[Group]:
        has = np.concatenate([score.found for score in now])
        had = None if before is None else np.concatenate([score.found for score in before])
        return [
            Group(
                attribute=attribute,
                value=value,
                faces=int(members.sum()),
                recall=float(has[members].mean()),
                baseline=None if had is None else float(had[members].mean()),
            )
            for attribute, value, members in self._members
            if members.any()
        ]
