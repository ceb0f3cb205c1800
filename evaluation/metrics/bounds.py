"""Confidence bounds on a ratio of sums, such as recall, whose terms come in correlated units.

The test is Gaffke's: each unit gets a random exponential weight, and so does one further unit that is as bad
as can be. So a sample without a miss proves no more than its number of units allows. With one face to a
unit, the bounds are exactly Clopper and Pearson's.

Arrays have one entry per unit along their last axis, and any axes before it are so many separate ratios.
"""

from typing import NamedTuple

import numpy as np

_HALVINGS = 20
_CAUTION = 3
"""Chosen with benchmarks/answers.py, on the detector that loses its crowds first."""


class Ratio(NamedTuple):
    above: np.ndarray
    below: np.ndarray
    """A unit with nothing here and nothing `above` does not count."""

    @property
    def value(self) -> np.ndarray:
        return _share(self.above.sum(axis=-1), self.below.sum(axis=-1))

    def p_value(self, least: float | np.ndarray, *, worst: float = 0) -> np.ndarray:
        """Of the hypothesis that the ratio is at most `least`. A unit's own is never under `worst`."""
        from scipy.special import betainc  # slow to import

        least = np.asarray(least, float)
        excess = self.above - least[..., None] * self.below
        over, under = excess.clip(min=0), -excess.clip(max=0)
        unseen = np.maximum(least - worst, 0) * self._further_size(excess)
        gain, gain_squares = over.sum(axis=-1), (over**2).sum(axis=-1)
        loss, loss_squares = under.sum(axis=-1) + unseen, (under**2).sum(axis=-1) + unseen**2
        # Either weighted sum is about gamma, and one exceeds the other as a beta variable does a value.
        gain_scale, loss_scale = _share(gain_squares, gain), _share(loss_squares, loss)
        chance = betainc(
            _share(gain, gain_scale), _share(loss, loss_scale), _share(loss_scale, gain_scale + loss_scale)
        )
        return np.where((gain > 0) & self.below.any(axis=-1), np.where(loss > 0, chance, 0), 1)

    def _further_size(self, excess: np.ndarray) -> np.ndarray:
        """That of the average unit, and up to that of the unit that the average face is in.

        A sample whose few crowds did well looks too sure. So the further unit becomes a crowd as the units,
        whatever their size, come to fall short as much as they exceed.
        """
        total, own = self.below.sum(axis=-1), _share(excess, self.below)
        usual = _share(total, np.count_nonzero(self.below, axis=-1))
        crowd = _share((self.below**2).sum(axis=-1), total)
        nearness = _share(-own.clip(max=0).sum(axis=-1), own.clip(min=0).sum(axis=-1))
        return usual + (crowd - usual) * np.minimum(_CAUTION * nearness, 1)

    def lower_bound(self, confidence: float, *, worst: float = 0) -> np.ndarray:
        high = self.value
        low = np.minimum(high, worst)
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            is_sure = self.p_value(middle, worst=worst) <= 1 - confidence
            low, high = np.where(is_sure, middle, low), np.where(is_sure, high, middle)
        return low

    def upper_bound(self, confidence: float, *, most: float = 1) -> np.ndarray:
        """`most` is the highest ratio that one unit can have."""
        return 0 - Ratio(-self.above, self.below).lower_bound(confidence, worst=-most)

    def interval(self, confidence: float = 0.95) -> tuple[np.ndarray, np.ndarray]:
        either = (1 + confidence) / 2
        return self.lower_bound(either), self.upper_bound(either)


def difference_bounds(shares: Ratio, confidence: float) -> np.ndarray:
    """Of K shares on the same units: at [i, j], the one-sided lower bound on share i less share j.

    It joins the bounds of the two, as Newcombe's interval does, and allows for their correlation.
    """
    values = shares.value
    down = (values - shares.lower_bound(confidence))[:, None]
    up = (shares.upper_bound(confidence) - values)[None, :]
    residuals = shares.above - values[:, None] * shares.below
    products = residuals @ residuals.T
    units = np.count_nonzero(shares.below, axis=-1)
    # The further unit of each is in neither's products, which keeps a few units from cancelling out.
    spreads = np.sqrt(products.diagonal() + _share((shares.below**2).sum(axis=-1), units))
    correlation = _share(products, np.outer(spreads, spreads))
    return values[:, None] - values[None, :] - np.sqrt(down**2 + up**2 - 2 * correlation * down * up)


def _share(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """Zero where there is nothing to divide by."""
    return above / np.where(below > 0, below, np.inf)
