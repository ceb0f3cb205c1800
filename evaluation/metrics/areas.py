"""The pixel counts behind the first paper's area metrics (Koželj, Emeršič and Šajn, section III)."""

import numpy as np


def covered_areas(
    faces: np.ndarray, ignored: np.ndarray, detected: np.ndarray, width: int, height: int
) -> tuple[int, int, int]:
    """Pixels in both unions of boxes, in that of the faces, and in that of the detections.

    Equal to counting in the paper's 0/1 matrices, but on the coarser grid that the boxes' edges draw.
    Pixels of ignore regions leave all three.
    """
    rounded: np.ndarray = np.floor(np.concatenate([faces, detected[:, :4], ignored]) + 0.5)
    boxes: np.ndarray = rounded.clip(0, (width, height, width, height)).astype(np.intp)
    xs, ys = _edges(boxes[:, 0::2], width), _edges(boxes[:, 1::2], height)
    if not len(boxes):
        return 0, 0, 0
    cells = np.hstack([xs.searchsorted(boxes[:, 0::2]), ys.searchsorted(boxes[:, 1::2])]).tolist()
    labelled, found = np.zeros((2, len(ys) - 1, len(xs) - 1), bool)
    for left, right, top, bottom in cells[: len(faces)]:
        labelled[top:bottom, left:right] = True
    for left, right, top, bottom in cells[len(faces) : len(faces) + len(detected)]:
        found[top:bottom, left:right] = True
    for left, right, top, bottom in cells[len(faces) + len(detected) :]:
        labelled[top:bottom, left:right] = found[top:bottom, left:right] = False
    widths, heights = xs[1:] - xs[:-1], ys[1:] - ys[:-1]
    both, in_faces, in_detected = (
        int(np.einsum("yx,x->y", mask, widths) @ heights) for mask in (labelled & found, labelled, found)
    )
    return both, in_faces, in_detected


def _edges(coordinates: np.ndarray, side: int) -> np.ndarray:
    used = np.zeros(side + 1, bool)
    used[coordinates] = True
    return used.nonzero()[0]
