"""Scores at each level -> the quantities that figures and tables show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..metrics.ranking import precision_recall_area
from ..metrics.summary import FOLDS
from .bins import BINS_PER_DISTORTION, OVERALL_BINS, niqe_bins, niqe_note
from .plan import CLEAN, LABELS, SPECIFIC, Level, mild_to_harsh
from .scores import LevelScores


@dataclass(frozen=True)
class Curve:
    """AUPR against NIQE, one entry per bin."""

    niqe: list[float]
    aupr: list[float]
    spread: list[float]
    """The standard deviation over folds of images."""


class Findings:
    """Whichever levels were measured, all on one dataset. A distortion of None stands for all three."""

    def __init__(self, levels: Mapping[Level, LevelScores]) -> None:
        self.scores = levels
        self.distortions = [name for name in LABELS if self.levels(name)]
        measured = [levels[level] for level in (CLEAN, *self.levels(None)) if level in levels]
        self.models = set.intersection(*(set(each.models) for each in measured)) if measured else set()
        self._auprs: dict[tuple[str, Level], tuple[float, np.ndarray]] = {}
        self._curves: dict[tuple[str, str | None], Curve] = {}

    def levels(self, distortion: str | None) -> list[Level]:
        return [
            level
            for name in ([distortion] if distortion else LABELS)
            for level in mild_to_harsh(name, [level for each, level in self.scores if each == name])
        ]

    def aupr(self, model: str, levels: Sequence[Level]) -> tuple[float, np.ndarray]:
        """The mean over levels, and each image's influence on it: an image is one unit at all levels."""
        for level in levels:
            if (model, level) not in self._auprs:
                self._auprs[model, level] = self.scores[level].aupr(model)
        values, influences = zip(*(self._auprs[model, level] for level in levels), strict=True)
        return float(np.mean(values)), np.stack(influences).mean(axis=0)

    def best_specific(self, descriptor: str, distortion: str) -> str | None:
        """Of the models trained on this distortion alone, the one with the best mean AUPR on it."""
        names = [name for each in SPECIFIC[distortion] if (name := f"{descriptor}-{each}") in self.models]
        return max(names, key=lambda name: self.aupr(name, self.levels(distortion))[0], default=None)

    def note(self, distortion: str | None) -> str:
        parts = self._parts(distortion)
        return niqe_note(np.concatenate([part.niqe for part in parts]), parts[0].niqe_is_fitted)

    def curve(self, model: str, distortion: str | None) -> Curve:
        if (model, distortion) not in self._curves:
            most = BINS_PER_DISTORTION if distortion else OVERALL_BINS
            self._curves[model, distortion] = _binned(self._parts(distortion), model, most)
        return self._curves[model, distortion]

    def _parts(self, distortion: str | None) -> list[LevelScores]:
        return [self.scores[level] for level in self.levels(distortion)]


def _binned(parts: list[LevelScores], model: str, most: int) -> Curve:
    niqe, faces, negatives, is_face = (
        np.concatenate([getattr(part, field) for part in parts])
        for field in ("niqe", "faces", "negatives", "is_face")
    )
    scores = np.concatenate([part.of(model) for part in parts])
    fold = np.concatenate([part.images % FOLDS for part in parts])
    odds = negatives.sum() / faces.sum()
    curve = Curve([], [], [])
    for members in niqe_bins(niqe, most, faces, negatives):
        rows = np.flatnonzero(np.repeat(np.isin(np.arange(len(niqe)), members), faces + negatives))
        folds = [rows[fold[rows] == index] for index in range(FOLDS)]
        values = [
            _aupr_at_odds(scores[part], is_face[part], odds)
            for part in (rows, *folds)
            if 0 < is_face[part].sum() < len(part)
        ]
        curve.niqe.append(float(niqe[members].mean()))
        curve.aupr.append(values[0])
        curve.spread.append(float(np.std(values[1:])) if values[1:] else 0.0)
    return curve


def _aupr_at_odds(scores: np.ndarray, is_face: np.ndarray, odds: float) -> float:
    """AUPR with negatives weighted to `odds` per face. Otherwise a bin rich in faces would look better."""
    faces = is_face.sum()
    weights = np.where(is_face, 1, odds * faces / (len(is_face) - faces))
    images = np.zeros(len(scores), int)
    return precision_recall_area(scores, is_face, images, np.array([faces]), weights=weights).stepwise
