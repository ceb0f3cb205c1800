"""The orders in which detectors give a box's four numbers."""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np

from .errors import DetectorError

Layout = Literal["xyxy", "xywh", "cxcywh", "yxyx", "trbl"]

_LEAST_SIDE_FOR_PIXELS = 32
"""On a smaller image, a real box could lie within the first two pixels."""


class Ambiguity(NamedTuple):
    """Keys that packages use for different layouts."""

    layouts: tuple[Layout, ...]
    """Those that `boxes` may state for them."""
    message: str


CORNER_OR_CENTRE = Ambiguity(
    ("xywh", "cxcywh"),
    "returned x and y with a width and a height, which can mean two things. If x and y are the top left "
    'corner, set boxes = "xywh"; if they are the centre, as Roboflow\'s, set boxes = "cxcywh"',
)
CORNERS_OR_SIDES = Ambiguity(
    ("xyxy", "xywh", "cxcywh", "yxyx", "trbl"),
    "returned the keys of mtcnn or COCO, whose boxes can mean two things. If they are x, y, width, height, "
    'as is usual there, set boxes = "xywh"; if they are corners, set boxes = "xyxy"',
)


def corners(rows: np.ndarray, layout: Layout, normalized: bool, image: np.ndarray) -> np.ndarray:
    """Rows in any layout as x1, y1, x2, y2, score in pixels. Further columns stay as they are."""
    rows = rows.copy()
    if layout == "yxyx":
        rows[:, :4] = rows[:, [1, 0, 3, 2]]
    elif layout == "trbl":
        rows[:, :4] = rows[:, [3, 0, 1, 2]]
    if layout == "xywh":
        rows[:, 2:4] += rows[:, :2]
    elif layout == "cxcywh":
        centres, halves = rows[:, :2], rows[:, 2:4] / 2
        rows[:, :4] = np.hstack([centres - halves, centres + halves])
    if normalized:
        rows[:, :4] *= image.shape[1::-1] * 2
    return rows


def without_placeholder(rows: np.ndarray, image: np.ndarray) -> np.ndarray:
    """deepface says "no face" by a box of the whole image, less up to a pixel, with a score of 0."""
    height, width = image.shape[:2]
    is_whole = (rows[:, :2] == 0).all(axis=1) & (rows[:, 2:4] >= [width - 1, height - 1]).all(axis=1)
    return rows[~(is_whole & (rows[:, 4] == 0))]


def look_like_fractions(values: np.ndarray, image: np.ndarray) -> bool:
    """Fractions reach a little beyond 0..1 where a face is cut off."""
    is_large = min(image.shape[:2]) >= _LEAST_SIDE_FOR_PIXELS
    return bool(is_large and (np.abs(values) < 2).all() and (values % 1).any())


def refuse_fractions(rows: np.ndarray, image: np.ndarray) -> None:
    """Of corners that should be pixels."""
    values = rows[:, :4]
    if look_like_fractions(values, image):
        raise DetectorError(
            f"returned only boxes within two pixels of the image's corner, as {values[0].round(2).tolist()}; "
            "if its coordinates are fractions of the image's sides, set normalized = true"
        )


def refuse_inverted(rows: np.ndarray, layout: Layout) -> None:
    inverted = rows[(rows[:, 2:4] < rows[:, :2]).any(axis=1), :4]
    if not len(inverted):
        return
    message = f"returned a box of negative size, {inverted[0].round(2).tolist()}"
    if layout == "xyxy":
        if (rows[:, 2] > rows[:, 0]).all() and (rows[:, 3] < rows[:, 1]).all():
            message += (
                '; if its boxes are top, right, bottom, left, as face_recognition\'s, set boxes = "trbl"'
            )
        message += '; if they are x, y, width, height, set boxes = "xywh". `facegate check` tells which'
    raise DetectorError(message)
