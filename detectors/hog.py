"""The second paper's window classifiers as whole detectors: a pyramid, a scan of each layer, and NMS."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from .base import ConfigPath, Detect, Detector, DetectorError, Image
from .boxes import nms, no_boxes
from .models import SHIPPED
from .weights import existing

# Per e-fold of box size. Small boxes are many, so one of them would often beat the face that it lies in.
_SIZE_BONUS = 0.15


class Hog(Detector):
    """A linear SVM on HOG."""

    descriptor: ClassVar[str] = "HOG"

    model: Literal["All", "Prist"] = "All"
    """Which shipped model: trained on clean and distorted images, or on clean ones alone."""
    weights: ConfigPath | None = None
    """A model from `facegate train`, in place of a shipped one."""
    min_face: Annotated[float, Field(ge=20)] = 64
    """The height of the smallest box. Below 80 the image is enlarged."""
    scale_factor: Annotated[float, Field(ge=1.01)] = 1.2
    score: Annotated[float, Field(ge=0, le=1)] = 0.7
    """The least score: the logistic function of the SVM's, so about 0.5 on its boundary."""
    nms: Annotated[float, Field(ge=0, le=1)] = 0.3
    """A box goes if a better one covers more than this share of the smaller of the two."""

    def weight_files(self) -> list[Path]:
        return [existing(self.weights or SHIPPED / f"{self.descriptor}-{self.model}.npz")]

    def load_with_points(self, threads: int | None = None) -> Detect:
        from threadpoolctl import ThreadpoolController

        from .features.windows import CELL, HEIGHT, HOG_LENGTH, WIDTH, scan, to_grey
        from .models.classifier import Classifier

        [path] = self.weight_files()
        weights, bias = Classifier.read(path).unscaled()
        if (found := "HOG" if len(weights) == HOG_LENGTH else "QualHOG") != self.descriptor:
            raise DetectorError(f'{path} is a {found} model: use it with kind = "{found.lower()}"')
        pools = ThreadpoolController()

        def detect(image: Image) -> np.ndarray:
            rows = [no_boxes()]
            # The products are too small to gain from threads, and their rounding would depend on them.
            with pools.limit(limits=1, user_api="blas"):
                for layer in _pyramid(to_grey(image), HEIGHT / self.min_face, self.scale_factor):
                    margins = scan(layer, weights[:, None])[..., 0].astype(float) + bias
                    margins += _SIZE_BONUS * np.log(len(image) / len(layer))
                    scores = (1 + np.tanh(margins / 2)) / 2
                    down, across = np.nonzero(scores >= self.score)
                    boxes = np.column_stack([across, down] * 2) * CELL + [0, 0, WIDTH, HEIGHT]
                    boxes = boxes * (image.shape[1::-1] * 2) / (layer.shape[::-1] * 2)
                    rows.append(np.column_stack([boxes, scores[down, across]]))
            return nms(np.concatenate(rows), self.nms, over="smaller")

        return detect


class QualHog(Hog):
    """A linear SVM on HOG and spatial natural scene statistics."""

    descriptor: ClassVar[str] = "QualHOG"


def _pyramid(grey: np.ndarray, scale: float, factor: float) -> Iterator[np.ndarray]:
    """Ever smaller copies, for as long as a window fits."""
    from .features.windows import HEIGHT, WIDTH, rescale

    while round(grey.shape[0] * scale) >= HEIGHT and round(grey.shape[1] * scale) >= WIDTH:
        yield rescale(grey, scale)
        scale /= factor
