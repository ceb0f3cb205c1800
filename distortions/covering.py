"""Black boxes over the image."""

import numpy as np

from .randomness import Randomness


def occlusion(image: np.ndarray, percent: float, randomness: Randomness, faces: np.ndarray) -> np.ndarray:
    """One box of `percent` of the width by `percent` of the height per face, at random inside the image."""
    height, width = image.shape[:2]
    box_width, box_height = round(width * percent / 100), round(height * percent / 100)
    room = width - box_width + 1, height - box_height + 1
    covered = image.copy()
    for left, top in (randomness.generator().random((len(faces), 2)) * room).astype(int).tolist():
        covered[top : top + box_height, left : left + box_width] = 0
    return covered


def face_cover(image: np.ndarray, percent: float, randomness: Randomness, faces: np.ndarray) -> np.ndarray:
    """Covers `percent` of each face, from a side chosen at random."""
    covered = image.copy()
    for face, draw in zip(faces, randomness.generator().random(len(faces)), strict=True):
        box, edge = face.astype(float), int(draw * 4)
        box[edge] += (box[(edge + 2) % 4] - box[edge]) * (1 - percent / 100)
        left, top, right, bottom = np.maximum(np.rint(box), 0).astype(int)
        covered[top:bottom, left:right] = 0
    return covered
