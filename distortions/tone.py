"""Brightness and contrast."""

import math

import numpy as np
import stringzilla

_GREYS = np.arange(256.0)


def _map(image: np.ndarray, greys: np.ndarray) -> np.ndarray:
    """A byte-for-byte translation, which stringzilla does twice as fast as `cv2.LUT`."""
    mapped, table = image.copy(), np.clip(np.rint(greys), 0, 255).astype(np.uint8)
    stringzilla.translate(mapped.reshape(-1).data, table.tobytes(), inplace=True)
    return mapped


def brightness(image: np.ndarray, percent: float) -> np.ndarray:
    """0 is black, 50 unchanged and 100 white: a gain below 50, a blend toward white above."""
    if percent <= 50:
        return _map(image, _GREYS * percent / 50)
    return _map(image, _GREYS + (255 - _GREYS) * (percent - 50) / 50)


def contrast(image: np.ndarray, percent: float) -> np.ndarray:
    """A gain of tan(percent·π/200) about mid-grey: 0 is flat, 50 unchanged and 100 two-valued."""
    return _map(image, 127.5 + (_GREYS - 127.5) * math.tan(percent * math.pi / 200))
