"""The errors of two models' landmarks, on the faces that both find."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....detectors.boxes import areas, centres_and_sizes, concatenate_rows, points_of
from ...config.metrics import LANDMARK_ERROR, LANDMARK_FAILURES
from ...metrics import ImageScore, landmark_errors
from ..records import Array, Record

FAILED_ALIGNMENT = 0.10
"""The error at which the literature on face alignment counts a face as a failure."""
_STRAY = 1.5
"""In sizes of its own box. A point so far from the box's middle, as a zeroed one is, counts as omitted."""


class FaceMeans(Record):
    """Of a metric that is a mean over some faces. Per image of the dataset, its sums and their number."""

    before: Array
    now: Array
    faces: Array


class PointGap(Record):
    """Between two models' points on clean images, where no labels say which are right."""

    counts: tuple[int, int]
    """Of a face's points, before and now."""
    distance: float = 0
    """As `landmark_error`."""
    shift: float = 0
    """The largest offset that one of the points has on the median face, in the same unit."""


class PointErrors(NamedTuple):
    errors: np.ndarray
    """Per face, or NaN for one that was not found or has nothing to be measured against."""
    images: np.ndarray
    """Per face, its image's place in the dataset."""


def point_count(images: Sequence[np.ndarray]) -> int:
    """Of the widest of these images' detections."""
    return max((points_of(rows).shape[1] for rows in images if len(rows)), default=0)


def face_points(scores: Sequence[ImageScore], count: int) -> np.ndarray:
    """(faces, count, 2): the points of the detection that finds each face, or NaN."""
    rows = concatenate_rows([score.detections[score.finders[score.found]] for score in scores])
    found = np.concatenate([score.found for score in scores])
    points = np.full((len(found), count, 2), np.nan)
    own = points_of(rows).astype(float)
    if own.shape[1] == count:
        centres, sizes = centres_and_sizes(rows)
        own[np.abs(own - centres[:, None]).max(axis=2) > _STRAY * sizes.max(axis=1, keepdims=True)] = np.nan
        points[found] = own
    return points


def _by_metric(errors: np.ndarray) -> dict[str, np.ndarray]:
    return {LANDMARK_ERROR: errors, LANDMARK_FAILURES: errors > FAILED_ALIGNMENT}


def point_metrics(own: PointErrors) -> dict[str, float]:
    """Of one model. Empty if no face could be measured."""
    errors = own.errors[~np.isnan(own.errors)]
    return {name: float(values.mean()) for name, values in _by_metric(errors).items()} if len(errors) else {}


def point_ratios(own: PointErrors, images: int) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Per image, each metric's sum and the faces that it is over."""
    return {name: (means.now, means.faces) for name, means in face_means(own, own, images).items()}


def face_means(before: PointErrors, now: PointErrors, images: int) -> dict[str, FaceMeans]:
    both = ~np.isnan(before.errors) & ~np.isnan(now.errors)

    def per_image(values: np.ndarray | None) -> np.ndarray:
        return np.bincount(now.images[both], values, images).astype(float)

    old, new = _by_metric(before.errors[both]), _by_metric(now.errors[both])
    return {
        name: FaceMeans(before=per_image(old[name]), now=per_image(new[name]), faces=per_image(None))
        for name in old
    }


def point_gap(before: np.ndarray, now: np.ndarray, faces: np.ndarray) -> PointGap:
    """From the two models' `face_points` on the faces that both find."""
    gap = PointGap(counts=(before.shape[1], now.shape[1]))
    distances = landmark_errors(now, before, faces)
    if np.isnan(distances).all():
        return gap
    offsets = (now - before) / np.sqrt(areas(faces))[:, None, None]
    medians = np.ma.median(np.ma.masked_invalid(offsets), axis=0).filled(0)
    return gap.replace(distance=np.nanmean(distances), shift=np.linalg.norm(medians, axis=1).max())
