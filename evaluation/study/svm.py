"""A linear SVM with LIBLINEAR's default objective, solved by Newton's method (Keerthi and DeCoste 2005).

LIBLINEAR copies its data at 16 bytes a value and starts every fit anew. This reads float32 in place,
and keeps its weights and Hessian from one fit to the next, which is most of a cross-validation's work.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import brentq

_TOLERANCE = 1e-4  # of the objective: a step that gains less is the last
_MAX_STEPS = 100
_ROWS_AT_ONCE = 4096


class LinearSvm:
    """Minimises ½|w|² + C Σ importance · max(0, 1 − y w·x)². For a bias, add a constant feature."""

    def __init__(
        self,
        features: np.ndarray,
        is_face: np.ndarray,
        importance: np.ndarray,
        start: np.ndarray | None = None,
    ) -> None:
        self._features = features
        self._labels = np.where(is_face, 1.0, -1.0) * np.sqrt(importance)
        self._summed = np.zeros(len(features), bool)
        self._gram = np.zeros((features.shape[1],) * 2)
        self.weights = np.zeros(features.shape[1]) if start is None else start
        self.scores = self._times(self.weights)
        """Of every row, whether or not the last fit used it."""

    def fit(self, cost: float, rows: np.ndarray | None = None) -> np.ndarray:
        """The weights for C = `cost` on the rows of a mask, by default all."""
        labels = self._labels if rows is None else self._labels * rows
        for _ in range(_MAX_STEPS):
            slack = np.abs(labels) - labels * self.scores
            loss = np.maximum(slack, 0)
            pull = (labels * loss).astype(np.float32) @ self._features
            gradient = self.weights - 2 * cost * pull
            direction = -self._solve(slack > 0, cost, gradient)
            objective = self.weights @ self.weights / 2 + cost * (loss @ loss)
            change = self._times(direction)
            step = _best_step(self.weights, direction, slack, labels * change, cost)
            self.weights = self.weights + step * direction
            self.scores = self.scores + step * change
            if -(gradient @ direction) / 2 <= _TOLERANCE * objective:
                return self.weights
        raise ArithmeticError(f"the SVM with C = {cost:g} did not converge in {_MAX_STEPS} steps")

    def _times(self, weights: np.ndarray) -> np.ndarray:
        return (self._features @ weights.astype(np.float32)).astype(np.float64)

    def _solve(self, active: np.ndarray, cost: float, gradient: np.ndarray) -> np.ndarray:
        """The inverse Hessian times `gradient`. With few rows in the margin, by Woodbury's identity."""
        if np.count_nonzero(active) < len(gradient) * 0.6:
            part = self._features[active] * self._labels[active, None]
            inner = _solve_shifted(part @ part.T, cost, part @ gradient) if len(part) else np.empty(0)
            return gradient - 2 * cost * (inner @ part)
        return _solve_shifted(self._gram_of(active), cost, gradient)

    def _gram_of(self, active: np.ndarray) -> np.ndarray:
        """XᵀX over the rows inside the margin, from the rows that have entered or left it."""
        if np.count_nonzero(active != self._summed) > np.count_nonzero(active):
            self._gram[:] = 0
            self._summed[:] = False
        for update, mask in ((np.add, active & ~self._summed), (np.subtract, self._summed & ~active)):
            indices = np.flatnonzero(mask)
            for first in range(0, len(indices), _ROWS_AT_ONCE):
                batch = indices[first : first + _ROWS_AT_ONCE]
                part = self._features[batch]
                part *= self._labels[batch, None].astype(np.float32)
                update(self._gram, part.T @ part, out=self._gram)
        self._summed = active
        return self._gram


def _solve_shifted(gram: np.ndarray, cost: float, vector: np.ndarray) -> np.ndarray:
    """(I + 2C · gram)⁻¹ vector."""
    matrix = 2 * cost * gram
    matrix.flat[:: len(matrix) + 1] += 1
    return cho_solve(cho_factor(matrix.T, overwrite_a=True, check_finite=False), vector, check_finite=False)


def _best_step(
    weights: np.ndarray, direction: np.ndarray, slack: np.ndarray, gain: np.ndarray, cost: float
) -> float:
    """Where the objective is least along `direction`, up to twice Newton's step."""

    def slope(step: float) -> float:
        loss = np.maximum(slack - step * gain, 0)
        return float((weights + step * direction) @ direction - 2 * cost * (loss @ gain))

    if slope(0) >= 0:
        return 0
    return 2 if slope(2) <= 0 else float(brentq(slope, 0, 2, xtol=1e-3))  # pyright: ignore[reportArgumentType]
