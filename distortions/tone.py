"""Brightness, contrast, exposure and colour."""

import math

import cv2
import numpy as np

GAMMA = 2.2
"""Light is a pixel's value to this power."""

_GREYS = np.arange(256.0)


def _map(image: np.ndarray, greys: np.ndarray) -> np.ndarray:
    """A new image in which each value v has become `greys[v]`, rounded to a byte."""
    table = np.clip(np.rint(greys), 0, 255).astype(np.uint8)
    return cv2.LUT(image, table)


def brightness(image: np.ndarray, percent: float) -> np.ndarray:
    """0 is black, 50 unchanged and 100 white: a gain below 50, a blend toward white above."""
    if percent <= 50:
        return _map(image, _GREYS * percent / 50)
    return _map(image, _GREYS + (255 - _GREYS) * (percent - 50) / 50)


def contrast(image: np.ndarray, percent: float) -> np.ndarray:
    """A gain of tan(percent·π/200) about mid-grey: 0 is flat, 50 unchanged and 100 two-valued."""
    return _map(image, 127.5 + (_GREYS - 127.5) * math.tan(percent * math.pi / 200))


def exposure(image: np.ndarray, stops: float) -> np.ndarray:
    """Doubles the light `stops` times, or halves it if `stops` is negative."""
    return _map(image, _GREYS * 2 ** (stops / GAMMA))


def greyscale(image: np.ndarray, percent: float) -> np.ndarray:
    """Removes `percent` of the colour. At 100, all three channels hold the luma."""
    grey = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return cv2.addWeighted(image, 1 - percent / 100, grey, percent / 100, 0, dst=grey)
