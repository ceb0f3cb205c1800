"""Fitting an image to a network's input, and boxes back to the image."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ..base import Image


@dataclass(frozen=True)
class Size:
    width: int
    height: int

    def __str__(self) -> str:
        return f"{self.width}×{self.height}"

    def cells(self, stride: int) -> int:
        """How many cells a feature map of this stride has."""
        return math.ceil(self.width / stride) * math.ceil(self.height / stride)


@dataclass(frozen=True)
class Frame:
    """An image, scaled and padded to a network's input."""

    pixels: Image
    left: int
    top: int
    scale_x: float
    scale_y: float

    def to_image(self, rows: np.ndarray) -> np.ndarray:
        """Rows in the frame's pixels as rows in the image's."""
        corners = rows[:, :4] - [self.left, self.top, self.left, self.top]
        corners /= [self.scale_x, self.scale_y, self.scale_x, self.scale_y]
        return np.column_stack([corners, rows[:, 4]])


def letterbox(image: Image, size: Size, *, grey: int) -> Frame:
    """The image, as large as fits with its proportions kept, in the middle of a frame of this grey."""
    height, width = image.shape[:2]
    scale = min(size.width / width, size.height / height)
    scaled = Size(max(round(width * scale), 1), max(round(height * scale), 1))
    left = (size.width - scaled.width) // 2
    top = (size.height - scaled.height) // 2
    pixels = np.full((size.height, size.width, 3), grey, np.uint8)
    pixels[top : top + scaled.height, left : left + scaled.width] = cv2.resize(
        image, (scaled.width, scaled.height)
    )
    return Frame(pixels, left, top, scaled.width / width, scaled.height / height)
