"""Fast spatial NSS: the 36 features of any window from four look-ups in integral images."""

import cv2
import numpy as np

from .gaussians import fit_asymmetric, fit_symmetric, moment_planes

LENGTH = 36
MARGIN = 8
"""Pixels around a window that its features depend on: at half size, 3 for the filter and 1 neighbour."""
NEIGHBOURS = ((0, 1), (1, 0), (1, 1), (1, -1))
"""Rows down and columns across: horizontal, vertical and the two diagonals."""

# A Gaussian of σ 7/6 in 256ths. Local means of bytes are then exact in float32, so that a flat region
# gives zeros, not rounding errors whose signs and shape would be taken for texture.
_KERNEL = np.array([3, 20, 61, 88, 61, 20, 3], np.float32) / 256
_BAND = 1 << 15  # pixels at a time: five planes of this many stay in the processor's cache


def normalise(grey: np.ndarray, kernel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel less its local mean, and its local deviation. The paper's eq. 5 is first ÷ (second + 1)."""
    mean, square = (
        cv2.sepFilter2D(plane, -1, kernel, kernel, borderType=cv2.BORDER_REPLICATE)
        for plane in (grey, grey * grey)
    )
    square -= mean * mean
    return np.subtract(grey, mean, out=mean), np.sqrt(np.abs(square, out=square), out=square)


class NssIntegrals:
    """The integral images of one uint8 grey image, which includes a border of MARGIN pixels.

    They are kept every `step` pixels, so windows' corners are multiples of it. `step` is even, and
    divides the sides of the image without its border.
    """

    def __init__(self, padded: np.ndarray, step: int) -> None:
        self._step = step
        half = cv2.resize(padded, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        sums = np.stack([_cell_sums(padded, MARGIN, step), _cell_sums(half, MARGIN // 2, step // 2)], axis=1)
        sums[:, 1] *= 4  # a pixel of the half-size image stands for four
        self._integrals = np.empty((*sums.shape[:2], sums.shape[2] + 1, sums.shape[3] + 1))
        for index in np.ndindex(sums.shape[:2]):
            cv2.integral(sums[index], self._integrals[index], cv2.CV_64F)

    def features(self, tops: range, lefts: range, height: int, width: int) -> np.ndarray:
        """(rows, columns, 36) for a grid of windows, in pixels from inside the border.

        Per scale: shape and width of the normalised pixels, then shape, mean, left width and right
        width of their products with each of the four neighbours.
        """
        top, bottom, left, right = (
            slice((span[0] + shift) // self._step, (span[-1] + shift) // self._step + 1, skip)
            for span, size in ((tops, height), (lefts, width))
            for shift in (0, size)
            for skip in [max(span.step // self._step, 1)]
        )
        strips = self._integrals[:, :, bottom] - self._integrals[:, :, top]
        means = ((strips[..., right] - strips[..., left]) / (height * width)).astype(np.float32)
        grid = means.shape[2:]
        products = fit_asymmetric(means[2:].reshape(5, 4, 2, *grid))
        per_scale = np.concatenate(
            [fit_symmetric(means[0], means[1]), products.swapaxes(0, 1).reshape(16, 2, *grid)],
            dtype=np.float32,
        )
        return per_scale.transpose(2, 3, 1, 0).reshape(*grid, LENGTH)


def _cell_sums(padded: np.ndarray, margin: int, step: int) -> np.ndarray:
    """(22, rows, columns) sums per cell: two moments of the pixels, then five moments × four neighbours."""
    centred, deviation = normalise(np.subtract(padded, 128, dtype=np.float32), _KERNEL)
    deviation += 1
    centred /= deviation
    height, width = (side - 2 * margin for side in padded.shape)
    sums = np.empty((22, height // step, width // step), np.float32)
    band = max(_BAND // (width * step), 1)
    for first in range(0, height // step, band):
        rows = min(band, height // step - first)
        top = margin + first * step
        planes = moment_planes(centred[top : top + rows * step + 1])
        here, *neighbours = (
            planes[:, down : down + rows * step, margin + across : margin + across + width].reshape(
                5, rows, step, width
            )
            for down, across in ((0, 0), *NEIGHBOURS)
        )
        columns = np.empty((22, rows, width), np.float32)
        here[:2].sum(axis=2, out=columns[:2])
        for index, there in enumerate(neighbours):
            np.einsum("prsw,prsw->prw", here, there, out=columns[2 + index :: 4])
        cells = columns.reshape(-1, step) @ np.ones(step, np.float32)  # sum() is slow on so short an axis
        sums[:, first : first + rows] = cells.reshape(22, rows, -1)
    return sums
