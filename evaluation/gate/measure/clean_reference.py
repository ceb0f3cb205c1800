"""A reference on the clean images, which every level's comparison needs."""

from collections.abc import Mapping, Sequence

import numpy as np

from ....detectors.boxes import no_boxes
from ...config import Case, Curve
from ...inference import DistortedImages
from ...metrics import ImageScore, summarise
from ..evidence import Labelling
from ..evidence.points import point_count, point_metrics
from .landmarks import Landmarks


class CleanReference:
    """`detections` are by an image's place in the dataset, for those that the reference has."""

    def __init__(
        self, images: DistortedImages, labelling: Labelling, detections: Mapping[int, np.ndarray]
    ) -> None:
        self._labelling = labelling
        self.scores = {
            place: labelling.score(labelling.samples[place], rows) for place, rows in detections.items()
        }
        self.metrics = self.metrics_on(list(self.scores)) if self.scores else {}
        self.points = point_count(list(detections.values()))
        """How many it gives for a face."""
        self.landmarks = Landmarks(images, labelling.samples)
        self.point_metrics: dict[str, float] = {}
        if self.points:
            self.landmarks.learn(self._on_all_images(), self.points)
            errors = self.landmarks.errors(Case(Curve("", "clean"), 0), self.scores, self.points)
            self.point_metrics = point_metrics(errors)

    def metrics_on(self, places: Sequence[int]) -> dict[str, float]:
        keys = [self._labelling.samples[place].digest for place in places]
        return summarise([self.scores[place] for place in places], keys).metrics

    def _on_all_images(self) -> dict[int, ImageScore]:
        """It has found nothing on an image that its clean baseline lacks."""
        return {
            place: self.scores.get(place) or self._labelling.score(sample, no_boxes())
            for place, sample in enumerate(self._labelling.samples)
        }
