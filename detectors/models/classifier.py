"""A linear window classifier, and its file."""

import io
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..base import DetectorError
from ..features.windows import HOG_LENGTH, QUALHOG_LENGTH
from ..weights import existing, reading

FORMAT = 1
"""Goes up whenever the file or the features change, since weights fit only the features they met."""


@dataclass(frozen=True, eq=False)
class Classifier:
    """Scores a window as `weights` · (HOG, (NSS − `nss_mean`) ÷ `nss_scale`) + `bias`. Faces are above 0."""

    weights: np.ndarray
    """(2268,) for HOG, whose `nss_mean` and `nss_scale` are empty, or (2304,) for QualHOG."""
    bias: float
    nss_mean: np.ndarray
    nss_scale: np.ndarray
    training: dict[str, Any] = field(default_factory=dict)
    """How it came about: C, the seed, and the numbers of windows."""

    def unscaled(self) -> tuple[np.ndarray, float]:
        """Float32 weights and a bias that give the same scores from the descriptor as it is."""
        weights = self.weights.astype(np.float64)
        weights[HOG_LENGTH:] /= self.nss_scale
        return weights.astype(np.float32), self.bias - float((weights[HOG_LENGTH:] * self.nss_mean).sum())

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        np.savez_compressed(
            file,
            format=FORMAT,
            weights=self.weights.astype(np.float32),
            bias=self.bias,
            nss_mean=self.nss_mean,
            nss_scale=self.nss_scale,
            training=json.dumps(self.training),
        )
        return file.getvalue()

    @classmethod
    def read(cls, path: Path) -> Classifier:
        with (
            reading(existing(path), "a model from `facegate train`"),
            path.open("rb") as raw,
            np.lib.npyio.NpzFile(raw) as file,
        ):
            if (version := int(file["format"])) != FORMAT:
                remedy = "upgrade facegate" if version > FORMAT else "run `facegate train` again"
                raise DetectorError(f"{path} is a model of format {version}, not {FORMAT}: {remedy}")
            weights, mean, scale = (file[key].astype(float) for key in ("weights", "nss_mean", "nss_scale"))
            bias = float(file["bias"])
            if not (
                weights.shape in ((HOG_LENGTH,), (QUALHOG_LENGTH,))
                and mean.shape == scale.shape == (len(weights) - HOG_LENGTH,)
                and np.isfinite(np.r_[weights, mean, scale, bias]).all()
                and (scale > 0).all()
            ):
                raise ValueError("its numbers are not those of a HOG or QualHOG model")
            return cls(weights, bias, mean, scale, json.loads(str(file["training"])))


def stack(classifiers: list[Classifier]) -> tuple[np.ndarray, np.ndarray]:
    """(2304, models) weights and (models,) biases, to score QualHOG descriptors with all models at once."""
    weights = np.zeros((QUALHOG_LENGTH, len(classifiers)), np.float32)
    biases = np.empty(len(classifiers), np.float32)
    for index, classifier in enumerate(classifiers):
        weights[: len(classifier.weights), index], biases[index] = classifier.unscaled()
    return weights, biases
