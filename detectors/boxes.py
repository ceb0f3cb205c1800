"""Box arithmetic that the adapters share.

Rows start with x1, y1, x2, y2, then the score if there is one, then x and y of each of the face's points.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np

_BLOCK = 128


def no_boxes() -> np.ndarray:
    return np.empty((0, 5))


def points_of(rows: np.ndarray) -> np.ndarray:
    """(N, K, 2), NaN where a point was not given. K is 0 for a detector without points.

    Five points are the eye on the image's left, the other eye, the nose, the mouth's corner on the image's
    left, and its other corner.
    """
    return rows[:, 5:].reshape(len(rows), (rows.shape[1] - 5) // 2, 2)


def as_rows(boxes: np.ndarray, scores: np.ndarray, points: np.ndarray) -> np.ndarray:
    """From (N, 4) corners, (N,) scores and (N, K, 2) points."""
    return np.column_stack([boxes, scores, points.reshape(len(points), 2 * points.shape[1])])


def concatenate_rows(images: Sequence[np.ndarray]) -> np.ndarray:
    """The rows of many images, filled up with NaN to the widest. An image with no face has five columns."""
    found = [rows for rows in images if len(rows)]
    if not found:
        return np.empty((0, 5), images[0].dtype if len(images) else float)
    width = max(rows.shape[1] for rows in found)
    return np.concatenate([_widened(rows, width) for rows in found])


def _widened(rows: np.ndarray, width: int) -> np.ndarray:
    missing = width - rows.shape[1]
    return np.pad(rows, ((0, 0), (0, missing)), constant_values=np.nan) if missing else rows


def intersections(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    width = np.minimum(a[:, None, 2], b[:, 2]) - np.maximum(a[:, None, 0], b[:, 0])
    height = np.minimum(a[:, None, 3], b[:, 3]) - np.maximum(a[:, None, 1], b[:, 1])
    return np.maximum(width, 0) * np.maximum(height, 0)


def areas(boxes: np.ndarray) -> np.ndarray:
    return np.maximum(boxes[:, 2] - boxes[:, 0], 0) * np.maximum(boxes[:, 3] - boxes[:, 1], 0)


def _overlaps(a: np.ndarray, b: np.ndarray, over: Literal["union", "smaller"]) -> np.ndarray:
    shared = intersections(a, b)
    first, second = areas(a)[:, None], areas(b)
    whole = first + second - shared if over == "union" else np.minimum(first, second)
    return np.divide(shared, whole, out=np.zeros_like(shared), where=whole > 0)


def iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(N, M) intersection over union of N and M rows. A box without area overlaps nothing."""
    return _overlaps(np.asarray(a, np.float64), np.asarray(b, np.float64), "union")


def ranked(rows: np.ndarray) -> np.ndarray:
    """Best score first and ties by position, so that the order in which rows were found leaves no trace."""
    return rows[np.lexsort((rows[:, 3], rows[:, 2], rows[:, 1], rows[:, 0], -rows[:, 4]))]


def nms(
    rows: np.ndarray,
    threshold: float,
    *,
    inclusive: bool = False,
    over: Literal["union", "smaller"] = "union",
) -> np.ndarray:
    """The rows that overlap no better kept row by more than `threshold`, best first, ties in given order.

    Columns after the score are carried along. With `inclusive`, a width is x2 − x1 + 1.
    `over` is what the intersection is divided by.
    """
    waiting = np.argsort(-rows[:, 4], kind="stable")
    boxes = rows[:, :4].astype(np.float64)
    boxes[:, 2:] += inclusive
    kept = [waiting[:0]]
    # A block at a time: a box at a time is slow in Python, and the whole matrix is quadratic in memory.
    while len(waiting):
        block, waiting = waiting[:_BLOCK], waiting[_BLOCK:]
        clashes = _overlaps(boxes[block], boxes[block], over) > threshold
        alive = np.ones(len(block), bool)
        for index in range(len(block)):
            if alive[index]:
                alive[index + 1 :] &= ~clashes[index, index + 1 :]
        kept.append(block[alive])
        if len(waiting):
            waiting = waiting[~(_overlaps(boxes[kept[-1]], boxes[waiting], over) > threshold).any(axis=0)]
    return rows[np.concatenate(kept)]


def around(centres: np.ndarray, sizes: np.ndarray, *, inclusive: bool = False) -> np.ndarray:
    """(N, 4) corners from (N, 2) centres and sizes."""
    half = (sizes - inclusive) / 2
    return np.hstack([centres - half, centres + half])


def decode(
    centres: np.ndarray, sizes: np.ndarray, deltas: np.ndarray, *, inclusive: bool = False
) -> np.ndarray:
    """(N, 4) corners from anchors: a centre moves by delta · size, and a size grows by exp(delta)."""
    deltas = deltas.astype(np.float64)
    return around(centres + deltas[:, :2] * sizes, np.exp(deltas[:, 2:]) * sizes, inclusive=inclusive)


def decode_points(centres: np.ndarray, sizes: np.ndarray, deltas: np.ndarray) -> np.ndarray:
    """(N, K, 2) from anchors and (N, 2K) deltas: each point lies delta · size from the centre."""
    deltas = deltas.astype(np.float64).reshape(len(deltas), deltas.shape[1] // 2, 2)
    return centres[:, None] + deltas * sizes[..., None, :]


def centres_and_sizes(boxes: np.ndarray, *, inclusive: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """The inverse of `around`."""
    return (boxes[:, :2] + boxes[:, 2:4]) / 2, boxes[:, 2:4] - boxes[:, :2] + inclusive
