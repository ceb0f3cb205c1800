"""From boxes to a dataset's metrics."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...detectors.boxes import ranked
from .areas import covered_areas
from .matching import FALSE, IGNORED, match
from .ranking import average_precision

FOLDS = 5
AREA_METRICS = ("area_iou", "area_precision", "area_recall")
GATED_METRICS = (*AREA_METRICS, "recall", "f1", "ap50")
METRICS = (*AREA_METRICS, "precision", "recall", "f1", "ap50", "false_positives_per_image")


@dataclass(frozen=True)
class ImageScore:
    detections: np.ndarray
    """Best score first."""
    matches: np.ndarray
    """Per detection: the index of its face, `FALSE` or `IGNORED`."""
    faces: int
    area: tuple[float, float, float] | None
    """Area IoU, precision and recall. None where the image has no face pixels."""

    @property
    def found(self) -> np.ndarray:
        """Per face, whether a detection matched it."""
        found = np.zeros(self.faces, bool)
        found[self.matches[self.matches >= 0]] = True
        return found

    @property
    def false_boxes(self) -> np.ndarray:
        return self.detections[self.matches == FALSE]


@dataclass(frozen=True)
class Summary:
    metrics: dict[str, float]
    spread: dict[str, float]
    """The area metrics' standard deviation over the folds."""
    influence: dict[str, np.ndarray]
    """Per gated metric, each image's influence on it; see `ranking`."""
    found: np.ndarray
    """Per image, how many faces were found."""


def score_image(
    faces: np.ndarray, ignored: np.ndarray, detections: np.ndarray, width: int, height: int
) -> ImageScore:
    """Score (N, 5) detections against (F, 4) faces and (I, 4) ignore regions."""
    detections = ranked(np.asarray(detections, float).reshape(-1, 5))
    area = None
    if len(faces):
        both, labelled, detected = covered_areas(faces, ignored, detections, width, height)
        if labelled:
            area = both / (labelled + detected - both), both / max(detected, 1), both / labelled
    return ImageScore(detections, match(faces, ignored, detections), len(faces), area)


def summarise(scores: Sequence[ImageScore], keys: Sequence[str] | None = None) -> Summary:
    """The metrics of a dataset. Images are dealt to the folds in the order of their `keys`, if given."""
    metrics, spread, influence = _area_metrics(scores, keys)
    faces = np.array([score.faces for score in scores])
    images = np.repeat(np.arange(len(scores)), [len(score.matches) for score in scores])
    matches = np.concatenate([score.matches for score in scores])
    counted = matches != IGNORED
    images, hits = images[counted], matches[counted] >= 0
    found, taken = np.bincount(images, hits, len(scores)), np.bincount(images, minlength=len(scores))

    metrics["precision"], _ = _ratio(found, taken)
    metrics["recall"], influence["recall"] = _ratio(found, faces)
    metrics["f1"], influence["f1"] = _ratio(2 * found, faces + taken)
    confidence = np.concatenate([score.detections[:, 4] for score in scores])[counted]
    metrics["ap50"], influence["ap50"] = average_precision(confidence, hits, images, faces, interpolated=True)
    metrics["false_positives_per_image"] = float((taken - found).mean())
    return Summary(metrics, spread, influence, found)


def _ratio(above: np.ndarray, below: np.ndarray) -> tuple[float, np.ndarray]:
    total = max(below.sum(), 1)
    value = float(above.sum() / total)
    return value, (above - value * below) / total


def _area_metrics(
    scores: Sequence[ImageScore], keys: Sequence[str] | None
) -> tuple[dict[str, float], dict[str, float], dict[str, np.ndarray]]:
    members = [index for index, score in enumerate(scores) if score.area is not None]
    if keys is not None:
        members.sort(key=keys.__getitem__)
    mean, deviation, influence = np.zeros(3), np.zeros(3), np.zeros((3, len(scores)))
    if members:
        values = np.array([scores[index].area for index in members])
        folds = np.array([values[fold::FOLDS].mean(axis=0) for fold in range(min(FOLDS, len(members)))])
        mean, deviation = folds.mean(axis=0), folds.std(axis=0)
        influence[:, members] = (values - values.mean(axis=0)).T / len(members)
    return (
        dict(zip(AREA_METRICS, mean.tolist(), strict=True)),
        dict(zip(AREA_METRICS, deviation.tolist(), strict=True)),
        dict(zip(AREA_METRICS, influence, strict=True)),
    )
