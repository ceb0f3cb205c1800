"""What a detector's boxes are scored against."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...config import Config
from ...config.metrics import Match
from ...datasets import Sample
from ...errors import FacegateError, nearest
from ...metrics import ImageScore, score_cover, score_image
from .agreement import agree, score_agreed
from .groups import Disputes, Groups, group_faces


class Labelling(NamedTuple):
    samples: Sequence[Sample]
    """In the dataset's order."""
    groups: Groups
    match: Match

    def score(self, labels: Sample, detections: np.ndarray) -> ImageScore:
        """`labels` is one of its samples, as a distortion leaves it."""
        size = labels.width, labels.height
        if self.groups.disputes:
            score = score_agreed(labels, detections)
        else:
            score = score_image(labels.faces, labels.ignored, detections, *size, labels.in_view)
        if self.match == "iou":
            return score
        cover = score_cover(labels.faces, labels.ignored, score.detections, *size)
        return replace(score, cover=cover._replace(found=cover.found & labels.in_view))


def given_labels(samples: Sequence[Sample], match: Match = "iou") -> Labelling:
    return Labelling(samples, group_faces(samples), match)


def agreed_labels(
    samples: Sequence[Sample],
    reference: Sequence[np.ndarray],
    candidate: Sequence[np.ndarray],
    match: Match = "iou",
) -> Labelling:
    """From the two models' detections on the clean images."""
    agreements = [agree(*image, match) for image in zip(samples, reference, candidate, strict=True)]
    labelled = [agreement.labels for agreement in agreements]
    overlaps = np.concatenate([agreement.overlaps for agreement in agreements])
    agreed = np.concatenate([agreement.scores for agreement in agreements])
    missed = np.concatenate([agreement.only_before for agreement in agreements])
    scores = np.concatenate([agreed, missed])
    sure = scores > np.median(scores) if len(scores) else np.zeros(0, bool)
    disputes = Disputes(
        only_before=np.array([len(agreement.only_before) for agreement in agreements]),
        only_now=np.array([agreement.only_now for agreement in agreements]),
        sure=int(sure.sum()),
        sure_missed=int(sure[len(agreed) :].sum()),
        overlap=float(overlaps.mean()) if len(overlaps) else 1,
    )
    return Labelling(labelled, group_faces(labelled).replace(disputes=disputes), match)


def check_groups(config: Config, groups: Groups) -> None:
    for rule in *config.gate.limits, *config.gate.require:
        if rule.group and rule.group not in groups.by_name:
            advice = nearest(rule.group, groups.by_name)
            raise FacegateError(f"{config.path}: no face is in the group {rule.group!r}; {advice}")
