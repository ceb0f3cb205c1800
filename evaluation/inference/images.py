"""Dataset -> distorted images, and the labels that go with them."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from threading import Lock
from typing import NamedTuple

import cv2
import numpy as np

from ...distortions import ArrayStore, DistortionError
from ..config import Config
from ..datasets import Dataset, Sample, load_dataset
from ..errors import FacegateError
from .moved_labels import moved_labels

IMAGE_BYTES = 350 << 20
NOISE_BYTES = 200 << 20
DISTORTED_BYTES = 100 << 20
_KEPT: ContextVar[ArrayStore | None] = ContextVar("kept", default=None)


class Shot(NamedTuple):
    """One image at one level."""

    distortion: str
    level: float
    sample: Sample


class DistortedImages:
    """Keeps decoded images and noise fields for reuse, within the bounds above. Threads may share it."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self._images, self._noise = ArrayStore(IMAGE_BYTES), ArrayStore(NOISE_BYTES)
        self._loading = Lock()
        self._dataset: Dataset | FacegateError | None = None

    @property
    def dataset(self) -> Dataset:
        with self._loading:
            if self._dataset is None:
                try:
                    self._dataset = load_dataset(self.config.dataset)
                except FacegateError as error:  # every test will ask, and one search for the cause is enough
                    self._dataset = error
        if isinstance(self._dataset, FacegateError):
            raise FacegateError(str(self._dataset))
        return self._dataset

    def image(self, sample: Sample, distortion: str = "clean", level: float = 0) -> np.ndarray:
        """Exactly what the detector is given. It may be shared, and is then read-only."""
        if self.config.distortion(distortion).is_identity(level):
            return self._images.get(sample.digest, sample.load)
        if store := _KEPT.get():
            return store.get((sample, distortion, level), partial(self._distort, sample, distortion, level))
        return self._distort(sample, distortion, level)

    @contextmanager
    def keeping(self) -> Iterator[None]:
        """Meanwhile, this thread keeps the images that it distorts, for a second model."""
        token = _KEPT.set(ArrayStore(DISTORTED_BYTES))
        try:
            yield
        finally:
            _KEPT.reset(token)

    def labels(self, sample: Sample, distortion: str, level: float) -> Sample:
        """What detections are scored against: the sample's own labels, unless they move."""
        size, faces = (sample.width, sample.height), self.faces_for(sample, distortion)
        return moved_labels(sample, self.config.distortion(distortion).motions(size, level, faces))

    @staticmethod
    def zooming_on(sample: Sample, faces: np.ndarray) -> Sample:
        """The sample, on which `close_up` then crops about the tallest of these rows, whatever its labels."""
        return replace(sample, focus=faces[:, :4].astype(float))

    def faces_for(self, sample: Sample, distortion: str) -> np.ndarray:
        """The boxes that the distortion is given. With the image, they decide its pixels."""
        if sample.focus is not None and self.config.distortion(distortion).zooms:
            return sample.focus
        if self.dataset.labelled:
            return sample.faces
        # Every model has to see the same pixels, so one box stands for the faces.
        return np.array([[1, 1, 2, 2]]) * ([sample.width, sample.height] * 2) / 3

    def damage(self, sample: Sample, distorted: np.ndarray) -> tuple[float, float]:
        """Its mean grey and its mean distance from the original, by which a changed distortion is noticed."""
        distance = cv2.absdiff(distorted, self.image(sample))
        return float(np.mean(cv2.mean(distorted)[:3])), float(np.mean(cv2.mean(distance)[:3]))

    def _distort(self, sample: Sample, distortion: str, level: float) -> np.ndarray:
        image, chosen = self.image(sample), self.config.distortion(distortion)
        faces = self.faces_for(sample, distortion)
        try:
            return chosen.apply(
                image, level, key=sample.digest, seed=self.config.gate.seed, faces=faces, store=self._noise
            )
        except DistortionError as error:
            raise FacegateError(f"{distortion} {level}, on image {sample.name}: {error}") from error
