"""One model from its training windows."""

from collections.abc import Callable
from functools import cache

import numpy as np

from ...detectors.features.windows import HOG_LENGTH
from ...detectors.models.classifier import Classifier, stack
from ..metrics.ranking import precision_recall_area
from .mirror import FOLDED_HOG, FOLDED_QUALHOG, fold, spread, unfold
from .patches import Patches
from .svm import LinearSvm

FOLDS = 3
COSTS = tuple(10 ** (exponent / 2) for exponent in range(-8, 1))
FIRST_COST = 10**-2.5
"""C before there are hard negatives, and where the search for C starts."""
HARD_IMPORTANCE = 0.1
"""Hard negatives are far commoner here than in an image. At full weight they crowd out turned faces."""

_WORTHWHILE = 0.002  # of AUPR: a larger C has to gain this much, as it generalises less safely
_NSS_SHRINK = 4  # standardised NSS features would outweigh HOG's, which lie in 0..0.5
_INTERCEPT = 10  # the constant feature; the larger it is, the less the bias is regularised


def fit_first(parts: list[Patches], descriptor: str) -> Classifier:
    """The model that looks for hard negatives."""
    problem = _Problem(parts, descriptor)
    solver = LinearSvm(problem.features, problem.is_face, np.ones(len(problem.scenes)))
    return problem.classifier(solver.fit(FIRST_COST), {"C": FIRST_COST})


def fit_final(
    parts: list[Patches], hard: list[Patches], descriptor: str, folds: np.ndarray, first: Classifier
) -> Classifier:
    """The model with the C of the best cross-validated AUPR. `folds` has one entry per scene."""
    problem = _Problem(parts + hard, descriptor)
    counts = [sum(len(part.scenes) for part in group) for group in (parts, hard)]
    importance = np.repeat([1, HARD_IMPORTANCE], counts)
    start = problem.weights_of(first)
    held_out = [folds[problem.scenes] == index for index in range(FOLDS)]
    solvers = [LinearSvm(problem.features, problem.is_face, importance, start) for _ in held_out]
    faces = np.bincount(problem.scenes, problem.is_face)

    @cache
    def validated(index: int) -> float:
        scores = np.empty(len(problem.scenes))
        for solver, rows in zip(solvers, held_out, strict=True):
            solver.fit(COSTS[index], ~rows)
            scores[rows] = solver.scores[rows]
        return precision_recall_area(
            scores, problem.is_face, problem.scenes, faces, weights=importance
        ).stepwise

    best = _climb(lambda index: validated(index) - _WORTHWHILE * index, COSTS.index(FIRST_COST))
    training = {
        "C": COSTS[best],
        "cross_validated_aupr": validated(best),
        "faces": int(faces.sum()),
        "random_negatives": counts[0] - int(faces.sum()),
        "hard_negatives": counts[1],
    }
    return problem.classifier(solvers[0].fit(COSTS[best]), training)


def _climb(quality: Callable[[int], float], index: int) -> int:
    """Walk along COSTS while that helps, which spares the fits at the grid's far ends."""
    for step in (-1, 1):
        while 0 <= index + step < len(COSTS) and quality(index) < quality(index + step):
            index += step
    return index


class _Problem:
    """The matrix that the solver sees: folded features with NSS scaled, and a constant."""

    def __init__(self, parts: list[Patches], descriptor: str) -> None:
        self.is_face = np.concatenate([part.is_face for part in parts])
        self.scenes = np.concatenate([part.scenes for part in parts])
        length = FOLDED_HOG if descriptor == "HOG" else FOLDED_QUALHOG
        self.features = np.empty((len(self.scenes), length + 1), np.float32)
        np.concatenate([part.features[:, :length] for part in parts], out=self.features[:, :-1])
        self.features[:, -1] = _INTERCEPT
        statistics = self.features[:, FOLDED_HOG:-1]
        self._mean = statistics.mean(axis=0, dtype=np.float64)
        self._scale = np.maximum(statistics.std(axis=0, dtype=np.float64), 1e-4) * _NSS_SHRINK
        statistics[:] = (statistics - self._mean) / self._scale

    def classifier(self, weights: np.ndarray, training: dict[str, float]) -> Classifier:
        hog = np.zeros(FOLDED_HOG)
        mean, scale = unfold(np.r_[hog, self._mean]), spread(np.r_[hog, self._scale])
        bias = float(weights[-1] * _INTERCEPT)
        return Classifier(unfold(weights[:-1]), bias, mean[HOG_LENGTH:], scale[HOG_LENGTH:], training)

    def weights_of(self, classifier: Classifier) -> np.ndarray:
        """The solver's weights that give a classifier's scores, though its NSS scaling is another."""
        weights, bias = stack([classifier])
        folded = fold(weights.T)[0, : self.features.shape[1] - 1].astype(np.float64)
        bias = bias[0] + folded[FOLDED_HOG:] @ self._mean
        folded[FOLDED_HOG:] *= self._scale
        return np.r_[folded, bias / _INTERCEPT]
