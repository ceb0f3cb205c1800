"""The metrics that a config can name, and what sets each of them apart."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

FALSE_BOXES = "false_positives_per_image"
EXCESS_COVER = "excess_cover"
IMAGES_COVERED = "images_covered"
LANDMARK_ERROR = "landmark_error"
LANDMARK_FAILURES = "landmark_failures"
SPEED = "ms_per_image"
"""Only a requirement can name it."""
Match = Literal["iou", "cover"]
"""What it takes to find a face."""


@dataclass(frozen=True)
class Metric:
    name: str
    words: str
    gated: Literal["everywhere", "on means", "by name"] = "everywhere"
    """Where the default rule judges it. A mean is over a curve, or over the whole matrix."""
    kind: Literal["score", "price", "error"] = "score"
    """A score gets worse as it falls. A price is paid away from the faces, an error on found ones."""
    match: Match | None = "iou"
    """The one under which it can be gated, or None for both."""
    under_any_number: bool = True
    """Whether a number that names no metric is a limit on it."""
    is_count: bool = False
    """A count has no upper end. The others are shares of 1."""
    moves_in_steps: bool = False
    """Of 0.01, so that a smaller change says nothing."""
    least_rise: tuple[float, float] = (0, 0)
    """Of a price or an error: a rise that never fails, in its own unit and as a share of the baseline's."""

    @property
    def is_price(self) -> bool:
        return self.kind == "price"

    def drop[Value: (float, np.ndarray)](self, before: Value, now: Value) -> Value:
        """How much worse it got."""
        return before - now if self.kind == "score" else now - before

    def clip(self, estimate: float) -> float:
        return max(estimate, 0) if self.is_count else min(max(estimate, 0), 1)


DETECTOR_METRICS = {
    metric.name: metric
    for metric in (
        Metric("area_iou", "area IoU", gated="on means"),
        Metric("area_precision", "area precision", gated="by name"),
        Metric("area_recall", "area recall", gated="by name"),
        Metric("precision", "precision", gated="by name", under_any_number=False),
        Metric("recall", "recall", match=None),
        Metric("f1", "F1", gated="by name"),
        Metric("ap50", "AP", gated="on means", moves_in_steps=True),
        Metric(
            FALSE_BOXES,
            "false boxes per image",
            kind="price",
            under_any_number=False,
            is_count=True,
            least_rise=(0.02, 0.2),
        ),
        Metric(EXCESS_COVER, "excess cover", kind="price", match="cover", least_rise=(0.01, 0.2)),
        Metric(
            IMAGES_COVERED, "images fully covered", gated="by name", match="cover", under_any_number=False
        ),
        Metric(LANDMARK_ERROR, "landmark error", kind="error", match=None, least_rise=(0.002, 0.05)),
        Metric(
            LANDMARK_FAILURES,
            "landmark failures",
            gated="by name",
            kind="error",
            match=None,
            under_any_number=False,
            least_rise=(0.02, 0.05),
        ),
    )
}


def metric_named(name: str) -> Metric:
    """An add-on's metric is an area under a ranking, as AP is."""
    return DETECTOR_METRICS.get(name) or Metric(name, name, moves_in_steps=True)
