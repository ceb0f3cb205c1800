"""Box, Gaussian, motion and defocus blur. Borders are reflected."""

import math

import cv2
import numpy as np

from .randomness import Randomness

_BORDER = cv2.BORDER_REFLECT_101
_BAND_FROM_SIGMA = 4
_BAND_ROWS = 16
_STRIP_COLUMNS = 512
_UNIT = 1 << 16


def box_blur(image: np.ndarray, percent: float) -> np.ndarray:
    """A mean filter of `percent` of the width by `percent` of the height, its sides made odd."""
    height, width = image.shape[:2]
    sides = round(width * percent / 100) | 1, round(height * percent / 100) | 1
    return cv2.blur(image, sides, borderType=_BORDER)


def gaussian_blur(image: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian of `sigma` px, cut off at a radius of ⌈3σ⌉."""
    radius = math.ceil(3 * sigma)
    if sigma < _BAND_FROM_SIGMA:
        return cv2.GaussianBlur(image, (2 * radius + 1,) * 2, sigma, borderType=_BORDER)
    # For wide kernels a banded matrix product is several times as fast as OpenCV's filter. Whole weights
    # that sum to 2¹⁶ keep float32 sums exact, so every processor and thread count gives the same pixels.
    edges = np.rint(np.cumsum(cv2.getGaussianKernel(2 * radius + 1, sigma)) * _UNIT)
    weights = np.diff(edges, prepend=0) / _UNIT
    band = np.zeros((_BAND_ROWS, _BAND_ROWS + 2 * radius), np.float32)
    for row in range(_BAND_ROWS):
        band[row, row : row + len(weights)] = weights
    for _ in range(2):
        image = _blur_columns(image, band, radius)
        image = cv2.transpose(image)  # in two steps, so that the last copy is let go first
    return image


def _blur_columns(image: np.ndarray, band: np.ndarray, radius: int) -> np.ndarray:
    """A strip of columns at a time, so that a large image is never held as floats."""
    height = len(image)
    values = image.reshape(height, -1)
    blurred = np.empty(values.shape, np.uint8)
    for left in range(0, values.shape[1], _STRIP_COLUMNS):
        strip = slice(left, left + _STRIP_COLUMNS)
        padded = cv2.copyMakeBorder(values[:, strip], radius, radius, 0, 0, _BORDER).astype(np.float32)
        for top in range(0, height, _BAND_ROWS):
            rows = min(_BAND_ROWS, height - top)
            sums = band[:rows, : rows + 2 * radius] @ padded[top : top + rows + 2 * radius]
            cv2.convertScaleAbs(sums, blurred[top : top + rows, strip])
    return blurred.reshape(image.shape)


def motion_blur(image: np.ndarray, length: float, randomness: Randomness) -> np.ndarray:
    """The mean along a straight path of `length` px, in a random direction."""
    angle = randomness.generator().random() * math.pi
    radius = math.ceil(length / 2)
    steps = np.linspace(-length / 2, length / 2, 16 * radius + 1)
    kernel = np.zeros((2 * radius + 1,) * 2, np.float32)
    rows, columns = np.rint(np.outer([math.sin(angle), math.cos(angle)], steps)).astype(int) + radius
    np.add.at(kernel, (rows, columns), 1 / len(steps))
    return cv2.filter2D(image, -1, kernel, borderType=_BORDER)


def defocus(image: np.ndarray, radius: float) -> np.ndarray:
    """The mean over a disc of `radius` px, as a lens out of focus gives. Pixels on its rim count in part."""
    reach = math.ceil(radius)
    offsets = np.arange(-reach, reach + 1)
    disc = (radius + 0.5 - np.hypot(offsets, offsets[:, None])).clip(0, 1)
    return cv2.filter2D(image, -1, (disc / disc.sum()).astype(np.float32), borderType=_BORDER)
