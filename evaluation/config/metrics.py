"""The metrics that a config can name, and what sets each of them apart."""

from dataclasses import dataclass
from typing import Literal

FALSE_BOXES = "false_positives_per_image"
SPEED = "ms_per_image"
"""Only a requirement can name it."""


@dataclass(frozen=True)
class Metric:
    name: str
    words: str
    gated: Literal["everywhere", "on means", "by name"] = "everywhere"
    """Where the default rule judges it. A mean is over a curve, or over the whole matrix."""
    under_any_number: bool = True
    """Whether a number that names no metric is a limit on it."""
    is_count: bool = False
    """A count gets worse as it rises, and has no upper end. The others are shares of 1."""
    moves_in_steps: bool = False
    """Of 0.01, so that a smaller change says nothing."""

    def drop(self, before: float, now: float) -> float:
        """How much worse it got."""
        return now - before if self.is_count else before - now

    def clip(self, estimate: float) -> float:
        return max(estimate, 0) if self.is_count else min(max(estimate, 0), 1)


DETECTOR_METRICS = {
    metric.name: metric
    for metric in (
        Metric("area_iou", "area IoU", gated="on means"),
        Metric("area_precision", "area precision", gated="by name"),
        Metric("area_recall", "area recall", gated="by name"),
        Metric("precision", "precision", gated="by name", under_any_number=False),
        Metric("recall", "recall"),
        Metric("f1", "F1", gated="by name"),
        Metric("ap50", "AP", gated="on means", moves_in_steps=True),
        Metric(FALSE_BOXES, "false boxes per image", under_any_number=False, is_count=True),
    )
}


def metric_named(name: str) -> Metric:
    """An add-on's metric is an area under a ranking, as AP is."""
    return DETECTOR_METRICS.get(name) or Metric(name, name, moves_in_steps=True)
