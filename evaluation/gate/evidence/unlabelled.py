"""Boxes that two models are sure of and the labels lack. Most are faces that the labeller overlooked."""

from collections.abc import Sequence

import numpy as np

from ....detectors.boxes import iou
from ...inference.detections import pair_boxes
from ...metrics import ImageScore
from ...metrics.matching import MATCH_IOU
from ..results import UnlabelledBox
from .comparison import ImageComparison

MOST_LISTED = 500
_ON_A_FACE = 0.2
"""A box with this IoU is a labelled face's, however badly it is drawn."""


def unlabelled_boxes(images: Sequence[ImageComparison]) -> list[UnlabelledBox]:
    """Of clean images, the best-scoring first."""
    least_before, least_now = (
        _sure_from([one.before for one in images]),
        _sure_from([one.now for one in images]),
    )
    boxes = []
    for image in images:
        before, now, labels = image.before.false_boxes, image.now.false_boxes, image.labels
        before, now = before[before[:, 4] >= least_before], now[now[:, 4] >= least_now]
        for old, new in zip(*pair_boxes(before, now, MATCH_IOU), strict=True):
            if iou(now[new : new + 1], labels.faces).max(initial=0) < _ON_A_FACE:
                box = UnlabelledBox(
                    image=labels.name,
                    size=(labels.width, labels.height),
                    box=now[new, :4].round(1).tolist(),
                    scores=(before[old, 4].round(3), now[new, 4].round(3)),
                )
                boxes.append(box)
    return sorted(boxes, key=lambda box: -box.scores[1])[:MOST_LISTED]


def _sure_from(scores: Sequence[ImageScore]) -> float:
    """The median score of a model's hits."""
    hits = np.concatenate([score.detections[score.finders[score.found], 4] for score in scores])
    return float(np.median(hits)) if len(hits) else np.inf
