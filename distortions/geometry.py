"""Distortions that change the image's size or move its content."""

import math

import cv2
import numpy as np

from .motion import Motion, Size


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


def distance_motion(size: Size, percent: float, faces: np.ndarray) -> Motion:
    scene = scaled_size(size, percent)
    return Motion(np.diag(np.divide(scene, size)), np.subtract(size, scene) // 2, size)


def rotation(image: np.ndarray, degrees: float) -> np.ndarray:
    """Turns anticlockwise onto a black canvas that holds the whole image, so no face is cut off."""
    matrix, shift, size, _ = rotation_motion((image.shape[1], image.shape[0]), degrees)
    between_pixel_centres = np.column_stack([matrix, shift + matrix.sum(axis=1) / 2 - 0.5])
    return cv2.warpAffine(image, between_pixel_centres, size)


def rotation_motion(size: Size, degrees: float, faces: np.ndarray | None = None) -> Motion:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    matrix = np.array([[cos, sin], [-sin, cos]])
    turned = np.ceil(np.abs(matrix) @ size - 1e-6)
    return Motion(matrix, (turned - matrix @ size) / 2, (int(turned[0]), int(turned[1])))


def close_up(image: np.ndarray, percent: float, faces: np.ndarray) -> np.ndarray:
    """Crops about the tallest face, until its height is `percent` of the crop's. No pixel is resampled."""
    motion = close_up_motion((image.shape[1], image.shape[0]), percent, faces)
    (left, top), (width, height) = -motion.shift, motion.size
    return image[top : top + height, left : left + width].copy()


def close_up_motion(size: Size, percent: float, faces: np.ndarray) -> Motion:
    """The crop has the image's shape, is centred as far as the image allows, and never cuts that face."""
    faces = faces.clip(0, size * 2)
    faces = faces[(faces[:, 2:] > faces[:, :2]).all(axis=1)]
    if not len(faces) or not percent:
        return Motion(np.eye(2), np.zeros(2, int), size)
    face: np.ndarray = faces[(faces[:, 3] - faces[:, 1]).argmax()]
    first, last, whole = np.floor(face[:2]), np.ceil(face[2:]), np.array(size, float)
    share = min(100 * float(face[3] - face[1]) / size[1] / percent, 1)
    sides: np.ndarray = np.maximum(np.rint(whole * share), last - first)
    centred: np.ndarray = np.floor((first + last - sides) / 2)
    corner = centred.clip(0, whole - sides)
    return Motion(np.eye(2), -corner.astype(int), (int(sides[0]), int(sides[1])), crops=True)
