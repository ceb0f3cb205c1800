"""Image -> image: plain functions on (H, W, 3) uint8 RGB arrays, and their level grids."""

from typing import Any

import numpy as np

from .catalogue import CLEAN, DEFAULTS, DISTORTIONS
from .chain import Chain, Step, make_chain
from .distortion import Distortion, DistortionError
from .motion import Motion
from .randomness import ArrayStore, Randomness

__all__ = [
    "CLEAN",
    "DEFAULTS",
    "DISTORTIONS",
    "ArrayStore",
    "Chain",
    "Distortion",
    "DistortionError",
    "Motion",
    "Randomness",
    "Step",
    "distort",
    "make_chain",
]


def distort(image: np.ndarray, name: str, level: float, **options: Any) -> np.ndarray:
    """Apply a built-in distortion. The options are those of `Distortion.apply`: key, seed, faces, store."""
    return DISTORTIONS[name].apply(image, level, **options)
