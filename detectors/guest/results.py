"""What detectors return -> rows of four coordinates and a score. An ambiguous form is an error."""

from __future__ import annotations

import reprlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .errors import DetectorError

_BOX_KEYS = ("boxes", "bboxes", "box", "bbox", "xyxy", "facial_area")
_SCORE_KEYS = (
    "scores",
    "score",
    "confidences",
    "confidence",
    "conf",
    "probs",
    "prob",
    "probability",
    "det_score",
)
_CORNER_KEYS = (
    ("x1", "y1", "x2", "y2"),
    ("xmin", "ymin", "xmax", "ymax"),
    ("left", "top", "right", "bottom"),
)
_SIDE_KEYS = (("x", "y", "w", "h"), ("x", "y", "width", "height"), ("left", "top", "width", "height"))
_WRAPPER = (
    "Return N rows of 4 coordinates and an optional score, or wrap it, as in "
    "`def detect(image): boxes, scores, *_ = model(image); return boxes, scores`"
)


class Rows(NamedTuple):
    values: np.ndarray
    """(N, 5)."""
    are_corners: bool = False
    """Whether the result itself named its coordinates, so that the config's layout does not apply."""


def read_result(result: Any, score_column: int | None = None) -> Rows:
    """Nothing but None or something empty is taken for "no face"."""
    if isinstance(result, Iterator):
        result = list(result)
    if result is None:
        return Rows(np.empty((0, 5)))
    if hasattr(getattr(result, "boxes", None), "xyxy"):  # Ultralytics
        return Rows(_with_scores(result.boxes.xyxy, result.boxes.conf), are_corners=True)
    if hasattr(result, "xyxy") and hasattr(result, "confidence"):  # supervision
        return Rows(_with_scores(result.xyxy, result.confidence), are_corners=True)
    if isinstance(result, Mapping):
        return _from_mapping(result, score_column)
    if isinstance(result, (list, tuple)) and result:
        if len(result) == 1 and _is_a_whole_result(result[0]):
            return read_result(result[0], score_column)
        if all(isinstance(face, Mapping) for face in result):
            faces = [_from_mapping(face, score_column) for face in result]
            return Rows(np.vstack([face.values for face in faces]), faces[0].are_corners)
        if len(result) == 2 and _could_be_boxes(result[0]):
            return Rows(_with_scores(*result))
    return Rows(_from_table(_numbers(result), score_column))


def _is_a_whole_result(item: Any) -> bool:
    """Of the one item of a list, which is then a batch of one."""
    if item is None or hasattr(item, "boxes") or hasattr(item, "xyxy"):
        return True
    return isinstance(item, (list, tuple)) and not all(
        np.isscalar(value) or _is_0d(value) for value in item[:1]
    )


def _could_be_boxes(item: Any) -> bool:
    """Of the first of two items. It is otherwise the first of two rows."""
    if item is None:
        return True
    if not isinstance(item, (list, tuple)) and not hasattr(item, "shape"):
        return False
    numbers = _numbers(item)
    return numbers.ndim > 1 or numbers.shape == (0,)


def _is_0d(value: Any) -> bool:
    return getattr(value, "ndim", None) == 0


def _from_mapping(result: Mapping[Any, Any], score_column: int | None) -> Rows:
    """Of all the faces, as arrays, or of one face."""
    score_key = _one_key(result, _SCORE_KEYS)
    box_key = _one_key(result, _BOX_KEYS)
    boxes = result if box_key is None else result[box_key]
    named = isinstance(boxes, Mapping)
    if named:
        boxes = _named_corners(boxes)
    elif boxes is not None:
        boxes = np.atleast_2d(_numbers(boxes))
    if score_key is not None:
        values = _with_scores(boxes, result[score_key])
    else:
        values = read_result(boxes, score_column).values
    return Rows(values, are_corners=named or box_key == "xyxy")


def _one_key(result: Mapping[Any, Any], names: Sequence[str]) -> str | None:
    present = [name for name in names if name in result]
    if len(present) > 1:
        raise DetectorError(
            f"returned both {present[0]!r} and {present[1]!r}, and only one can be meant. {_WRAPPER}"
        )
    return present[0] if present else None


def _named_corners(box: Mapping[Any, Any]) -> np.ndarray:
    for keys in *_CORNER_KEYS, *_SIDE_KEYS:
        if all(key in box for key in keys):
            boxes = _numbers([box[key] for key in keys]).reshape(4, -1).T.copy()
            if keys in _SIDE_KEYS:
                boxes[:, 2:] += boxes[:, :2]
            return boxes
    raise DetectorError(
        f"returned the wrong shape or type: a dict with the keys {list(box)!r:.120}, "
        f"and neither {_BOX_KEYS[0]!r} nor {_BOX_KEYS[2]!r}. {_WRAPPER}"
    )


def _with_scores(boxes: Any, scores: Any) -> np.ndarray:
    table = np.empty((0, 4)) if boxes is None else _without_batch(_numbers(boxes))
    values = None if scores is None else _numbers(scores)
    if not table.size and (values is None or np.isnan(values).all()):  # None has become NaN
        return np.empty((0, 5))
    if values is None:
        return _from_table(table, None)
    if table.ndim != 2 or table.shape[1] != 4 or values.size != len(table) or values.squeeze().ndim > 1:
        raise DetectorError(
            f"returned the wrong shape: {table.shape} and {values.shape}, "
            f"which are not N boxes and their N scores. {_WRAPPER}"
        )
    return np.column_stack([table, values.ravel()])


def _from_table(table: np.ndarray, score_column: int | None) -> np.ndarray:
    table = _without_batch(table)
    if table.ndim and not len(table):
        return np.empty((0, 5))
    if table.ndim != 2 or table.shape[1] < 4:
        raise DetectorError(f"returned the wrong shape, {table.shape}. {_WRAPPER}")
    columns = table.shape[1]
    if score_column is not None:
        if not 4 <= score_column % columns < columns or score_column >= columns:
            raise DetectorError(
                f"returned rows of {columns} columns, so score_column cannot be {score_column}"
            )
        return table[:, [0, 1, 2, 3, score_column]]
    if columns > 5:
        raise DetectorError(
            f"returned the wrong shape, {table.shape}: it is unclear which column is the score. "
            f"Name it, counting from 0, as in `score_column = 4` or `score_column = {columns - 1}`"
        )
    return table if columns == 5 else np.column_stack([table, np.ones(len(table))])


def _without_batch(table: np.ndarray) -> np.ndarray:
    if table.shape == (1, 0) or (table.ndim == 3 and len(table) == 1):
        return table[0]
    return table


def _numbers(value: Any) -> np.ndarray:
    """A new array of floats."""
    try:
        return np.array(_off_the_device(value), dtype=float)
    except (TypeError, ValueError) as error:
        what = f"a {type(value).__name__}, {reprlib.repr(value):.80}"
        raise DetectorError(f"returned the wrong shape or type: {what}. {_WRAPPER}") from error


def _off_the_device(value: Any) -> Any:
    """`tolist` is what tensors have in common: on any device, of any type, with or without gradients."""
    if isinstance(value, (list, tuple)):
        return [_off_the_device(item) for item in value]
    if (
        hasattr(value, "tolist")
        and hasattr(value, "shape")
        and not isinstance(value, (np.ndarray, np.generic))
    ):
        return np.reshape(value.tolist(), tuple(value.shape))
    return value
