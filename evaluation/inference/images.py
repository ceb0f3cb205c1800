"""Dataset -> distorted images, and the labels that go with them."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from threading import Lock

import cv2
import numpy as np

from ...distortions import ArrayStore, DistortionError
from ..config import Config
from ..datasets import Dataset, Sample, load_dataset
from ..errors import FacegateError

IMAGE_BYTES = 350 << 20
NOISE_BYTES = 200 << 20
DISTORTED_BYTES = 100 << 20
_KEPT: ContextVar[ArrayStore | None] = ContextVar("kept", default=None)


class DistortedImages:
    """Keeps decoded images and noise fields for reuse, within the bounds above. Threads may share it."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._images, self._noise = ArrayStore(IMAGE_BYTES), ArrayStore(NOISE_BYTES)
        self._loading = Lock()
        self._dataset: Dataset | FacegateError | None = None

    @property
    def dataset(self) -> Dataset:
        with self._loading:
            if self._dataset is None:
                try:
                    self._dataset = load_dataset(self._config.dataset)
                except FacegateError as error:  # every test will ask, and one search for the cause is enough
                    self._dataset = error
        if isinstance(self._dataset, FacegateError):
            raise FacegateError(str(self._dataset))
        return self._dataset

    def image(self, sample: Sample, distortion: str = "clean", level: float = 0) -> np.ndarray:
        """Exactly what the detector is given. It may be shared, and is then read-only."""
        if self._config.distortion(distortion).is_identity(level):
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
        """The size and boxes against which detections are scored: the sample's own, unless they move."""
        move, size = self._config.distortion(distortion).move_boxes, (sample.width, sample.height)
        faces, (width, height) = move(sample.faces, size, level)
        if faces is sample.faces:
            return sample
        ignored, _ = move(sample.ignored, size, level)
        return replace(sample, faces=faces, ignored=ignored, width=width, height=height)

    def damage(self, sample: Sample, distorted: np.ndarray) -> tuple[float, float]:
        """Its mean grey and its mean distance from the original, by which a changed distortion is noticed."""
        distance = cv2.absdiff(distorted, self.image(sample))
        return float(np.mean(cv2.mean(distorted)[:3])), float(np.mean(cv2.mean(distance)[:3]))

    def _distort(self, sample: Sample, distortion: str, level: float) -> np.ndarray:
        image, chosen, faces = self.image(sample), self._config.distortion(distortion), sample.faces
        if not self.dataset.labelled:
            # Every model has to see the same pixels, so one box stands for the faces.
            faces = np.array([[1, 1, 2, 2]]) * ([sample.width, sample.height] * 2) / 3
        try:
            return chosen.apply(
                image, level, key=sample.digest, seed=self._config.gate.seed, faces=faces, store=self._noise
            )
        except DistortionError as error:
            raise FacegateError(f"{distortion} {level}, on image {sample.name}: {error}") from error
