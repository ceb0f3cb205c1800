"""The forms in which detectors give a face's points -> (N, K, 2), with NaN for a point that is not given.

Points are never put in order by where they lie, as that would hide a model that swaps them.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .errors import DetectorError
from .fields import POINT_KEYS, Fields, fields_of
from .layouts import look_like_fractions
from .tables import numbers

_BY_THE_IMAGES_SIDES = ("lefteye", "righteye", "nose", "mouthleft", "mouthright")  # mtcnn
_BY_THE_PERSONS_SIDES = ("righteye", "lefteye", "nose", "mouthright", "mouthleft")  # retina-face and deepface
_DEEPFACE_BOX_KEYS = ("facial_area", "region")
_REMEDY = "Return them under 'landmarks', as an array of (faces, points, 2)"


class Points(NamedTuple):
    values: np.ndarray
    """(N, K, 2)."""
    are_fractions: bool = False
    """Whether they are fractions of the image's sides whatever the config says, as MediaPipe's are."""


def points_in(fields: Fields, faces: int) -> Points | None:
    """The points among the named parts of a result with so many faces."""
    keys = [key for key in POINT_KEYS if fields.get(key) is not None]
    if len(keys) > 1:
        raise DetectorError(
            f"returned both {keys[0]!r} and {keys[1]!r}, and only one can be meant. {_REMEDY}"
        )
    box_key = next((key for key in _DEEPFACE_BOX_KEYS if key in fields), None)
    if keys:
        value = fields[keys[0]]
    elif box_key and (box := fields_of(fields[box_key])):
        value = {name: box[name] for name in _BY_THE_PERSONS_SIDES if name in box}
    else:
        return None
    values = read_points(value, faces, _BY_THE_PERSONS_SIDES if box_key else _BY_THE_IMAGES_SIDES)
    is_mediapipe = "categories" in fields and "bounding_box" in fields
    return Points(values, is_mediapipe) if values.size else None


def read_points(value: Any, faces: int, order: Sequence[str] = _BY_THE_IMAGES_SIDES) -> np.ndarray:
    """(faces, K, 2). `order` is that of the points that have names."""
    if value is None:
        return np.empty((faces, 0, 2))
    if not isinstance(value, dict) and hasattr(value, "xy"):  # Ultralytics' and supervision's key points
        value = value.xy
    if fields := fields_of(value):
        known = [name for name in order if name in fields]
        value = [fields[name] for name in known + sorted(set(fields.names()) - set(known))]
        return _from_table(_as_table([_as_point(point) for point in value]), faces)
    if isinstance(value, (list, tuple)):
        if any(_has_x_and_y(item) for item in value):
            return _from_table(_as_table([_as_point(point) for point in value]), faces)
        if len(value) == faces and not any(np.isscalar(item) for item in value):
            each = [read_points(item, 1, order) for item in value]
            joined = joined_points([(Points(points), 1) for points in each])
            return np.empty((faces, 0, 2)) if joined is None else joined.values
        if any(item is None for item in value) and any(isinstance(item, (list, tuple)) for item in value):
            value = [_as_point(point) for point in value]
    return _from_table(_as_table(value), faces)


def joined_points(parts: Sequence[tuple[Points | None, int]]) -> Points | None:
    """Each part comes with its number of faces. One without points gets NaN."""
    given = [points for points, _ in parts if points is not None and points.values.size]
    if not given:
        return None
    if len({(points.values.shape[1], points.are_fractions) for points in given}) > 1:
        raise DetectorError(f"returned faces whose points differ in number or form. {_REMEDY}")
    arrays = [
        points.values
        if points is not None and points.values.size
        else np.full((faces, *given[0].values.shape[1:]), np.nan)
        for points, faces in parts
    ]
    return given[0]._replace(values=np.concatenate(arrays))


def in_pixels(points: Points, normalized: bool, image: np.ndarray) -> np.ndarray:
    """A point that is infinite, or has only one coordinate, is not given."""
    values = points.values.copy()
    values[~np.isfinite(values).all(axis=2)] = np.nan
    given = values[~np.isnan(values)]
    if normalized or points.are_fractions:
        if given.size and np.median(given) >= 2:
            raise DetectorError(
                "returned points in pixels, where fractions of the image's sides were expected"
            )
        return values * image.shape[1::-1]
    if look_like_fractions(given, image):
        raise DetectorError("returned points in fractions beside boxes in pixels. Return both in one unit")
    return values


def _has_x_and_y(item: Any) -> bool:
    fields = fields_of(item)
    return fields is not None and "x" in fields and "y" in fields


def _as_point(item: Any) -> Any:
    if item is None:
        return [np.nan, np.nan]
    if (fields := fields_of(item)) and _has_x_and_y(item):
        return [fields["x"], fields["y"]]
    point = _as_table(item)
    if point.shape not in ((2,), (3,)):
        raise DetectorError(f"returned a point of the shape {point.shape}. {_REMEDY}")
    return point[:2]


def _as_table(value: Any) -> np.ndarray:
    try:
        return numbers(value)
    except DetectorError as error:
        raise DetectorError(
            f"returned points in an unknown form, a {type(value).__name__}. {_REMEDY}"
        ) from error


def _from_table(table: np.ndarray, faces: int) -> np.ndarray:
    """A third value of a point, its confidence or depth, is dropped: it cannot excuse a bad point."""
    shape = table.shape
    if not table.size:
        return np.empty((faces, 0, 2))
    if table.ndim == 4 and len(table) == 1:  # a batch of one
        table = table[0]
    elif faces == 1 and (table.ndim == 1 or (table.ndim == 2 and len(table) > 1)):
        table = table[None]
    if table.ndim == 2 and (width := _values_per_point(table)):
        table = table.reshape(len(table), -1, width)
    if table.ndim != 3 or len(table) != faces or table.shape[2] not in (2, 3):
        raise DetectorError(
            f"returned points of the shape {shape} beside boxes of {(faces, 4)}, which is unclear. {_REMEDY}"
        )
    return table[..., :2]


def _values_per_point(flat: np.ndarray) -> int | None:
    """Of one row for each face. Where both 2 and 3 fit, a confidence or COCO's visibility is at most 2."""
    fitting = [width for width in (2, 3) if flat.shape[1] % width == 0]
    if len(fitting) < 2:
        return fitting[0] if fitting else None
    sizes = np.abs(np.nan_to_num(flat))
    if sizes[:, 2::3].max() > 2 or not sizes.any():
        return 2
    return 3 if sizes.max() > 2 else None
