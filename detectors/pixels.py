"""Images as the networks take them."""

import cv2
import numpy as np


def at_least(image: np.ndarray, side: int) -> np.ndarray:
    """The image, with zeros right and below where it is narrower or shorter than `side`."""
    below, right = (max(side - present, 0) for present in image.shape[:2])
    return np.pad(image, [(0, below), (0, right), (0, 0)]) if below or right else image


def planes(image: np.ndarray, *, bgr: bool = False, multiple: int = 1) -> np.ndarray:
    """(1, 3, H, W) float32 in 0..255, with zeros right and below up to a multiple."""
    height, width = image.shape[:2]
    batch = np.empty((1, 3, height + -height % multiple, width + -width % multiple), np.float32)
    batch[:, :, height:] = 0
    batch[:, :, :, width:] = 0
    # Splitting bytes first is several times faster than numpy's strided conversion.
    for index, channel in enumerate(cv2.split(image)):
        batch[0, 2 - index if bgr else index, :height, :width] = channel
    return batch
