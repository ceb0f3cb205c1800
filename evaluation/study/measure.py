"""Dataset and level -> every model's score of every test window."""

from functools import cached_property
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from ...detectors.base import Image
from ...detectors.features.niqe import NiqeModel
from ...detectors.features.windows import HEIGHT, WIDTH, WindowMaps, describe, to_grey
from ...detectors.models.classifier import Classifier, stack
from ..datasets.sample import Dataset
from ..errors import FacegateError
from .pristine import pristine_model
from .scenes import PLAIN, SIZE_RATIO, Scene, make_scenes
from .scores import LevelScores
from .settings import StudyConfig, model_files


class Study:
    """The test side of the study. Making one is cheap: images and models are read on first use."""

    def __init__(self, config: StudyConfig, dataset: Dataset, seed: int) -> None:
        self._config, self._dataset, self._seed = config, dataset, seed
        self.niqe_is_fitted = config.niqe == "fit"
        self.definition: dict[str, Any] = {
            "window": [HEIGHT, WIDTH],
            "stride": config.stride,
            "negatives": "touch no label",
            "min_face": float(config.min_face),
            "size_ratio": round(SIZE_RATIO, 3),
            "attributes": dict(PLAIN),
        }
        """With the dataset, the distortion and the seed, what decides the test windows."""

    def check(self) -> None:
        """Raise now whatever `measure` would about the dataset or the NIQE model."""
        _ = self._scenes, self._pristine

    def niqe(self, image: Image) -> float | None:
        """None if the image is smaller than a block, or flat."""
        with self._one_thread():
            return self._pristine.score(image)

    def measure(self, distortion: str, level: float) -> LevelScores:
        names, weights, biases = self._models
        stride, scores, niqe = self._config.stride, [], []
        with self._one_thread():
            for scene in self._scenes:
                image = scene.distorted((distortion, level), self._seed)
                niqe.append(self._pristine.score(image))
                grey = to_grey(image)
                scores.append(describe(scene.face_patches(grey)) @ weights)
                if (free := scene.free_at(stride)).any():
                    scores.append(WindowMaps.of(grey).descriptors(stride)[free] @ weights)
        return LevelScores(
            names,
            np.ascontiguousarray((np.concatenate(scores) + biases).T),
            np.array([len(scene.faces) for scene in self._scenes]),
            np.array([np.count_nonzero(scene.free_at(stride)) for scene in self._scenes]),
            np.array(niqe, float),
            self.niqe_is_fitted,
        )

    def _one_thread(self) -> Any:
        """How BLAS rounds depends on how it splits its work."""
        return self._pools.limit(limits=1, user_api="blas")

    @cached_property
    def _pools(self) -> ThreadpoolController:
        return ThreadpoolController()

    @cached_property
    def _pristine(self) -> NiqeModel:
        with self._one_thread():
            return pristine_model(self._config.niqe, self._dataset)

    @cached_property
    def _models(self) -> tuple[tuple[str, ...], np.ndarray, np.ndarray]:
        files = model_files(self._config)
        return tuple(files), *stack([Classifier.read(file) for file in files.values()])

    @cached_property
    def _scenes(self) -> list[Scene]:
        scenes = make_scenes(self._dataset, self._config.min_face, at_least=2)
        if not any(scene.free_at(self._config.stride).any() for scene in scenes):
            raise FacegateError(
                f"the study finds no face-free window of {HEIGHT}×{WIDTH} px at [study] stride = "
                f"{self._config.stride}; add images with more background, or without faces"
            )
        return scenes
