"""Where a distortion takes what is in the image."""

from typing import NamedTuple

import numpy as np

type Size = tuple[int, int]
"""Width and height."""


class Motion(NamedTuple):
    """Takes a point p of the image to `matrix @ p + shift`, in a frame of `size`."""

    matrix: np.ndarray
    shift: np.ndarray
    size: Size
    crops: bool = False
    """Whether a part of the image lands outside that frame."""

    def points(self, points: np.ndarray) -> np.ndarray:
        return points @ self.matrix.T + self.shift

    def boxes(self, boxes: np.ndarray) -> np.ndarray:
        """A face is taken to be the ellipse inside its box. Turning the corners doubles the area at 45°."""
        if not self.matrix[0, 1]:
            corners = self.points(boxes.reshape(-1, 2, 2))
            return np.sort(corners, axis=1).reshape(-1, 4)
        centres = self.points((boxes[:, :2] + boxes[:, 2:]) / 2)
        halves = np.sqrt(((boxes[:, 2:] - boxes[:, :2]) / 2) ** 2 @ (self.matrix**2).T)
        return np.hstack([centres - halves, centres + halves])

    def stay_whole(self, boxes: np.ndarray, size: Size) -> np.ndarray:
        """Per box on an image of `size`, whether the new frame shows all of it that the image did."""
        if not self.crops:
            return np.ones(len(boxes), bool)
        shown = self.boxes(boxes.clip(0, size * 2))
        return (shown == shown.clip(0, self.size * 2)).all(axis=1)


def scaling(size: Size, scaled: Size) -> Motion:
    return Motion(np.diag(np.divide(scaled, size)), np.zeros(2), scaled)
