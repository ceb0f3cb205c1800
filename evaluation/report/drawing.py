"""Boxes on images."""

from collections.abc import Sequence

import cv2
import numpy as np

LABEL = (255, 255, 255)
OLD = (86, 180, 233)
NEW = (230, 159, 0)
IGNORED = (150, 150, 150)
Boxes = Sequence[Sequence[float]] | np.ndarray


def draw_boxes(image: np.ndarray, boxes: Boxes, colour: tuple[int, int, int], thickness: int = 1) -> None:
    for box in boxes:
        left, top, right, bottom = (round(float(value)) for value in box[:4])
        cv2.rectangle(image, (left, top), (right, bottom), colour, thickness)


def draw_points(image: np.ndarray, points: np.ndarray, colour: tuple[int, int, int], radius: int) -> None:
    for x, y in points[np.isfinite(points).all(axis=-1)].tolist():
        cv2.circle(image, (round(x), round(y)), radius, colour, cv2.FILLED)


def single_out(image: np.ndarray, box: np.ndarray) -> None:
    """Dim all but the box and a margin, and draw a dashed line around that."""
    left, top, right, bottom = (
        min(max(round(side + margin), 0), len(image) - 1)
        for side, margin in zip(box.tolist(), (-4, -4, 4, 4), strict=True)
    )
    inside = image[top : bottom + 1, left : right + 1].copy()
    image[:] = image * 0.55
    outline = np.ones(inside.shape[:2], bool)
    outline[1:-1, 1:-1] = False
    dashes = np.indices(outline.shape).sum(axis=0) // 4 % 2 == 0
    inside[outline & dashes], inside[outline & ~dashes] = LABEL, 0
    image[top : bottom + 1, left : right + 1] = inside


def view(
    image: np.ndarray, frame: tuple[int, int], window: Sequence[float], size: tuple[int, int]
) -> np.ndarray:
    """A window, given in the labels' `frame`, of a distorted image that may be smaller than that frame."""
    height, width = image.shape[:2]
    left, top, right, bottom = np.multiply(window, (width / frame[0], height / frame[1]) * 2)
    if (shrink := size[0] / (right - left)) < 0.5:  # average first, or noise would look stronger than it is
        x, y = max(int(left), 0), max(int(top), 0)
        part = image[y : max(int(bottom) + 1, 0), x : max(int(right) + 1, 0)]
        if min(part.shape[:2]) * shrink >= 1:
            image = cv2.resize(part, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
            left, top, right, bottom = np.subtract((left, top, right, bottom), (x, y, x, y)) * shrink
    step_x, step_y = (right - left) / size[0], (bottom - top) / size[1]
    matrix = np.array([[step_x, 0, left + step_x / 2 - 0.5], [0, step_y, top + step_y / 2 - 0.5]])
    return cv2.warpAffine(
        image, matrix, size, flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP, borderValue=(40,) * 3
    )


def around(box: Sequence[float], margin: float = 0.9) -> np.ndarray:
    """A square window on a box."""
    centre = np.add(box[:2], box[2:4]) / 2
    half = max(box[2] - box[0], box[3] - box[1], 12) * margin
    return np.concatenate([centre - half, centre + half])


def into_view(boxes: Boxes, window: Sequence[float], size: tuple[int, int]) -> np.ndarray:
    return points_into_view(boxes, window, size).reshape(-1, 4)


def points_into_view(points: Boxes, window: Sequence[float], size: tuple[int, int]) -> np.ndarray:
    left, top, right, bottom = window
    scale = np.array([size[0] / (right - left), size[1] / (bottom - top)])
    return (np.reshape(points, (-1, 2)) - np.array([left, top])) * scale
