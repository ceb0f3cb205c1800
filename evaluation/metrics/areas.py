"""The pixel counts behind the first paper's area metrics (Koželj, Emeršič and Šajn, section III)."""

import numpy as np

from .grid import Grid, whole_pixels


def covered_areas(
    faces: np.ndarray, ignored: np.ndarray, detected: np.ndarray, width: int, height: int
) -> tuple[int, int, int]:
    """Pixels in both unions of boxes, in that of the faces, and in that of the detections.

    Equal to counting in the paper's 0/1 matrices, and far quicker. Pixels of ignore regions leave all three.
    """
    boxes = whole_pixels(np.concatenate([faces, detected[:, :4], ignored]), width, height)
    if not len(boxes):
        return 0, 0, 0
    grid, first_ignored = Grid(boxes, width, height), len(faces) + len(detected)
    labelled, found = grid.union(0, len(faces)), grid.union(len(faces), first_ignored)
    for cells in grid.cells[first_ignored:]:
        labelled[cells] = found[cells] = False
    return grid.pixels(labelled & found), grid.pixels(labelled), grid.pixels(found)
