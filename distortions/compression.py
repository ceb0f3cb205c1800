"""Lossy compression."""

import math

import cv2
import numpy as np

from .distortion import DistortionError

_LONGEST_WEBP_SIDE = 16383


def jpeg(image: np.ndarray, quality: float) -> np.ndarray:
    """Encodes and decodes. Encoders take whole qualities, so 7.5 is encoded as 8."""
    return _round_trip(image, ".jpg", cv2.IMWRITE_JPEG_QUALITY, quality)


def webp(image: np.ndarray, quality: float) -> np.ndarray:
    """As `jpeg`, in lossy WebP."""
    height, width = image.shape[:2]
    if max(height, width) > _LONGEST_WEBP_SIDE:
        raise DistortionError(f"webp takes sides of at most {_LONGEST_WEBP_SIDE} px, not {width}×{height}")
    return _round_trip(image, ".webp", cv2.IMWRITE_WEBP_QUALITY, quality)


def _round_trip(image: np.ndarray, suffix: str, quality_option: int, quality: float) -> np.ndarray:
    options = [quality_option, math.floor(quality + 0.5)]
    _, encoded = cv2.imencode(suffix, cv2.cvtColor(image, cv2.COLOR_RGB2BGR), options)
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))
