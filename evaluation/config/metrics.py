"""The metrics that a config can name, and what sets each of them apart."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..phrases import signed

FALSE_BOXES = "false_positives_per_image"
EXCESS_COVER = "excess_cover"
IMAGES_COVERED = "images_covered"
LANDMARK_ERROR = "landmark_error"
LANDMARK_FAILURES = "landmark_failures"
SPEED = "ms_per_image"
RECALL_GAP = "recall_gap"
"""Only a requirement can name these two."""
Match = Literal["iou", "cover"]
"""What it takes to find a face."""


@dataclass(frozen=True)
class Metric:
    name: str
    words: str
    meaning: str = ""
    """For a reader who has not seen the manual."""
    decimals: int | None = None
    """It is written with so many, or else as a percentage."""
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

    def text(self, value: float) -> str:
        """As every sentence and table gives it."""
        value = max(value, 0)
        return f"{value:.1%}" if self.decimals is None else f"{value:.{self.decimals}f}"

    def change_text(self, change: float) -> str:
        """That of a percentage is in points."""
        return signed(100 * change, 1) if self.decimals is None else signed(change, self.decimals)

    def amount_text(self, amount: float) -> str:
        """Of a drop, or of what is allowed for one."""
        return f"{100 * amount:.1f} points" if self.decimals is None else self.text(amount)

    def clip(self, estimate: float) -> float:
        return max(estimate, 0) if self.is_count else min(max(estimate, 0), 1)


DETECTOR_METRICS = {
    metric.name: metric
    for metric in (
        Metric(
            "area_iou",
            "area IoU",
            "the pixels that the boxes and the faces share, over those that either has",
            decimals=3,
            gated="on means",
        ),
        Metric(
            "area_precision",
            "area precision",
            "the share of the boxes' pixels that lie on faces",
            gated="by name",
        ),
        Metric(
            "area_recall", "area recall", "the share of the faces' pixels that lie in boxes", gated="by name"
        ),
        Metric(
            "precision",
            "precision",
            "the share of the boxes that find a face",
            gated="by name",
            under_any_number=False,
        ),
        Metric("recall", "recall", "the share of the faces that are found", match=None),
        Metric("f1", "F1", "the harmonic mean of precision and recall", decimals=3, gated="by name"),
        Metric(
            "ap50",
            "AP",
            "average precision, which is high when the boxes that find faces score above the false ones",
            decimals=3,
            gated="on means",
            moves_in_steps=True,
        ),
        Metric(
            FALSE_BOXES,
            "false boxes per image",
            "the number of boxes that find no face",
            decimals=2,
            kind="price",
            under_any_number=False,
            is_count=True,
            least_rise=(0.02, 0.2),
        ),
        Metric(
            EXCESS_COVER,
            "excess cover",
            "the share of the image that is covered far from any face",
            kind="price",
            match="cover",
            least_rise=(0.01, 0.2),
        ),
        Metric(
            IMAGES_COVERED,
            "images fully covered",
            "the share of the images on which every face is covered",
            gated="by name",
            match="cover",
            under_any_number=False,
        ),
        Metric(
            LANDMARK_ERROR,
            "landmark error",
            "how far a face's points are off, as a share of its size",
            decimals=3,
            kind="error",
            match=None,
            least_rise=(0.002, 0.05),
        ),
        Metric(
            LANDMARK_FAILURES,
            "landmark failures",
            "the share of the found faces whose landmark error is over 0.10",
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
    return DETECTOR_METRICS.get(name) or Metric(name, name, decimals=3, moves_in_steps=True)
