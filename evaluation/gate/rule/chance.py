"""How far the choice of images alone can move a difference. `shares` are the units' shares of a drop."""

import math
from statistics import NormalDist

import numpy as np

from ...metrics.ranking import standard_error
from ..evidence.groups import FEWEST_UNITS


def students_t(confidence: float, units: int) -> float:
    from scipy.special import stdtrit  # slow to import, and an unchanged model does not need it

    return float(stdtrit(max(units - 1, 1), confidence))


def chance_allowance(shares: np.ndarray, deviations: float) -> float:
    """So many standard errors, estimated from the gains alone.

    Equal models lose as they gain. Were the losses counted too, further damage would widen its own allowance.
    """
    gains = shares[shares < 0].astype(float)
    if not len(gains):
        return 0
    changed = max(int(np.count_nonzero(shares)), FEWEST_UNITS)
    return students_t(NormalDist().cdf(deviations), changed) * math.sqrt(2 * (gains**2).sum())


def margin_of_error(shares: np.ndarray, confidence: float = 0.95) -> float:
    """How far from the sum of the shares its one-sided bound lies."""
    if not shares.any():
        return 0
    return students_t(confidence, len(shares)) * float(standard_error(shares - shares.mean()))


def upper_bound(drop: float, shares: np.ndarray) -> float:
    """With 95% confidence. It cannot exceed that of the losses alone, however the gains vary."""
    losses = shares.clip(min=0)
    return min(drop + margin_of_error(shares), float(losses.sum()) + margin_of_error(losses))
