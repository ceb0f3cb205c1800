"""Lists, arrays and tensors of numbers -> rows of four coordinates and a score."""

from __future__ import annotations

import reprlib
from typing import Any

import numpy as np

from .errors import DetectorError

WRAPPER = (
    "Return N rows of 4 coordinates and an optional score, or wrap it, as in "
    "`def detect(image): boxes, scores, *_ = model(image); return boxes, scores`"
)


def numbers(value: Any) -> np.ndarray:
    """A new array of floats."""
    try:
        return np.array(_off_the_device(value), dtype=float)
    except (TypeError, ValueError, LookupError) as error:
        what = f"a {type(value).__name__}, {reprlib.repr(value):.80}"
        raise DetectorError(f"returned the wrong shape or type: {what}. {WRAPPER}") from error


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


def with_scores(boxes: Any, scores: Any) -> np.ndarray:
    """(N, 5), or as `from_table` gives if the scores are None."""
    table = np.empty((0, 4)) if boxes is None else _without_batch(numbers(boxes))
    values = None if scores is None else numbers(scores)
    if not table.size and (values is None or np.isnan(values).all()):  # None has become NaN
        return np.empty((0, 5))
    if values is None:
        return from_table(table, None)
    if table.ndim != 2 or table.shape[1] != 4 or values.size != len(table) or values.squeeze().ndim > 1:
        raise DetectorError(
            f"returned the wrong shape: {table.shape} and {values.shape}, "
            f"which are not N boxes and their N scores. {WRAPPER}"
        )
    return np.column_stack([table, values.ravel()])


def from_table(table: np.ndarray, score_column: int | None) -> np.ndarray:
    """(N, 5), or (N, 4) if it holds no scores."""
    table = _without_batch(table)
    if table.ndim and not len(table):
        return np.empty((0, 5))
    if table.ndim != 2 or table.shape[1] < 4:
        raise DetectorError(f"returned the wrong shape, {table.shape}. {WRAPPER}")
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
    return table


def _without_batch(table: np.ndarray) -> np.ndarray:
    if table.shape == (1, 0) or (table.ndim == 3 and len(table) == 1):
        return table[0]
    return table
