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
from .agreement import agree, agreed_sample, score_agreed
from .groups import Disputes, Groups, group_faces

_LEAST_SHARED = 0.5
"""Of the reference's boxes. A model that finds fewer would leave the others too few faces to be judged on."""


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
    rivals: Sequence[Sequence[np.ndarray]] = (),
) -> Labelling:
    """From detections on the clean images.

    `rivals` are all the candidates of a comparison, this one too. They then all get the same faces.
    """
    agreements = [agree(*image, match) for image in zip(reference, candidate, strict=True)]
    voters, others = _voters(reference, rivals, match) if len(rivals) > 1 else ([candidate], [])
    labelled = [
        agreed_sample(
            sample,
            [model[place] for model in (reference, *voters)],
            [model[place] for model in others],
            match,
        )
        for place, sample in enumerate(samples)
    ]
    overlaps = np.concatenate([agreement.overlaps for agreement in agreements])
    agreed = np.concatenate([agreement.scores for agreement in agreements])
    missed = np.concatenate([agreement.only_before[:, 4] for agreement in agreements])
    scores = np.concatenate([agreed, missed])
    sure = scores > np.median(scores) if len(scores) else np.zeros(0, bool)
    disputes = Disputes(
        only_before=np.array([len(agreement.only_before) for agreement in agreements]),
        only_now=np.array([len(agreement.only_now) for agreement in agreements]),
        sure=int(sure.sum()),
        sure_missed=int(sure[len(agreed) :].sum()),
        overlap=float(overlaps.mean()) if len(overlaps) else 1,
    )
    return Labelling(labelled, group_faces(labelled).replace(disputes=disputes), match)


def _voters[Model: Sequence[np.ndarray]](
    reference: Model, rivals: Sequence[Model], match: Match
) -> tuple[list[Model], list[Model]]:
    """Those that have to find a face for it to count, and the others."""
    voters, others = [], []
    for rival in rivals:
        shared = sum(len(agree(*image, match).scores) for image in zip(reference, rival, strict=True))
        (voters if shared >= _LEAST_SHARED * sum(map(len, reference)) else others).append(rival)
    return (voters, others) if voters else (others, [])


def check_groups(config: Config, groups: Groups) -> None:
    for rule in *config.gate.limits, *config.gate.require:
        if rule.group and rule.group not in groups.by_name:
            advice = nearest(rule.group, groups.by_name)
            raise FacegateError(f"{config.path}: no face is in the group {rule.group!r}; {advice}")
    for rule in config.gate.require:
        if rule.attribute and rule.attribute not in groups.by_attribute:
            advice = nearest(rule.attribute, groups.by_attribute)
            raise FacegateError(f"{config.path}: no face has the attribute {rule.attribute!r}; {advice}")
