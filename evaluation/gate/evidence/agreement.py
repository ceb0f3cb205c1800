"""Without labels, the faces are those that both models find on the clean image.

One model's boxes must not stand for the truth: it always agrees with itself, so an equal model would fail.
"""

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
    labels: Sample
    """Its faces are the means of the two models' boxes, and its ignore regions are the disputed boxes."""
    overlaps: np.ndarray
    """Per face, the IoU of the two models' boxes, or under cover the old one's covered share, squared."""
    scores: np.ndarray
    """Per face, the reference's score."""
    only_before: np.ndarray
    """The scores of the boxes that only the reference has."""
    only_now: int


def agree(sample: Sample, reference: np.ndarray, candidate: np.ndarray, match: Match) -> Agreement:
    before, now = _with_area(reference), _with_area(candidate)
    in_before, in_now = pair_boxes(before, now, _SAME_FACE_IOU if match == "iou" else _SAME_PADDED_FACE_IOU)
    old, new = before[in_before, :4], now[in_now, :4]
    faces, overlaps = (old + new) / 2, iou(old, new).diagonal()
    if match == "cover":  # both have to cover the face, and a larger box is no disagreement
        faces = np.hstack([np.maximum(old[:, :2], new[:, :2]), np.minimum(old[:, 2:], new[:, 2:])])
        overlaps = (areas(faces) / areas(old)) ** 2
    only_before = _disputed(np.delete(before, in_before, axis=0), faces)
    only_now = _disputed(np.delete(now, in_now, axis=0), faces)
    return Agreement(
        labels=replace(sample, faces=faces, ignored=np.vstack([only_before, only_now])[:, :4], attributes={}),
        overlaps=overlaps,
        scores=before[in_before, 4],
        only_before=only_before[:, 4],
        only_now=len(only_now),
    )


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
