"""Distortions that change the image's size or move its content."""

import math

import cv2
import numpy as np

from .distortion import Size


def scaled_size(size: Size, percent: float) -> Size:
    width, height = size
    return max(1, round(width * percent / 100)), max(1, round(height * percent / 100))


def resolution(image: np.ndarray, percent: float) -> np.ndarray:
    """Scales each side to `percent`, and to at least 1 px."""
    size = scaled_size((image.shape[1], image.shape[0]), percent)
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if percent < 100 else cv2.INTER_LINEAR)


def distance(image: np.ndarray, percent: float) -> np.ndarray:
    """Shrinks the scene to `percent`, in the middle of a black frame of the image's size."""
    scene = resolution(image, percent)
    spare_rows, spare_columns = image.shape[0] - scene.shape[0], image.shape[1] - scene.shape[1]
    top, left = spare_rows // 2, spare_columns // 2
    return cv2.copyMakeBorder(scene, top, spare_rows - top, left, spare_columns - left, cv2.BORDER_CONSTANT)


def distance_boxes(boxes: np.ndarray, size: Size, percent: float) -> tuple[np.ndarray, Size]:
    """Where `distance` takes the labels."""
    scene = scaled_size(size, percent)
    scale, shift = np.divide(scene, size), np.subtract(size, scene) // 2
    return (boxes * np.tile(scale, 2) + np.tile(shift, 2)).round(2), size


def _turn(size: Size, degrees: float) -> tuple[np.ndarray, np.ndarray, Size]:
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


def rotate_boxes(boxes: np.ndarray, size: Size, degrees: float) -> tuple[np.ndarray, Size]:
    """Where `rotation` takes the labels, and the new width and height.

    A face is taken to be the ellipse inside its box. Turning the corners would double a box's area at 45°.
    """
    matrix, shift, turned = _turn(size, degrees)
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2 @ matrix.T + shift
    halves = np.sqrt(((boxes[:, 2:] - boxes[:, :2]) / 2) ** 2 @ (matrix**2).T)
    return np.hstack([centres - halves, centres + halves]).round(2), turned
