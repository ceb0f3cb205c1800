"""Whether boxes hide the faces, and how much else they hide."""

from typing import NamedTuple

import numpy as np

from ...detectors.boxes import areas, around, centres_and_sizes, intersections
from .grid import Grid, whole_pixels

LEAST_COVER = 0.9
_NEAR = 2
"""What is covered within a face's box at so many times its sides costs nothing."""


class Cover(NamedTuple):
    found: np.ndarray
    """Per face, whether the boxes together cover `LEAST_COVER` of its pixels in the image."""
    excess: float
    """The share of the image that is covered, near no face and in no ignore region."""
    finders: np.ndarray
    """Per face, the index of the box that covers most of it."""
    far: np.ndarray
    """Per box, whether most of it is such excess."""


def score_cover(
    faces: np.ndarray, ignored: np.ndarray, detections: np.ndarray, width: int, height: int
) -> Cover:
    """Of (F, 4) faces, (I, 4) ignore regions and rows of detections, in whole pixels."""
    if not len(detections):
        return Cover(np.zeros(len(faces), bool), 0.0, np.zeros(len(faces), int), np.zeros(0, bool))
    centres, sizes = centres_and_sizes(faces)
    # A face of less than a pixel could otherwise never be covered.
    targets, near = around(centres, np.maximum(sizes, 1)), around(centres, _NEAR * sizes)
    boxes = whole_pixels(np.concatenate([targets, detections[:, :4], near, ignored]), width, height)
    grid, first_free = Grid(boxes, width, height), len(faces) + len(detections)
    covered = grid.union(len(faces), first_free)
    hidden = np.array([grid.pixels(covered, face) for face in grid.cells[: len(faces)]])
    excess, own = covered & ~grid.union(first_free), slice(len(faces), first_free)
    return Cover(
        found=hidden / np.maximum(areas(boxes[: len(faces)]), 1) >= LEAST_COVER,
        excess=grid.pixels(excess) / (width * height),
        finders=intersections(targets, detections).argmax(axis=1),
        far=np.array([grid.pixels(excess, box) for box in grid.cells[own]]) > areas(boxes[own]) / 2,
    )
