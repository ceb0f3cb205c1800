"""Which faces one model finds at each level, whether or not it is compared with another."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...datasets import Sample
from ..profiles import Level
from ..records import Array, Record
from .groups import Groups


class Faces(Record):
    """Where the dataset's faces are."""

    names: list[str]
    sizes: list[tuple[int, int]]
    """With `names`, per image."""
    boxes: Array

    @property
    def heights(self) -> np.ndarray:
        return (self.boxes[:, 3] - self.boxes[:, 1]).round(2)


class Hits(Record):
    """Per face of the dataset. In a mean over levels, both are weights."""

    found: Array
    counted: Array
    share_run: float = 1
    """Of the images."""


class SurveyedCurve(Record):
    levels: list[tuple[Level, Hits]]
    sides: list[list[Level]]
    """See `Distortion.sides`."""
    unchanged: Level | None
    """The level at which the image is the clean one, if there is one."""


class Survey(Record):
    detector: str
    identity: dict[str, Any]
    groups: Groups
    faces: Faces
    curves: dict[str, SurveyedCurve]
    """By distortion, those that ran whole."""
    working_recall: float | None = None
    false_boxes: float = 0
    lowest_score: float | None = None
    """Both on the clean images."""

    @property
    def clean(self) -> Hits:
        return self.curves["clean"].levels[0][1]


def faces_of(samples: Sequence[Sample]) -> Faces:
    return Faces(
        names=[sample.name for sample in samples],
        sizes=[(sample.width, sample.height) for sample in samples],
        boxes=np.concatenate([sample.faces for sample in samples]),
    )


def mean_hits(levels: Sequence[Hits]) -> Hits:
    """Each level counts the same, as in `mean_evidence`."""
    weights = np.array([1 / level.share_run for level in levels]) / len(levels)
    return Hits(
        found=weights @ np.array([level.found for level in levels], float),
        counted=weights @ np.array([level.counted for level in levels], float),
    )
