"""Histograms of oriented gradients (Dalal and Triggs 2005), by OpenCV, once for a whole image."""

import cv2
import numpy as np

from ..opencv import require_opencv_4

CELL = 8
BINS = 9
BLOCK_LENGTH = 4 * BINS

_EVEN_WEIGHTS = 1e4  # σ of a block's Gaussian. OpenCV's is off centre, which would tell left from right


def hog_blocks(padded: np.ndarray) -> np.ndarray:
    """(rows, columns, 36) float32 blocks of 2×2 cells, one cell apart, L2-Hys normalised.

    `padded` is uint8 grey, with a border of one cell that only lends its pixels to the gradients.
    A block holds its cells column by column.
    """
    require_opencv_4("HOGDescriptor", "HOG, in the kinds hog and qualhog and in the study,")
    inner = padded[CELL - 1 : 1 - CELL, CELL - 1 : 1 - CELL]
    height, width = (side - 2 * CELL for side in padded.shape)
    cell, block = (CELL, CELL), (2 * CELL, 2 * CELL)
    descriptor = cv2.HOGDescriptor((width, height), block, cell, cell, BINS, 1, _EVEN_WEIGHTS)
    blocks = np.asarray(descriptor.compute(np.ascontiguousarray(inner), (1, 1), (0, 0), [(1, 1)]))
    by_column = blocks.reshape(width // CELL - 1, height // CELL - 1, BLOCK_LENGTH)
    return np.ascontiguousarray(by_column.swapaxes(0, 1))
