"""Descriptors folded onto their mirror images.

A face flipped left to right is a face, so each weight is tied to that of its mirror feature. That has the
effect of adding every window's mirror image to the training set, yet halves its size.
"""

import numpy as np

from ...detectors.features.windows import HOG_LENGTH, QUALHOG_LENGTH, mirror_order

_FIRST = np.flatnonzero(np.arange(QUALHOG_LENGTH) <= mirror_order())
_SECOND = mirror_order()[_FIRST]
_SHARE = np.where(_FIRST == _SECOND, 0.5, 0.5**0.5).astype(np.float32)  # keeps the weights' norm

FOLDED_HOG, FOLDED_QUALHOG = HOG_LENGTH // 2, len(_FIRST)


def fold(descriptors: np.ndarray) -> np.ndarray:
    """(N, 1162) from (N, 2304); HOG still comes first."""
    return (descriptors.take(_FIRST, axis=1) + descriptors.take(_SECOND, axis=1)) * _SHARE


def unfold(folded: np.ndarray) -> np.ndarray:
    """The symmetric HOG or QualHOG vector with this fold. As weights, it gives the same scores."""
    return spread(folded / (2 * _SHARE[: len(folded)]))


def spread(values: np.ndarray) -> np.ndarray:
    """Each folded feature's value, at both features that it came from."""
    whole = np.empty(HOG_LENGTH if len(values) == FOLDED_HOG else QUALHOG_LENGTH)
    whole[_FIRST[: len(values)]] = whole[_SECOND[: len(values)]] = values
    return whole
