"""The local binary pattern cascade that scikit-image ships."""

from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from .base import ConfigPath, Detect, Detector, DetectorError, Image
from .boxes import no_boxes, ranked
from .weights import existing, reading


class Lbp(Detector):
    """scikit-image gives nothing to rank by, so every box scores 1."""

    scale_factor: Annotated[float, Field(ge=1.001)] = 1.2
    step_ratio: Annotated[float, Field(ge=1)] = 1.0
    min_neighbors: Annotated[int, Field(ge=0)] = 4
    min_size: Annotated[int, Field(ge=0)] = 0
    weights: ConfigPath | None = None

    def weight_files(self) -> list[Path]:
        return [existing(self.weights or _default_cascade())]

    def libraries(self) -> list[str]:
        return ["scikit-image"]

    def load_with_points(self, threads: int | None = None) -> Detect:
        from skimage.feature import Cascade

        [path] = self.weight_files()
        with reading(path, "an LBP cascade"):
            cascade = Cascade(str(path))
        least = max(self.min_size, cascade.window_width, cascade.window_height)

        def detect(image: Image) -> np.ndarray:
            most = min(image.shape[:2])
            if most <= least:
                return no_boxes()
            found = cascade.detect_multi_scale(
                img=cv2.cvtColor(image, cv2.COLOR_RGB2GRAY),
                scale_factor=self.scale_factor,
                step_ratio=self.step_ratio,
                min_size=(least, least),
                max_size=(most, most),
                min_neighbor_number=self.min_neighbors,
            )
            rows = [
                (box["c"], box["r"], box["c"] + box["width"], box["r"] + box["height"], 1) for box in found
            ]
            return ranked(np.array(rows, np.float64).reshape(-1, 5))

        return detect


def _default_cascade() -> Path:
    from skimage.data import lbp_frontal_face_cascade_filename

    try:
        return Path(lbp_frontal_face_cascade_filename())
    except (ImportError, OSError) as error:  # it downloads a file that its wheel lacks
        raise DetectorError(
            f"scikit-image could not provide its LBP cascade. Name one in `weights`.\nCause: {error}"
        ) from error
