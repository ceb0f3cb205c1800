"""Without labels, the faces are those that both models find on the clean image.

One model's boxes must not stand for the truth: it always agrees with itself, so an equal model would fail.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..datasets import Sample
from ..inference.detections import pair_boxes

_SAME_FACE_IOU = 0.4
"""Two families of models draw one face differently. At this overlap each box still matches their mean."""
_MARGIN = 0.2
"""Around a disputed box, as a share of its sides. Distortions move the box, and what it then covers must not
count against the model that finds more."""


class Agreement(NamedTuple):
    labels: Sample
    """Its faces are the means of the two models' boxes. What only one finds is an ignore region."""
    only_before: int
    only_now: int


def agree(sample: Sample, reference: np.ndarray, candidate: np.ndarray) -> Agreement:
    before, now = _boxes(reference), _boxes(candidate)
    in_before, in_now = pair_boxes(before, now, _SAME_FACE_IOU)
    disputed = np.vstack([np.delete(before, in_before, axis=0), np.delete(now, in_now, axis=0)])
    margins = _MARGIN * (disputed[:, 2:] - disputed[:, :2])
    ignored = disputed + np.hstack([-margins, margins])
    labels = replace(sample, faces=(before[in_before] + now[in_now]) / 2, ignored=ignored, attributes={})
    return Agreement(labels, len(before) - len(in_before), len(now) - len(in_now))


def _boxes(detections: np.ndarray) -> np.ndarray:
    """Those with an area. Unlike labels they are not clipped, since the detections to match them are not."""
    boxes = detections[:, :4].astype(float)
    return boxes[(boxes[:, 2:] > boxes[:, :2]).all(axis=1)]
