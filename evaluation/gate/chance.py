"""Whether a loss is more than chance, and how large it could be."""

import math
from statistics import NormalDist

import numpy as np

from ..metrics.ranking import standard_error

_MOST_EXACT = 400
"""With more values than this, the normal distribution stands in for the exact one."""
_STEPS_PER_TYPICAL_VALUE = 32
_Z_95 = 1.645


def chance_of(values: np.ndarray) -> float:
    """How likely a sum this high would be if each image's value were as likely to have the other sign.

    That is so for two equally good models. Making any image worse never raises the result, so further damage
    cannot excuse a loss, as it does when a loss is divided by its own standard error.
    """
    values = values[values != 0].astype(float)
    if not len(values):
        return 1.0
    length = math.sqrt((values**2).sum())
    if len(values) > _MOST_EXACT or values.sum() <= 0:
        return NormalDist().cdf(-values.sum() / length)
    # The sum is at least as high whenever the values that count against it add up to no more than they do.
    step = length / math.sqrt(len(values)) / _STEPS_PER_TYPICAL_VALUE
    sizes = np.ceil(np.abs(values) / step).astype(int)
    against = sizes[values < 0].sum()
    chances = np.zeros(against + 1)
    chances[0] = 1
    for size in sizes.tolist():
        if size <= against:
            chances[size:] = chances[size:] + chances[:-size]
        chances /= 2
    return float(chances.sum())


def margin_95(shares: np.ndarray) -> float:
    """How far above the sum of these shares its one-sided 95% bound lies."""
    freedom = max(len(shares) - 1, 1)
    students_t = _Z_95 * (1 + (_Z_95**2 + 1) / (4 * freedom))  # the first term of its series
    return students_t * float(standard_error(shares - shares.mean()))


def upper_bound(drop: float, shares: np.ndarray) -> float:
    """Of a drop, with 95% confidence. It cannot exceed that of the losses alone, however the gains vary."""
    losses = shares.clip(min=0)
    return min(drop + margin_95(shares), float(losses.sum()) + margin_95(losses))
