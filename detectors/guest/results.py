"""What detectors return -> rows of four coordinates and a score, and their points.

Boxes in an ambiguous form are an error. Named points in one are left out, with the reason.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .errors import DetectorError
from .fields import BOX_KEYS, LIST_KEYS, Fields, fields_of
from .layouts import CORNER_OR_CENTRE, CORNERS_OR_SIDES, Ambiguity
from .points import Points, joined_points, points_in, read_points
from .tables import WRAPPER, from_table, numbers, with_scores

_LEAST_UNNAMED_POINTS = 4
"""Fewer values in a tuple's last item could be a second set of boxes, or scores by class."""


class Rows(NamedTuple):
    values: np.ndarray
    """(N, 5), or (N, 4) for boxes without scores."""
    are_corners: bool = False
    """Whether the result itself named its coordinates, so that the config's layout does not apply."""
    ambiguity: Ambiguity | None = None
    """Set if the config has to state the layout."""
    points: Points | None = None
    unread_points: str = ""
    """Why it has no points, although the result had some."""

    def have_scores(self) -> bool:
        return self.values.shape[1] == 5


def read_result(result: Any, score_column: int | None = None) -> Rows:
    """Nothing but None or something empty is taken for "no face"."""
    if isinstance(result, Iterator):
        result = list(result)
    if result is None:
        return Rows(np.empty((0, 5)))
    if fields := fields_of(result):
        return _from_fields(fields, score_column)
    if isinstance(result, (list, tuple)) and result:
        if len(result) == 1 and _is_a_batch_item(result[0]):
            return read_result(result[0], score_column)
        if all(fields_of(face) for face in result):
            return _from_faces(result, score_column)
        if len(result) in (2, 3) and _could_be_boxes(result[0]):
            return _from_tuple(result, score_column)
    return Rows(from_table(numbers(result), score_column))


def _is_a_batch_item(item: Any) -> bool:
    """Of the one item of a list. It is otherwise the one face."""
    return item is None or (isinstance(item, (list, tuple)) and not _is_one_row(item))


def _is_one_row(item: Any) -> bool:
    if isinstance(item, (list, tuple)):
        return bool(item) and (np.isscalar(item[0]) or getattr(item[0], "ndim", None) == 0)
    return getattr(item, "ndim", None) == 1


def _could_be_boxes(item: Any) -> bool:
    """Of the first of two or three items. It is otherwise the first of as many rows."""
    if item is None:
        return True
    if not isinstance(item, (list, tuple)) and not hasattr(item, "shape"):
        return False
    values = numbers(item)
    return values.ndim > 1 or values.shape == (0,)


def _from_tuple(items: Sequence[Any], score_column: int | None) -> Rows:
    """Boxes and scores; boxes, scores and points; or rows and points."""
    boxes, second, *rest = items
    if rest:
        values, last = with_scores(boxes, second), rest[0]
    elif _could_be_points(second, boxes):
        values, last = from_table(numbers(boxes), score_column), second
    else:
        return Rows(with_scores(boxes, second))
    if last is None or not len(values):
        return Rows(values)
    try:
        points = read_points(last, len(values))
    except DetectorError as error:
        raise DetectorError(f"{error}. {WRAPPER}") from error
    if 0 < points.shape[1] < _LEAST_UNNAMED_POINTS:
        raise DetectorError(f"returned a last item that may or may not hold points. {WRAPPER}")
    return Rows(values, points=Points(points))


def _could_be_points(item: Any, boxes: Any) -> bool:
    """Of the second of two items. It is otherwise the scores, of which there are fewer than coordinates."""
    return item is not None and boxes is not None and numbers(item).size > numbers(boxes).size > 0


def _from_faces(faces: Sequence[Any], score_column: int | None) -> Rows:
    read = [read_result(face, score_column) for face in faces]
    found = [rows for rows in read if len(rows.values)]
    if not found:
        return Rows(np.empty((0, 5)))
    if len({rows.have_scores() for rows in found}) > 1:
        raise DetectorError(f"returned a score for some faces, and none for others. {WRAPPER}")
    if len({(rows.are_corners, rows.ambiguity) for rows in found}) > 1:
        raise DetectorError(f"returned faces whose boxes are in different forms. {WRAPPER}")
    values = np.vstack([rows.values for rows in found])
    unread = next((rows.unread_points for rows in found if rows.unread_points), "")
    joined = found[0]._replace(values=values, points=None, unread_points=unread)
    try:
        return joined._replace(points=joined_points([(rows.points, len(rows.values)) for rows in found]))
    except DetectorError as error:
        return joined._replace(unread_points=str(error))


def _from_fields(fields: Fields, score_column: int | None) -> Rows:
    """Of all the faces, or of one."""
    scores = fields.scores()
    if scores is not None:
        score_column = None
    if key := fields.one_of(BOX_KEYS):
        rows, read = _from_box(fields, key, score_column), [key]
    elif coordinates := fields.coordinates():
        read = coordinates.keys
        values = numbers([fields[key] for key in read]).reshape(4, -1).T
        if coordinates.layout is None:
            rows = Rows(values, ambiguity=CORNER_OR_CENTRE)
        elif coordinates.layout == "xywh":
            rows = _sides_as_corners(values)
        else:
            rows = Rows(values, are_corners=True)
    elif key := fields.one_of(LIST_KEYS):
        if error := fields.get("error"):  # a server's failure is not an image without faces
            raise DetectorError(f"returned an error: {error!r:.200}")
        rows, read = read_result(fields[key], score_column), [key]
    elif (faces := fields.numbered_faces()) is not None:
        return _from_faces(faces, score_column)
    else:
        raise DetectorError(
            f"returned the wrong shape or type: something with the keys {fields}, "
            f"and neither 'boxes' nor 'box'. {WRAPPER}"
        )
    rows = _with_points(rows, fields)
    if scores is not None:
        return rows._replace(values=with_scores(rows.values, scores))
    if len(rows.values) and not rows.have_scores():
        fields.refuse_unread_scores(len(rows.values), besides=read)
    return rows


def _with_points(rows: Rows, fields: Fields) -> Rows:
    try:
        points = points_in(fields, len(rows.values)) if len(rows.values) else None
    except DetectorError as error:
        return rows._replace(points=None, unread_points=str(error))
    return rows if points is None else rows._replace(points=points)


def _from_box(fields: Fields, key: str, score_column: int | None) -> Rows:
    """What is under a key for boxes. The key and its neighbours may tell which package wrote it."""
    box = fields[key]
    if _is_one_row(box):
        box = [box]
    rows = read_result(box, score_column)
    if key == "xyxy":
        return rows._replace(are_corners=True, ambiguity=None)
    if key in ("facial_area", "region") and rows.ambiguity == CORNER_OR_CENTRE:  # deepface's is the corner
        return _sides_as_corners(rows.values)
    is_mtcnn = key == "box" and "confidence" in fields and "keypoints" in fields
    is_coco = key == "bbox" and "category_id" in fields
    if (is_mtcnn or is_coco) and not rows.are_corners and not rows.ambiguity:
        return rows._replace(ambiguity=CORNERS_OR_SIDES)
    return rows


def _sides_as_corners(values: np.ndarray) -> Rows:
    values = values.copy()
    values[:, 2:4] += values[:, :2]
    return Rows(values, are_corners=True)
