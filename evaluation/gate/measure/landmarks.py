"""Where one model's points belong: at the labels' points, or else where it puts them on the clean image."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...config import Case
from ...datasets import Sample
from ...inference import DistortedImages
from ...metrics import ImageScore, landmark_errors
from ...metrics.landmarks import WORST_ERROR
from ..evidence.points import PointErrors, face_points


class Landmarks:
    """Images go by their place in the dataset."""

    def __init__(self, images: DistortedImages, samples: Sequence[Sample]) -> None:
        self._images, self._samples = images, samples
        self._on_clean: dict[tuple[int, int], tuple[Sample, np.ndarray]] = {}

    def are_labelled(self, count: int) -> bool:
        return self._samples[0].points.shape[1] == count

    def unknown(self, places: Iterable[int], count: int) -> list[int]:
        """Those of the images whose clean scores it has yet to `learn`."""
        if self.are_labelled(count):
            return []
        return [place for place in places if (place, count) not in self._on_clean]

    def learn(self, clean: Mapping[int, ImageScore], count: int) -> None:
        for place in self.unknown(clean, count):
            sample = replace(self._samples[place], points=face_points([clean[place]], count))
            self._on_clean[place, count] = sample, clean[place].found

    def errors(self, case: Case, scores: Mapping[int, ImageScore], count: int) -> PointErrors:
        """`count` is the number of points that a face has to have. No image may be `unknown`."""
        counted = np.concatenate([score.found for score in scores.values()])
        samples, had_none = [self._samples[index] for index in scores], np.zeros(len(counted), bool)
        if not self.are_labelled(count):
            samples, found_on_clean = self._with_own_points(list(scores), count)
            counted &= found_on_clean
            had_none = np.isnan(np.concatenate([sample.points for sample in samples])).all(axis=(1, 2))
        moved = [self._images.labels(sample, case.curve.distortion, case.level) for sample in samples]
        errors = landmark_errors(
            face_points(list(scores.values()), count),
            np.concatenate([sample.points.reshape(-1, count, 2) for sample in moved]),
            np.concatenate([sample.faces for sample in moved]),
        )
        errors[had_none], errors[~counted] = WORST_ERROR, np.nan
        return PointErrors(errors, np.repeat(list(scores), [score.faces for score in scores.values()]))

    def _with_own_points(self, places: Sequence[int], count: int) -> tuple[list[Sample], np.ndarray]:
        """The samples with its clean points for labels, and per face whether it is found there."""
        known = [self._on_clean[place, count] for place in places]
        return [sample for sample, _ in known], np.concatenate([found for _, found in known])
