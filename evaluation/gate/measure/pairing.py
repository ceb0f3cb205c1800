"""A candidate and one reference, with what all the levels of their comparison share."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...baselines import unpack
from ...config import Case
from ...datasets import Sample
from ...inference import DistortedImages
from ...metrics import ImageScore, summarise
from ...metrics.matching import IGNORED
from ..evidence import (
    Evidence,
    ImageComparison,
    Labelling,
    agreed_labels,
    compare,
    compare_image,
    estimate_reference,
    for_whole_dataset,
)
from .reference import Reference


class Compared(NamedTuple):
    evidence: Evidence
    images: list[ImageComparison]


class Pairing:
    """`clean` is the reference on the clean images, or None if it has no usable baseline there."""

    def __init__(self, images: DistortedImages, labelling: Labelling, clean: Reference | None) -> None:
        self._images, self.labelling, self._clean = images, labelling, clean

    def score(self, case: Case, detections: Mapping[int, np.ndarray]) -> dict[int, ImageScore]:
        """Here and below, images go by their place in the dataset."""
        return {
            index: self.labelling.score(self._labels(case, index), rows) for index, rows in detections.items()
        }

    def compare(self, case: Case, reference: Reference, scores: Mapping[int, ImageScore]) -> Compared | None:
        """None if the reference has none of the images."""
        samples = self._images.dataset.samples
        shared = [index for index in scores if samples[index].name in reference.alignment.places]
        if not shared:
            return None
        recorded = reference.source.detections(
            case.curve.distortion, case.level, [samples[index] for index in shared]
        )
        images = [
            compare_image(self.labelling, self._labels(case, index), rows, scores[index])
            for index, rows in zip(shared, recorded, strict=True)
        ]
        compared = np.isin(np.arange(len(samples)), shared)
        evidence = compare(images, compared, self.labelling.groups, self._clean_metrics)
        comparable = len(reference.alignment.places)
        if len(shared) < comparable:
            evidence = for_whole_dataset(evidence, self._on_all_images(case, reference, evidence), comparable)
        return Compared(evidence, images)

    def left_out(self, reference: Reference, images: Sequence[ImageComparison]) -> float:
        """The share of the reference that today's dataset no longer judges: of its images, or of its boxes.

        A baseline keeps no labels. So on a relabelled image, any box that is no hit today may have been one.
        """
        alignment = reference.alignment
        if not alignment.changes:
            return 0
        gone = 1 - len(alignment.places) / alignment.recorded
        boxes, unjudged = self._clean_boxes
        for image in images:
            if image.labels.name in alignment.relabelled:  # a new ignore region could hide false boxes
                excused = [np.count_nonzero(side.matches == IGNORED) for side in (image.before, image.now)]
                unjudged += max(excused[1] - excused[0], 0)
        return max(gone, min(unjudged / max(boxes, 1), 1))

    def _labels(self, case: Case, index: int) -> Sample:
        return self._images.labels(self.labelling.samples[index], case.curve.distortion, case.level)

    def _on_all_images(self, case: Case, reference: Reference, sample: Evidence) -> Mapping[str, float]:
        """The reference's metrics."""
        if not self._images.dataset.labelled:
            return sample.before
        if reference.baseline:
            stored = reference.baseline.levels[case.level]
            return stored if stored.keys() >= sample.before.keys() else sample.before
        part = self._summarise_clean(np.flatnonzero(sample.compared).tolist())
        return estimate_reference(sample.before, part, self._clean_metrics)

    @cached_property
    def _clean_scores(self) -> dict[int, ImageScore]:
        """The reference's, on the images that it has."""
        if self._clean is None:
            return {}
        detections = clean_detections(self._clean, self._images.dataset.samples)
        return {
            index: self.labelling.score(self.labelling.samples[index], rows)
            for index, rows in detections.items()
        }

    @cached_property
    def _clean_metrics(self) -> dict[str, float]:
        return self._summarise_clean(list(self._clean_scores)) if self._clean_scores else {}

    @cached_property
    def _clean_boxes(self) -> tuple[int, int]:
        """How many the reference has on clean images, and how many the dataset's change leaves out."""
        if self._clean is None or self._clean.baseline is None:
            return 0, 0
        boxes = sum(map(len, unpack(self._clean.baseline.details[0], self._clean.alignment.recorded)))
        judged = 0
        for index, score in self._clean_scores.items():
            relabelled = self.labelling.samples[index].name in self._clean.alignment.relabelled
            judged += int(score.found.sum()) if relabelled else len(score.matches)
        return boxes, boxes - judged

    def _summarise_clean(self, places: Sequence[int]) -> dict[str, float]:
        keys = [self.labelling.samples[place].digest for place in places]
        return summarise([self._clean_scores[place] for place in places], keys).metrics


def clean_detections(reference: Reference, samples: Sequence[Sample]) -> dict[int, np.ndarray]:
    shared = [index for index, sample in enumerate(samples) if sample.name in reference.alignment.places]
    detections = reference.source.detections("clean", 0, [samples[index] for index in shared])
    return dict(zip(shared, detections, strict=True))


def agree_with(
    reference: Reference | None, samples: Sequence[Sample], candidate: Sequence[np.ndarray]
) -> Labelling:
    """On an image that the reference lacks, the candidate agrees with itself."""
    before = clean_detections(reference, samples) if reference else {}
    return agreed_labels(
        samples, [before.get(index, rows) for index, rows in enumerate(candidate)], candidate
    )
