"""Puts the faces' points on the pixels that the detector will see, or says why they do not belong there."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..config.dataset import DatasetConfig
from ..errors import FacegateError
from .images import Frame
from .labels import Entry, Label
from .oddities import Oddities

_FACES_ASTRAY = "Faces whose points are far from their box"
_MIRRORED_FIVE = [1, 0, 2, 4, 3]


def count_points(entries: Iterable[Entry]) -> int:
    """How many a face has, if it has any."""
    first = None
    for label in (label for entry in entries for label in entry.labels if label.points and not label.ignore):
        first = first or label
        if len(label.points) != len(first.points):
            raise FacegateError(
                f"{label.where}: this face has {len(label.points)} points, and another has "
                f"{len(first.points)} ({first.where}); give every face the same points, or none"
            )
    return len(first.points) if first else 0


def as_array(faces: Sequence[Label], count: int) -> np.ndarray:
    """(F, K, 2), as the labels state them."""
    points = np.full((len(faces), count, 2), np.nan)
    for row, face in zip(points, faces, strict=True):
        if count and face.points:
            row[:] = [point or (np.nan, np.nan) for point in face.points]
    return points


def turned(name: str, points: np.ndarray, frame: Frame, oddities: Oddities) -> np.ndarray:
    """From the stored pixels to the upright ones. A mirror makes the left eye the right one."""
    points = frame.turn_boxes(np.tile(points.reshape(-1, 2), 2))[:, :2].reshape(points.shape)
    if not frame.is_mirror_image:
        return points
    if points.shape[1] == len(_MIRRORED_FIVE):
        return points[:, _MIRRORED_FIVE]
    oddities.add("Faces that EXIF mirrors, whose points are left out", name, faces_with_points(points))
    return np.full_like(points, np.nan)


def checked(
    name: str, points: np.ndarray, boxes: np.ndarray, size: tuple[int, int], oddities: Oddities
) -> np.ndarray:
    """Without those outside the image. The points and their faces' boxes are in the upright pixels."""
    centres, sides = (boxes[:, None, :2] + boxes[:, None, 2:]) / 2, boxes[:, None, 2:] - boxes[:, None, :2]
    far = (np.abs(points - centres) > sides).any(axis=2).sum(axis=1)
    oddities.add(_FACES_ASTRAY, name, int((2 * far > np.isfinite(points[..., 0]).sum(axis=1)).sum()))
    outside = ((points < 0) | (points > size)).any(axis=2)
    oddities.add("Points outside their image, left out", name, int(outside.sum()))
    return np.where(outside[..., None], np.nan, points)


def faces_with_points(points: np.ndarray) -> int:
    return int(np.isfinite(points).any(axis=(1, 2)).sum())


def refuse_stray_points(faces: int, config: DatasetConfig, oddities: Oddities) -> None:
    """Once all are placed, with the number of faces that have points left."""
    if (count := oddities.count(_FACES_ASTRAY)) > faces / 2:
        raise FacegateError(
            f"{config.labels}: the points of {count} faces are far from their boxes; "
            "points need the unit and the origin of the boxes, with x before y"
        )
