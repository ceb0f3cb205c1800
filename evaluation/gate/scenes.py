"""Dataset -> distorted images, and the labels that go with them."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ...distortions import ArrayStore
from ..config import Config
from ..datasets import Dataset, Sample, load_dataset
from ..errors import FacegateError
from ..metrics import ImageScore, score_image

IMAGE_BYTES = 350 << 20
NOISE_BYTES = 200 << 20


class Scenes:
    """Keeps decoded images and noise fields for reuse, within the bounds above."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._images, self._noise = ArrayStore(IMAGE_BYTES), ArrayStore(NOISE_BYTES)

    @cached_property
    def _loaded(self) -> Dataset | FacegateError:
        try:
            return load_dataset(self._config.dataset)
        except FacegateError as error:  # every test will ask, and one search for the cause is enough
            return error

    @property
    def dataset(self) -> Dataset:
        if isinstance(self._loaded, FacegateError):
            raise FacegateError(str(self._loaded))
        return self._loaded

    def image(self, sample: Sample, distortion: str = "clean", level: float = 0) -> np.ndarray:
        """Exactly what the detector is given. It may be shared, and is then read-only."""
        image = self._images.get(sample.digest, sample.load)
        chosen = self._config.distortion(distortion)
        if chosen.is_identity(level):
            return image
        seed = self._config.gate.seed
        return chosen.apply(image, level, key=sample.digest, seed=seed, faces=sample.faces, store=self._noise)

    def frame(self, sample: Sample, distortion: str, level: float) -> Sample:
        """The size and labels against which detections are scored: the sample's own, unless they move."""
        move, size = self._config.distortion(distortion).move_boxes, (sample.width, sample.height)
        faces, (width, height) = move(sample.faces, size, level)
        if faces is sample.faces:
            return sample
        return replace(
            sample, faces=faces, ignored=move(sample.ignored, size, level)[0], width=width, height=height
        )

    def score(self, detections: list[np.ndarray], distortion: str, level: float) -> list[ImageScore]:
        frames = (self.frame(sample, distortion, level) for sample in self.dataset.samples)
        return [
            score_image(frame.faces, frame.ignored, rows, frame.width, frame.height)
            for frame, rows in zip(frames, detections, strict=True)
        ]
