"""HOG and QualHOG descriptors of 80×64 windows. Training and scanning both go through `WindowMaps`."""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from . import nss
from .hog import BINS, BLOCK_LENGTH, CELL, hog_blocks
from .nss import MARGIN, NssIntegrals

HEIGHT, WIDTH = 80, 64
_ROWS, _COLUMNS = HEIGHT // CELL - 1, WIDTH // CELL - 1
HOG_LENGTH = _ROWS * _COLUMNS * BLOCK_LENGTH
QUALHOG_LENGTH = HOG_LENGTH + nss.LENGTH

_PATCHES_AT_ONCE = 32
_PIXELS_AT_ONCE = 1 << 21


def to_grey(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(np.ascontiguousarray(image), cv2.COLOR_RGB2GRAY)


def rescale(image: np.ndarray, scale: float) -> np.ndarray:
    """Training images and pyramid layers are resized alike, because NSS can tell one method from another."""
    size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)


def window_grid(shape: tuple[int, ...], stride: int = CELL) -> tuple[range, range]:
    """The tops and the lefts of the windows that fit in an image."""
    return range(0, shape[0] - HEIGHT + 1, stride), range(0, shape[1] - WIDTH + 1, stride)


def cut(grey: np.ndarray, top: int, left: int, height: int = HEIGHT, width: int = WIDTH) -> np.ndarray:
    """A copy of a region with the margin that its features need. Outside the image, edges repeat."""
    top, left, bottom, right = top - MARGIN, left - MARGIN, top + height + MARGIN, left + width + MARGIN
    inside = grey[max(top, 0) : bottom, max(left, 0) : right]
    beyond = (max(side, 0) for side in (-top, bottom - grey.shape[0], -left, right - grey.shape[1]))
    return cv2.copyMakeBorder(inside, *beyond, cv2.BORDER_REPLICATE)  # pyright: ignore


class WindowMaps:
    """What the overlapping windows of a region share. The region comes from `cut`, and holds a window."""

    def __init__(self, padded: np.ndarray) -> None:
        self._padded = padded
        self._shape = tuple(side - 2 * MARGIN for side in padded.shape)
        self._blocks = hog_blocks(padded)

    @classmethod
    def of(cls, grey: np.ndarray) -> WindowMaps:
        """The maps of a whole uint8 image that is at least as large as a window."""
        return cls(cut(grey, 0, 0, *(side - side % CELL for side in grey.shape)))

    @cached_property
    def _integrals(self) -> NssIntegrals:
        return NssIntegrals(self._padded, CELL)

    def descriptors(self, stride: int = CELL) -> np.ndarray:
        """(rows, columns, 2304) float32 over `window_grid`: HOG, then NSS."""
        skip = stride // CELL
        hog = sliding_window_view(self._blocks, (_ROWS, _COLUMNS, BLOCK_LENGTH))[::skip, ::skip]  # pyright: ignore
        return np.concatenate([hog.reshape(*hog.shape[:2], HOG_LENGTH), self._nss(stride)], axis=2)

    def scores(self, weights: np.ndarray) -> np.ndarray:
        """`descriptors() @ weights` for (2268 or 2304, models) weights, without making the descriptors."""
        rows, columns = (len(span) for span in window_grid(self._shape))
        strips = sliding_window_view(self._blocks.reshape(len(self._blocks), -1), HOG_LENGTH // _ROWS, axis=1)
        strips = np.ascontiguousarray(strips[:, ::BLOCK_LENGTH]).reshape(-1, HOG_LENGTH // _ROWS)
        # Each row of blocks is scored once as each of a window's nine rows; a window sums its own.
        per_row = weights[:HOG_LENGTH].reshape(_ROWS, -1, weights.shape[1]).transpose(0, 2, 1)
        parts = (per_row.reshape(-1, strips.shape[1]) @ strips.T).reshape(
            _ROWS, -1, len(self._blocks), columns
        )
        scores = parts[0, :, :rows].copy()
        for row in range(1, _ROWS):
            scores += parts[row, :, row : row + rows]
        scores = scores.transpose(1, 2, 0)
        if len(weights) > HOG_LENGTH:
            scores += (self._nss(CELL).reshape(-1, nss.LENGTH) @ weights[HOG_LENGTH:]).reshape(scores.shape)
        return scores

    def _nss(self, stride: int) -> np.ndarray:
        return self._integrals.features(*window_grid(self._shape, stride), HEIGHT, WIDTH)


def scan(grey: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`WindowMaps.of(grey).scores(weights)`, a band at a time so that a large image takes little memory."""
    tops, lefts = window_grid(grey.shape)
    width, rows = lefts[-1] + WIDTH, max(_PIXELS_AT_ONCE // grey.shape[1], 4 * HEIGHT) // CELL
    bands = (tops[first : first + rows] for first in range(0, len(tops), rows))
    regions = (cut(grey, band[0], 0, band[-1] - band[0] + HEIGHT, width) for band in bands)
    return np.concatenate([WindowMaps(region).scores(weights) for region in regions])


def describe(patches: Sequence[np.ndarray]) -> np.ndarray:
    """(N, 2304) descriptors of windows from `cut`. They are laid side by side and scanned as one image."""
    found = np.empty((len(patches), QUALHOG_LENGTH), np.float32)
    for first in range(0, len(patches), _PATCHES_AT_ONCE):
        batch = slice(first, first + _PATCHES_AT_ONCE)
        found[batch] = WindowMaps(np.hstack(patches[batch])).descriptors(WIDTH + 2 * MARGIN)[0]
    return found


def mirror_order() -> np.ndarray:
    """For each feature of QualHOG, the one that takes its place when a window is flipped left to right."""
    hog = np.arange(HOG_LENGTH).reshape(_ROWS, _COLUMNS, 2, 2, BINS)[:, ::-1, ::-1, :, ::-1]
    statistics = np.arange(HOG_LENGTH, QUALHOG_LENGTH).reshape(2, -1)
    return np.concatenate([hog.ravel(), statistics[:, np.r_[:10, 14:18, 10:14]].ravel()])
