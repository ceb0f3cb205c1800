"""From boxes to a dataset's metrics."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...detectors.boxes import no_boxes, ranked
from .areas import covered_areas
from .cover import Cover
from .matching import FALSE, IGNORED, match
from .ranking import precision_recall_area

FOLDS = 5
AREA_METRICS = ("area_iou", "area_precision", "area_recall")
METRICS = (*AREA_METRICS, "precision", "recall", "f1", "ap50", "false_positives_per_image")


@dataclass(frozen=True)
class ImageScore:
    detections: np.ndarray
    """Best score first, with any points."""
    matches: np.ndarray
    """Per detection: the index of its face, `FALSE` or `IGNORED`."""
    faces: int
    area: tuple[float, float, float] | None
    """Area IoU, precision and recall. None where the image has no face pixels."""
    out_of_view: int = 0
    """How many of the faces cannot be found, and do not count."""
    cover: Cover | None = None
    """If it is given, it says which faces are found and which boxes are false."""

    @cached_property
    def finders(self) -> np.ndarray:
        """Per face, the index of the detection that finds it, or -1."""
        if self.cover:
            return np.where(self.cover.found, self.cover.finders, -1)
        finders, hits = np.full(self.faces, -1), np.flatnonzero(self.matches >= 0)
        finders[self.matches[hits]] = hits
        return finders

    @cached_property
    def found(self) -> np.ndarray:
        """Per face."""
        return self.finders >= 0

    @property
    def false(self) -> np.ndarray:
        """Per detection."""
        return self.cover.far if self.cover else self.matches == FALSE

    @property
    def false_boxes(self) -> np.ndarray:
        return self.detections[self.false]


@dataclass(frozen=True)
class Summary:
    """A dataset's metrics. The arrays have one entry per image."""

    metrics: dict[str, float]
    spread: dict[str, float]
    """The area metrics' standard deviation over the folds."""
    found: np.ndarray
    """How many boxes matched a face."""
    false: np.ndarray
    """How many matched none."""
    parts: dict[str, np.ndarray]
    """Each image's part of each metric that is no count of boxes. The parts sum to about the metric."""


def score_image(
    faces: np.ndarray,
    ignored: np.ndarray,
    detections: np.ndarray,
    width: int,
    height: int,
    in_view: np.ndarray | None = None,
) -> ImageScore:
    """Score rows of detections against (F, 4) faces and (I, 4) ignore regions. See `Sample.in_view`."""
    if in_view is not None and not in_view.all():
        score = score_image(faces[in_view], ignored, detections, width, height)
        matches, hits = score.matches.copy(), score.matches >= 0
        matches[hits] = np.flatnonzero(in_view)[matches[hits]]
        return replace(score, matches=matches, faces=len(faces), out_of_view=len(faces) - score.faces)
    detections = ranked(np.asarray(detections, float)) if len(detections) else no_boxes()
    area = None
    if len(faces):
        both, labelled, detected = covered_areas(faces, ignored, detections, width, height)
        if labelled:
            area = both / (labelled + detected - both), both / max(detected, 1), both / labelled
    return ImageScore(detections, match(faces, ignored, detections), len(faces), area)


def summarise(scores: Sequence[ImageScore], keys: Sequence[str] | None = None) -> Summary:
    """The metrics of a dataset. Images are dealt to the folds in the order of their `keys`, if given."""
    metrics, spread, parts = _area_metrics(scores, keys)
    faces = np.array([score.faces - score.out_of_view for score in scores])
    images = np.repeat(np.arange(len(scores)), [len(score.matches) for score in scores])
    matches = np.concatenate([score.matches for score in scores])
    confidence = np.concatenate([score.detections[:, 4] for score in scores])
    counted = matches != IGNORED
    images, hits, confidence = images[counted], matches[counted] >= 0, confidence[counted]
    found = np.bincount(images[hits], minlength=len(scores))
    false = np.bincount(images[~hits], minlength=len(scores))

    ranking = precision_recall_area(confidence, hits, images, faces)
    parts["ap50"] = ranking.influence + ranking.stepwise * faces / max(faces.sum(), 1)
    metrics["precision"] = float(found.sum() / max(len(hits), 1))
    metrics["recall"] = float(found.sum() / max(faces.sum(), 1))
    metrics["f1"] = float(2 * found.sum() / max(faces.sum() + len(hits), 1))
    metrics["ap50"] = ranking.interpolated
    metrics["false_positives_per_image"] = float(false.mean())
    parts["recall"] = found / max(faces.sum(), 1)
    if scores[0].cover:
        covered = _cover_parts(scores, faces)
        metrics |= {name: round(float(values.sum()), 12) for name, values in covered.items()}
        metrics["false_positives_per_image"] = float(np.mean([score.false.sum() for score in scores]))
        parts |= covered
    return Summary(metrics, spread, found, false, parts)


def ratios_of(scores: Sequence[ImageScore], summary: Summary) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Each metric as a ratio of two sums over the images. For AP that holds to first order."""
    faces = np.array([score.faces - score.out_of_view for score in scores], float)
    images, boxes = np.ones(len(scores)), summary.found + summary.false
    belows = dict.fromkeys(AREA_METRICS, images * [score.area is not None for score in scores])
    belows |= {"recall": faces, "ap50": faces, "excess_cover": images, "images_covered": images * (faces > 0)}
    return {name: (parts * belows[name].sum(), belows[name]) for name, parts in summary.parts.items()} | {
        "precision": (summary.found, boxes),
        "f1": (2 * summary.found, faces + boxes),
        "false_positives_per_image": (summary.false, images),
    }


def _cover_parts(scores: Sequence[ImageScore], faces: np.ndarray) -> dict[str, np.ndarray]:
    found = np.array([score.found.sum() for score in scores])
    return {
        "recall": found / max(faces.sum(), 1),
        "excess_cover": np.array([score.cover.excess for score in scores if score.cover]) / len(scores),
        "images_covered": ((found == faces) & (faces > 0)) / max(np.count_nonzero(faces), 1),
    }


def _area_metrics(
    scores: Sequence[ImageScore], keys: Sequence[str] | None
) -> tuple[dict[str, float], dict[str, float], dict[str, np.ndarray]]:
    members = [index for index, score in enumerate(scores) if score.area is not None]
    if keys is not None:
        members.sort(key=keys.__getitem__)
    mean, deviation, parts = np.zeros(3), np.zeros(3), np.zeros((3, len(scores)))
    if members:
        values = np.array([scores[index].area for index in members])
        folds = np.array([values[fold::FOLDS].mean(axis=0) for fold in range(min(FOLDS, len(members)))])
        mean, deviation = folds.mean(axis=0), folds.std(axis=0)
        parts[:, members] = values.T / len(members)
    return (
        dict(zip(AREA_METRICS, mean.tolist(), strict=True)),
        dict(zip(AREA_METRICS, deviation.tolist(), strict=True)),
        dict(zip(AREA_METRICS, parts, strict=True)),
    )
