"""A candidate and one reference, with what all the levels of their comparison share."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...baselines import unpack
from ...config import Case
from ...config.metrics import EXCESS_COVER, Match
from ...datasets import Sample
from ...inference import DistortedImages
from ...metrics import ImageScore, landmark_errors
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
from ..evidence.points import PointErrors, PointGap, face_means, face_points, point_count, point_gap
from .clean_reference import CleanReference
from .landmarks import Landmarks
from .reference import Reference
from .scoring import Scoring

type CleanDetections = Callable[[Sequence[Sample]], list[np.ndarray]]


class Compared(NamedTuple):
    evidence: Evidence
    images: list[ImageComparison]
    point_rises: dict[str, np.ndarray]
    """By an image's name, how much worse each face's points got."""


class Pairing:
    """`clean` is the reference on the clean images, or None if it has no usable baseline there.

    Each worker has its own, with its own models. Those with the same `key` share what they have scored.
    """

    def __init__(
        self,
        images: DistortedImages,
        labelling: Labelling,
        clean: Reference | None,
        candidate: CleanDetections,
        scoring: Scoring,
        key: Hashable,
    ) -> None:
        self._images, self.labelling, self._clean, self._candidate = images, labelling, clean, candidate
        self._scoring, self._key = scoring, key
        self._landmarks = scoring.once((key, "landmarks"), lambda: Landmarks(images, labelling.samples))
        """The candidate's."""

    def score(self, case: Case, detections: Mapping[int, np.ndarray]) -> dict[int, ImageScore]:
        """Here and below, images go by their place in the dataset."""
        with self._scoring.turn:
            return {
                index: self.labelling.score(self._labels(case, index), rows)
                for index, rows in detections.items()
            }

    def point_errors(self, case: Case, scores: Mapping[int, ImageScore], count: int) -> PointErrors:
        """The candidate's."""
        samples, places = self.labelling.samples, self._landmarks.unknown(scores, count)
        found = self._candidate([samples[place] for place in places]) if places else []
        detections = dict(zip(places, found, strict=True))
        with self._scoring.turn:
            places = self._landmarks.unknown(places, count)  # another worker may have had its turn
            clean = {place: self.labelling.score(samples[place], detections[place]) for place in places}
            self._landmarks.learn(clean, count)
            return self._landmarks.errors(case, scores, count)

    def compare(self, case: Case, reference: Reference, scores: Mapping[int, ImageScore]) -> Compared | None:
        """None if the reference has none of the images."""
        samples = self.labelling.samples
        shared = [index for index in scores if samples[index].name in reference.alignment.places]
        if not shared:
            return None
        recorded = reference.source.detections(
            case.curve.distortion, case.level, [samples[index] for index in shared]
        )
        compared, clean = np.isin(np.arange(len(samples)), shared), self._on_clean
        with self._scoring.turn:
            images = [
                compare_image(self.labelling, self._labels(case, index), rows, scores[index])
                for index, rows in zip(shared, recorded, strict=True)
            ]
            evidence = compare(images, compared, self.labelling.groups, clean.metrics)
        comparable = len(reference.alignment.places)
        if len(shared) < comparable:
            evidence = for_whole_dataset(evidence, self._on_all_images(case, reference, evidence), comparable)
        return self._with_points(case, evidence, dict(zip(shared, images, strict=True)))

    @property
    def reference_points(self) -> int:
        """How many the reference gives for a face."""
        return self._on_clean.points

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

    def _with_points(self, case: Case, evidence: Evidence, images: dict[int, ImageComparison]) -> Compared:
        count, compared = self.reference_points, list(images.values())
        if not count:
            return Compared(evidence, compared, {})
        count_now = point_count([image.now.detections for image in compared]) or count
        if count_now != count:
            return Compared(evidence.replace(point_gap=PointGap(counts=(count, count_now))), compared, {})

        now = self.point_errors(case, {place: one.now for place, one in images.items()}, count)
        with self._scoring.turn:
            scores = {place: one.before for place, one in images.items()}
            before = self._on_clean.landmarks.errors(case, scores, count)
        means, rises = face_means(before, now, len(evidence.compared)), now.errors - before.errors
        measured = {name: one for name, one in means.items() if one.faces.any()}
        evidence = evidence.replace(
            face_means=means,
            clean=evidence.clean | self._on_clean.point_metrics,
            before=evidence.before
            | {name: one.before.sum() / one.faces.sum() for name, one in measured.items()},
            now=evidence.now | {name: one.now.sum() / one.faces.sum() for name, one in measured.items()},
        )
        if case.curve.distortion == "clean" and not self._landmarks.are_labelled(count):
            old = face_points([image.before for image in compared], count)
            new = face_points([image.now for image in compared], count)
            faces, both = np.concatenate([image.labels.faces for image in compared]), ~np.isnan(rises)
            evidence = evidence.replace(point_gap=point_gap(old[both], new[both], faces[both]))
            rises = np.where(both, landmark_errors(new, old, faces), np.nan)
        per_image = np.split(rises, np.cumsum([image.now.faces for image in compared])[:-1])
        names = [image.labels.name for image in compared]
        return Compared(evidence, compared, dict(zip(names, per_image, strict=True)))

    def _labels(self, case: Case, index: int) -> Sample:
        return self._images.labels(self.labelling.samples[index], case.curve.distortion, case.level)

    def _on_all_images(self, case: Case, reference: Reference, sample: Evidence) -> Mapping[str, float]:
        """The reference's metrics."""
        if not self._images.dataset.labelled:
            return sample.before
        if reference.baseline:
            stored = reference.baseline.levels[case.level]
            is_alike = (EXCESS_COVER in stored) == (
                EXCESS_COVER in sample.before
            )  # its recall is of one match
            return stored if is_alike and stored.keys() >= sample.before.keys() else sample.before
        part = self._on_clean.metrics_on(np.flatnonzero(sample.compared).tolist())
        return estimate_reference(sample.before, part, self._on_clean.metrics)

    @cached_property
    def _on_clean(self) -> CleanReference:
        detections = clean_detections(self._clean, self._images.dataset.samples)
        return self._scoring.once(
            (self._key, "reference"), lambda: CleanReference(self._images, self.labelling, detections)
        )

    @cached_property
    def _clean_boxes(self) -> tuple[int, int]:
        """How many the reference has on clean images, and how many the dataset's change leaves out."""
        if self._clean is None or self._clean.baseline is None:
            return 0, 0
        boxes = sum(map(len, unpack(self._clean.baseline.details[0], self._clean.alignment.recorded)))
        judged = 0
        for index, score in self._on_clean.scores.items():
            relabelled = self.labelling.samples[index].name in self._clean.alignment.relabelled
            judged += int(score.found.sum()) if relabelled else len(score.matches)
        return boxes, boxes - judged


def clean_detections(reference: Reference | None, samples: Sequence[Sample]) -> dict[int, np.ndarray]:
    if reference is None:
        return {}
    shared = [index for index, sample in enumerate(samples) if sample.name in reference.alignment.places]
    detections = reference.source.detections("clean", 0, [samples[index] for index in shared])
    return dict(zip(shared, detections, strict=True))


def agree_with(
    reference: Mapping[int, np.ndarray],
    samples: Sequence[Sample],
    candidate: Sequence[np.ndarray],
    match: Match,
    rivals: Sequence[Sequence[np.ndarray]],
) -> Labelling:
    """On an image that the reference lacks, the candidate agrees with itself."""
    before = [reference.get(index, rows) for index, rows in enumerate(candidate)]
    return agreed_labels(samples, before, candidate, match, rivals)


def zoomed(labelling: Labelling, reference: Reference | None) -> Labelling:
    """For a close-up without labels. Both models need the same crop, so a recorded one stays as it is."""
    stored = reference.baseline.focus if reference and reference.baseline else []
    samples = []
    for sample in labelling.samples:
        focus = sample.faces[np.argsort(sample.faces[:, 1] - sample.faces[:, 3], kind="stable")[:1]]
        if stored and reference and sample.name in reference.alignment.places:
            focus = np.reshape(stored[reference.alignment.places[sample.name]], (-1, 4))
        samples.append(DistortedImages.zooming_on(sample, focus))
    return labelling._replace(samples=samples)
