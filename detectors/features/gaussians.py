"""Generalised Gaussians, fitted by moment matching (Sharifi and Leon-Garcia 1995; Lasmar et al. 2009)."""

import math
from functools import cache

import numpy as np

_STEPS = 1 << 17
_TINY = 1e-12  # keeps the fit of a flat window finite: its shape is the least and its widths are 0


@cache
def _table() -> np.ndarray:
    """(3, steps): shape, width ÷ deviation and mean ÷ width, at even steps of E[|x|]² ÷ E[x²] in 0..1.

    Indexing this is several times as fast as searching the usual grid of shapes.
    """
    shapes = np.arange(200, 10_001) / 1000
    first, second, third = (np.array([math.gamma(order / shape) for shape in shapes]) for order in (1, 2, 3))
    ratios = second**2 / (first * third)
    nearest = np.searchsorted((ratios[1:] + ratios[:-1]) / 2, (np.arange(_STEPS) + 0.5) / _STEPS)
    return np.stack([shapes, np.sqrt(first / third), second / first]).astype(np.float32).take(nearest, axis=1)


def _look_up(ratio: np.ndarray) -> np.ndarray:
    return _table().take((ratio * _STEPS).astype(np.intp), axis=1, mode="clip")


def fit_symmetric(absolute: np.ndarray, square: np.ndarray) -> np.ndarray:
    """(2, ...) shape and width, from the means of |x| and x²."""
    shape, width, _ = _look_up(absolute**2 / (square + _TINY))
    return np.stack([shape, width * np.sqrt(np.maximum(square, 0))])


def fit_asymmetric(moments: np.ndarray) -> np.ndarray:
    """(4, ...) shape, mean, left width and right width.

    `moments` is (5, ...): the means of |x|, x², x·|x|, |sign x| and sign x. See `moment_planes`.
    """
    absolute, square, signed_square, nonzero, sign = moments
    left = _deviation(square - signed_square, nonzero - sign)
    right = _deviation(square + signed_square, nonzero + sign)
    balance = np.minimum(left, right) / (np.maximum(left, right) + _TINY)
    correction = (balance**2 * balance + 1) * (balance + 1) / (balance**2 + 1) ** 2
    shape, width, mean = _look_up(absolute**2 / (square + _TINY) * correction)
    return np.stack([shape, (right - left) * width * mean, left * width, right * width])


def moment_planes(values: np.ndarray) -> np.ndarray:
    """(5, ...) float32 |x|, x², x·|x|, |sign x| and sign x.

    Each is multiplicative, so the planes of a product of neighbours are the products of their planes.
    """
    planes: np.ndarray = np.empty((5, *values.shape), np.float32)
    np.abs(values, out=planes[0])
    np.square(values, out=planes[1])
    np.multiply(values, planes[0], out=planes[2])
    np.not_equal(values, 0, out=planes[3])
    np.copysign(planes[3], values, out=planes[4])
    return planes


def _deviation(square: np.ndarray, share: np.ndarray) -> np.ndarray:
    """The root mean square of the values on one side of zero, or 0 if there are none."""
    return np.sqrt(np.divide(np.maximum(square, 0), share, out=np.zeros_like(square), where=share > 0))
