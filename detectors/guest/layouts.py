"""The orders in which detectors give a box's four numbers."""

from __future__ import annotations

from typing import Literal

import numpy as np

from .errors import DetectorError

Layout = Literal["xyxy", "xywh", "cxcywh", "yxyx", "trbl"]


def corners(rows: np.ndarray, layout: Layout, normalized: bool, image: np.ndarray) -> np.ndarray:
    """Rows in any layout as x1, y1, x2, y2, score in pixels."""
    if layout == "yxyx":
        rows = rows[:, [1, 0, 3, 2, 4]]
    elif layout == "trbl":
        rows = rows[:, [3, 0, 1, 2, 4]]
    else:
        rows = rows.copy()
    if layout == "xywh":
        rows[:, 2:4] += rows[:, :2]
    elif layout == "cxcywh":
        centres, halves = rows[:, :2], rows[:, 2:4] / 2
        rows[:, :4] = np.hstack([centres - halves, centres + halves])
    if normalized:
        rows[:, :4] *= image.shape[1::-1] * 2
    return rows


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
