"""A task, and what a worker tells the coordinator of it."""

from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from ...baselines import Header, ImageId
from ...config import Case
from ..evidence import Evidence, Faces, Groups
from ..records import Array, Record
from ..results import Probe, UnlabelledBox, WorseImage


class Task(NamedTuple):
    case: Case
    stage: int
    """On how many images; see `sampling`."""


class DatasetInfo(Record):
    images: list[ImageId]
    groups: Groups
    anchor_groups: Groups | None = None
    """Without labels, a candidate agrees with its anchor on other faces than with its baseline."""
    oddities: list[str]
    faces: Faces | None = None


class Observation(Record):
    """The candidate by itself."""

    header: Header
    metrics: dict[str, float]
    details: bytes
    """What a baseline keeps of each image."""
    boxes: int | None = None
    """Without labels, how many it returned. Its metrics then depend on the reference, so none is kept."""
    spread: dict[str, float] = Field(default_factory=dict)
    found: Array | None = None
    """Per face, if it ran on all the images."""
    in_view: Array | None = None
    """Beside `found`, whether each face counts."""
    ratios: dict[str, tuple[Array, Array]] = Field(default_factory=dict)
    """Where a requirement asks for a bound: each image's part of each metric's numerator and denominator."""
    lowest_score: float | None = None
    focus: list[list[list[float]]] = Field(default_factory=list)
    """See `Baseline`."""
    seconds_per_image: float | None = None
    damage: Array | None = None
    quality: list[tuple[float, int, int]] = Field(default_factory=list)
    attachment: bytes = b""

    def counted_faces(self) -> np.ndarray:
        assert self.found is not None
        return np.ones_like(self.found) if self.in_view is None else self.in_view

    def line(self, level: float) -> dict[str, Any]:
        """As a baseline's JSON file has it."""
        line: dict[str, Any] = {"level": level}
        if self.boxes is None:
            line |= {metric: round(value, 5) for metric, value in self.metrics.items()}
        else:
            line["boxes"] = self.boxes
        if self.damage is not None:
            line["damage"] = self.damage.mean(axis=0).round(2).tolist()
        return line


class Comparison(Record):
    evidence: Evidence
    anchor: Evidence | None = None
    """Against the anchor, where that is another model than the baseline."""
    worst_images: list[WorseImage] = Field(default_factory=list)
    new_false_boxes: int = 0
    unlabelled: list[UnlabelledBox] = Field(default_factory=list)


class Obstacle(Record):
    """Why a level could not be compared with its baseline."""

    verdict: Literal["no_baseline", "not_comparable", "error"]
    cause: str
    advice: str = ""
    replaceable: bool = True
    """Whether a recording may replace the baseline."""


class BaselineInfo(Record):
    detector: dict[str, Any]
    levels: list[int | float]


class Measurement(Record):
    """It has an `error`, or else an `observation` and either a `comparison` or an `obstacle`."""

    case: Case
    stage: int
    """See `sampling`."""
    images: int = 0
    error: str = ""
    observation: Observation | None = None
    comparison: Comparison | None = None
    obstacle: Obstacle | None = None
    baseline: BaselineInfo | None = None
    dataset: DatasetInfo | None = None
    """Each worker sends it with its first level of a detector."""
    probes: list[Probe] = Field(default_factory=list)
    inferences: int = 0
    dataset_changes: list[str] = Field(default_factory=list)
    """Since the baseline, in words."""
    notes: list[str] = Field(default_factory=list)
