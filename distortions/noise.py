"""Added noise, and the noise of a sensor in dim light."""

import math

import cv2
import numpy as np

from .randomness import NORMAL_SCALE, Randomness
from .tone import GAMMA

_ELECTRONS_AT_WHITE = 4000
_READ_NOISE_ELECTRONS = 2


def uniform_noise(image: np.ndarray, percent: float, randomness: Randomness) -> np.ndarray:
    """Adds `percent` of uniform 0..255 noise, clipped."""
    return cv2.addWeighted(image, 1, randomness.uniform(image.shape), percent / 100, 0)


def gaussian_noise(image: np.ndarray, variance: float, randomness: Randomness) -> np.ndarray:
    """Adds white noise of `variance` on a 0..1 scale, clipped."""
    weight = 255 * math.sqrt(variance) / NORMAL_SCALE
    return cv2.addWeighted(image, 1, randomness.normal(image.shape), weight, 0, dtype=cv2.CV_8U)


def low_light(image: np.ndarray, stops: float, randomness: Randomness) -> np.ndarray:
    """Halves the light `stops` times, and adds the shot and read noise that the shorter exposure brings."""
    exposure = 2.0**-stops
    light = (np.arange(256) / 255) ** GAMMA * exposure
    # The photograph already holds the noise of a full exposure; only the rest is added.
    variance = (light * _ELECTRONS_AT_WHITE + _READ_NOISE_ELECTRONS**2) * (1 - exposure)
    deviation = np.sqrt(variance) / _ELECTRONS_AT_WHITE / NORMAL_SCALE
    noisy = cv2.LUT(image, deviation.astype(np.float32)) * randomness.normal(image.shape)
    noisy += cv2.LUT(image, light.astype(np.float32))
    return cv2.convertScaleAbs(np.maximum(noisy, 0, out=noisy) ** np.float32(1 / GAMMA), alpha=255)
