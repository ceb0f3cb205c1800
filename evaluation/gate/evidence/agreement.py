"""Without labels, the faces are those that all the models find on the clean image.

One model's boxes must not stand for the truth: it always agrees with itself, so an equal model would fail.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ....detectors.boxes import areas, intersections, iou
from ...config.metrics import Match
from ...datasets import Sample
from ...inference.detections import MOST_PAIRED, pair_boxes
from ...metrics import ImageScore, score_image
from ...metrics.matching import FALSE, IGNORED

_SAME_FACE_IOU = 0.4
"""Two families of models draw one face differently. At this overlap each box still matches their mean."""
_SAME_PADDED_FACE_IOU = 0.25
"""That of a box with itself at twice its size."""
_SAME_DISPUTE_IOU = 0.2
"""Distortions move a disputed box, and that must not count against the model that finds more."""
_COVERED = 0.8
"""Of two faces in a crowd, neither has this much of its box inside the other's."""


class Agreement(NamedTuple):
    """Of two models on one image."""

    overlaps: np.ndarray
    """Per face, the IoU of the two models' boxes, or under cover the old one's covered share, squared."""
    scores: np.ndarray
    """Per face, the reference's score."""
    only_before: np.ndarray
    """The disputed boxes that only the reference has, with their scores."""
    only_now: np.ndarray


def agree(reference: np.ndarray, candidate: np.ndarray, match: Match) -> Agreement:
    faces, (old, new), rest = _shared([reference, candidate], match)
    overlaps = (areas(faces) / areas(old)) ** 2 if match == "cover" else iou(old, new).diagonal()
    return Agreement(overlaps, old[:, 4], *(_disputed(rows, faces) for rows in rest))


def agreed_sample(
    sample: Sample, voters: Sequence[np.ndarray], others: Sequence[np.ndarray], match: Match
) -> Sample:
    """Its faces are those that all `voters` find, and its ignore regions every model's further boxes."""
    faces, _, rest = _shared(voters, match)
    ignored = np.empty((0, 4))
    for rows in *rest, *map(_with_area, others):
        boxes = _disputed(rows, faces)[:, :4]
        known, _ = pair_boxes(boxes, ignored, _SAME_FACE_IOU)
        ignored = np.vstack([ignored, np.delete(boxes, known, axis=0)])
    return replace(sample, faces=faces, ignored=ignored, attributes={})


def _shared(models: Sequence[np.ndarray], match: Match) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """The faces that all find, each model's rows for them, and each model's other rows."""
    models = [_with_area(rows) for rows in models]
    partners = np.full((len(models), len(models[0])), -1)
    partners[0] = np.arange(len(models[0]))
    for own, rows in zip(partners[1:], models[1:], strict=True):
        first, other = pair_boxes(
            models[0], rows, _SAME_FACE_IOU if match == "iou" else _SAME_PADDED_FACE_IOU
        )
        own[first] = other
    partners = partners[:, (partners >= 0).all(axis=0)]
    shared = np.array([rows[own] for rows, own in zip(models, partners, strict=True)])
    faces = shared[..., :4].mean(axis=0)
    if match == "cover":  # all have to cover the face, and a larger box is no disagreement
        corners = shared[..., :2].max(axis=0)
        faces = np.hstack([corners, np.maximum(shared[..., 2:4].min(axis=0), corners)])
    return faces, shared, [np.delete(rows, own, axis=0) for rows, own in zip(models, partners, strict=True)]


def score_agreed(labels: Sample, detections: np.ndarray) -> ImageScore:
    """Unlike a real ignore region, a disputed box excuses one detection, and only one that is like it."""

    def score(rows: np.ndarray) -> ImageScore:
        cut = labels.faces[~labels.in_view]
        return score_image(labels.faces, cut, rows, labels.width, labels.height, labels.in_view)

    scored = score(detections)
    false = np.flatnonzero(scored.matches == FALSE)
    excused, _ = pair_boxes(scored.detections[false], labels.ignored, _SAME_DISPUTE_IOU)
    if not len(excused):
        return scored
    matches = scored.matches.copy()
    matches[false[excused]] = IGNORED
    return replace(scored, matches=matches, area=score(scored.detections[matches != IGNORED]).area)


def _with_area(detections: np.ndarray) -> np.ndarray:
    """Unlike labels they are not clipped, since the detections to match them are not."""
    return detections[(detections[:, 2:4] > detections[:, :2]).all(axis=1), :5].astype(float)


def _disputed(rows: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Those that could be further faces. A box that repeats or swallows an agreed face is a false one."""
    compared = rows[:MOST_PAIRED]
    repeats = iou(compared, faces) >= _SAME_FACE_IOU
    swallows = intersections(compared, faces) >= _COVERED * areas(faces)
    return np.delete(rows, np.flatnonzero((repeats | swallows).any(axis=1)), axis=0)
