"""Light that falls unevenly on the scene."""

import cv2
import numpy as np

from .tone import exposure

# Distances from a face's centre, where 1 is the ellipse inside its box.
_FULL_SHADE = 1.2
_NO_SHADE = 1.6


def backlight(image: np.ndarray, stops: float, faces: np.ndarray) -> np.ndarray:
    """Each face gets `stops` stops less light, and the scene behind it half as many stops more."""
    lit = exposure(image, stops / 2)
    shade = np.zeros(image.shape[:2], np.float32)
    for face in faces:
        _add_shade(shade, face)
    left, top, width, height = cv2.boundingRect((shade > 0).view(np.uint8))
    if width > 0:
        region = np.s_[top : top + height, left : left + width]
        shaded = exposure(image[region], -stops)
        lit[region] = cv2.blendLinear(shaded, lit[region], shade[region], 1 - shade[region])
    return lit


def _add_shade(shade: np.ndarray, face: np.ndarray) -> None:
    """An ellipse of 1 that fades to 0. Where two overlap, the deeper shade counts."""
    centre, radii = (face[:2] + face[2:]) / 2, (face[2:] - face[:2]) / 2
    if radii.min() <= 0:
        return
    height, width = shade.shape
    left, top = np.floor(centre - _NO_SHADE * radii).clip(0, (width, height)).astype(int)
    right, bottom = np.ceil(centre + _NO_SHADE * radii).clip(0, (width, height)).astype(int)
    across = (np.arange(left, right) + 0.5 - centre[0]) / radii[0]
    down = (np.arange(top, bottom) + 0.5 - centre[1]) / radii[1]
    distances = np.sqrt(across**2 + down[:, None] ** 2)
    depth = ((_NO_SHADE - distances) / (_NO_SHADE - _FULL_SHADE)).clip(0, 1)
    shade[top:bottom, left:right] = np.maximum(shade[top:bottom, left:right], depth)
