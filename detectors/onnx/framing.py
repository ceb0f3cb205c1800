"""Fitting an image to a network's input, and boxes back to the image."""

import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from ..base import Image
from ..boxes import as_rows, points_of

Colour = tuple[int, int, int]
"""Red, green and blue."""


@dataclass(frozen=True)
class Size:
    width: int
    height: int

    @classmethod
    def of(cls, image: Image) -> Self:
        return cls(image.shape[1], image.shape[0])

    def __str__(self) -> str:
        return f"{self.width}×{self.height}"

    def rounded_up(self, multiple: int) -> Size:
        return Size(self.width + -self.width % multiple, self.height + -self.height % multiple)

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
        origin, scale = [self.left, self.top], [self.scale_x, self.scale_y]
        corners = (rows[:, :4] - np.tile(origin, 2)) / np.tile(scale, 2)
        return as_rows(corners, rows[:, 4], (points_of(rows) - origin) / scale)


def fitted(image: Image, size: Size) -> Size:
    """The largest size within `size` that has the image's proportions."""
    height, width = image.shape[:2]
    scale = min(size.width / width, size.height / height)
    return Size(max(round(width * scale), 1), max(round(height * scale), 1))


def letterbox(image: Image, size: Size, *, colour: Colour) -> Frame:
    """The image, as large as fits with its proportions kept, in the middle of a frame of this colour."""
    return framed(image, fitted(image, size), size, colour=colour)


def framed(image: Image, scaled: Size, size: Size, *, colour: Colour, centred: bool = True) -> Frame:
    """The image at the size `scaled`, in the middle or the top left corner of a frame of `size`."""
    spare_x, spare_y = size.width - scaled.width, size.height - scaled.height
    left, top = (spare_x // 2, spare_y // 2) if centred else (0, 0)
    resized = cv2.resize(image, (scaled.width, scaled.height))
    pixels = cv2.copyMakeBorder(
        resized, top, spare_y - top, left, spare_x - left, cv2.BORDER_CONSTANT, value=colour
    )
    height, width = image.shape[:2]
    return Frame(np.asarray(pixels, np.uint8), left, top, scaled.width / width, scaled.height / height)
