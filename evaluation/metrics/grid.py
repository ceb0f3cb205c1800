"""Counting the pixels in unions of boxes, on the coarse grid that the boxes' edges draw."""

import numpy as np


def whole_pixels(boxes: np.ndarray, width: int, height: int) -> np.ndarray:
    """Each edge at the nearest border between pixels, inside the image."""
    rounded: np.ndarray = np.floor(boxes + 0.5)
    inside: np.ndarray = np.maximum(rounded, 0)
    return np.minimum(inside, np.array([width, height, width, height])).astype(np.intp)


class Grid:
    """Of at least one box in whole pixels. A mask has one value for each cell."""

    def __init__(self, boxes: np.ndarray, width: int, height: int) -> None:
        xs, ys = _edges(boxes[:, 0::2], width), _edges(boxes[:, 1::2], height)
        spans = np.hstack([xs.searchsorted(boxes[:, 0::2]), ys.searchsorted(boxes[:, 1::2])])
        self.cells = [(slice(top, bottom), slice(left, right)) for left, right, top, bottom in spans.tolist()]
        """Per box, its part of a mask."""
        self._widths, self._heights = xs[1:] - xs[:-1], ys[1:] - ys[:-1]

    def union(self, start: int, stop: int | None = None) -> np.ndarray:
        """The mask of this run of the boxes."""
        mask = np.zeros((len(self._heights), len(self._widths)), bool)
        for cells in self.cells[start:stop]:
            mask[cells] = True
        return mask

    def pixels(self, mask: np.ndarray, within: tuple[slice, slice] = (slice(None), slice(None))) -> int:
        rows, columns = within
        return int(np.einsum("yx,x->y", mask[within], self._widths[columns]) @ self._heights[rows])


def _edges(coordinates: np.ndarray, side: int) -> np.ndarray:
    used = np.zeros(side + 1, bool)
    used[coordinates] = True
    return used.nonzero()[0]
