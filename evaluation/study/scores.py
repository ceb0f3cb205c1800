"""What the study measures at one level."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..metrics.ranking import precision_recall_area
from .arrays import Arrays


@dataclass(frozen=True, eq=False)
class LevelScores(Arrays):
    """Every model's score of every test window. Windows go image by image, each image's faces first."""

    models: tuple[str, ...]
    scores: np.ndarray
    """(models, windows) float32."""
    faces: np.ndarray
    """Per image, as are `negatives` and `niqe`."""
    negatives: np.ndarray
    niqe: np.ndarray
    """NaN where it is undefined."""
    niqe_is_fitted: bool

    @cached_property
    def images(self) -> np.ndarray:
        """The image of each window."""
        return np.repeat(np.arange(len(self.faces)), self.faces + self.negatives)

    @cached_property
    def is_face(self) -> np.ndarray:
        return np.repeat(
            [True, False] * len(self.faces), np.column_stack([self.faces, self.negatives]).ravel()
        )

    def of(self, model: str) -> np.ndarray:
        return self.scores[self.models.index(model)]

    def aupr(self, model: str) -> tuple[float, np.ndarray]:
        """The area under the precision-recall curve, and each image's influence on it."""
        area = precision_recall_area(self.of(model), self.is_face, self.images, self.faces)
        return area.stepwise, area.influence

    def mean_niqe(self) -> float | None:
        defined = self.niqe[np.isfinite(self.niqe)]
        return float(defined.mean()) if len(defined) else None
