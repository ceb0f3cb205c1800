"""SCRFD (Guo, Deng, Lattas and Zafeiriou 2021), run by insightface's own code."""

from pathlib import Path
from typing import Annotated, ClassVar, cast

import cv2
import numpy as np
from pydantic import Field

from .assets import RESEARCH_ONLY, Asset, fetch, given
from .base import ConfigPath, Detect, DetectorError, Image
from .boxes import as_rows
from .onnx.framing import Size
from .onnx.scrfd import thick_enough
from .onnx.session import Fraction, OnnxDetector, Session, onnx_libraries
from .weights import existing, reading

WEIGHTS = Asset(
    "scrfd/det_500m.onnx",
    "https://github.com/deepinsight/insightface/releases/download/v0.7/buffalo_sc.zip",
    "57d31b56b6ffa911c8a73cfc1707c73cab76efe7f13b675a05223bf42de47c72",
    member="det_500m.onnx",
    terms=RESEARCH_ONLY,
)
_EXPORT = "scrfd/scrfd_500m_kps.onnx"  # the usual name of third parties' exports of that architecture


class Scrfd(OnnxDetector):
    """Each image is scaled to fit a square of `input_size`, or else the sizes that insightface chooses."""

    terms: ClassVar[str] = RESEARCH_ONLY

    score: Fraction = 0.5
    nms: Fraction = 0.4
    input_size: Annotated[int, Field(ge=32, multiple_of=32)] | None = None
    weights: ConfigPath | None = None

    def weight_files(self) -> list[Path]:
        return [existing(self.weights or given(WEIGHTS.path) or given(_EXPORT) or fetch(WEIGHTS))]

    def libraries(self) -> list[str]:
        return ["insightface", *onnx_libraries(self.providers)]

    def load_with_points(self, threads: int | None = None) -> Detect:
        try:
            from insightface.model_zoo.scrfd import SCRFD
        except ImportError as error:
            raise DetectorError(
                f"scrfd needs insightface. Install facegate with the extra `insightface`.\nCause: {error}"
            ) from error
        [path] = self.weight_files()
        size = None if self.input_size is None else (self.input_size, self.input_size)

        def detect(image: Image) -> np.ndarray:
            image = thick_enough(image, Size(*smallest))
            rows, points = model.detect(cv2.cvtColor(image, cv2.COLOR_RGB2BGR))
            if points is not None:
                rows = as_rows(rows[:, :4], rows[:, 4], points)
            return rows.astype(np.float64)

        with reading(path, "an SCRFD model"):
            # Given the file too, insightface would build further sessions that escape the provider checks.
            model = SCRFD(session=Session(path.read_bytes(), path, self.providers, threads))
            if size and model.static_input_size not in (None, size):
                raise DetectorError(
                    f"{path} is fixed at {model.static_input_size}, but `input_size` is {self.input_size}. "
                    "Change one of them."
                )
            model.prepare(0, det_thresh=self.score, nms_thresh=self.nms, input_size=size)
            smallest = min(cast("list[tuple[int, int]]", model.input_sizes))
            detect(np.zeros((1, 1, 3), np.uint8))
        return detect
