"""Image -> image: plain functions on (H, W, 3) uint8 RGB arrays, and their level grids."""

from typing import Any

import numpy as np

from .catalogue import CLEAN, DEFAULTS, DISTORTIONS, Distortion
from .randomness import ArrayStore, Randomness

__all__ = ["CLEAN", "DEFAULTS", "DISTORTIONS", "ArrayStore", "Distortion", "Randomness", "distort"]


def distort(image: np.ndarray, name: str, level: float, **options: Any) -> np.ndarray:
    """Apply a built-in distortion. The options are those of `Distortion.apply`: key, seed, faces, store."""
    return DISTORTIONS[name].apply(image, level, **options)
