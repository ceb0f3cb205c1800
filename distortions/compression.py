"""Lossy compression."""

import math

import cv2
import numpy as np


def jpeg(image: np.ndarray, quality: float) -> np.ndarray:
    """Encodes and decodes. Encoders take whole qualities, so 7.5 is encoded as 8."""
    options = [cv2.IMWRITE_JPEG_QUALITY, math.floor(quality + 0.5)]
    _, encoded = cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), options)
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))
