"""Distortions that change the image's size or move its content."""

import math

import cv2
import numpy as np


def resolution(image: np.ndarray, percent: float) -> np.ndarray:
    """Scales each side to `percent`, and to at least 1 px."""
    height, width = image.shape[:2]
    size = max(1, round(width * percent / 100)), max(1, round(height * percent / 100))
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if percent < 100 else cv2.INTER_LINEAR)


def _turn(size: tuple[int, int], degrees: float) -> tuple[np.ndarray, np.ndarray, tuple[int, int]]:
    """The matrix and shift that take a point to the turned image, and that image's size."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    matrix = np.array([[cos, sin], [-sin, cos]])
    turned = np.ceil(np.abs(matrix) @ size - 1e-6)
    return matrix, (turned - matrix @ size) / 2, (int(turned[0]), int(turned[1]))


def rotation(image: np.ndarray, degrees: float) -> np.ndarray:
    """Turns anticlockwise onto a black canvas that holds the whole image, so no face is cut off."""
    matrix, shift, size = _turn((image.shape[1], image.shape[0]), degrees)
    between_pixel_centres = np.column_stack([matrix, shift + matrix.sum(axis=1) / 2 - 0.5])
    return cv2.warpAffine(image, between_pixel_centres, size)


def rotate_boxes(
    boxes: np.ndarray, size: tuple[int, int], degrees: float
) -> tuple[np.ndarray, tuple[int, int]]:
    """Where `rotation` takes the labels, and the new width and height.

    A face is taken to be the ellipse inside its box. Turning the corners would double a box's area at 45°.
    """
    matrix, shift, turned = _turn(size, degrees)
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2 @ matrix.T + shift
    halves = np.sqrt(((boxes[:, 2:] - boxes[:, :2]) / 2) ** 2 @ (matrix**2).T)
    return np.hstack([centres - halves, centres + halves]).round(2), turned
