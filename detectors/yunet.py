"""YuNet (Wu, Peng and Yu 2023), on onnxruntime or through OpenCV's FaceDetectorYN."""

from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from .assets import Asset, fetch
from .base import ConfigPath, Detect, Image
from .boxes import no_boxes, ranked
from .onnx.model import Model
from .onnx.session import Fraction, OnnxDetector, onnx_libraries
from .onnx.yunet import FAMILY, LEAST_SIDE, MOST_CANDIDATES, OUTPUTS, POINT_OUTPUTS, at_any_size
from .pixels import at_least
from .weights import existing, finite, reading

_REVISION = "3cc26e7f1014a5ee5d74a42acee58bafc9d0a310"
WEIGHTS = Asset(
    "yunet/face_detection_yunet_2023mar.onnx",
    f"https://huggingface.co/opencv/face_detection_yunet/resolve/{_REVISION}/face_detection_yunet_2023mar.onnx",
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
)


class YuNet(OnnxDetector):
    """Both runtimes give the same boxes and points; onnxruntime is the faster."""

    runtime: Literal["onnxruntime", "opencv"] = "onnxruntime"
    score: Fraction = FAMILY.score
    nms: Fraction = FAMILY.nms
    weights: ConfigPath | None = None

    def weight_files(self) -> list[Path]:
        return [existing(self.weights) if self.weights else fetch(WEIGHTS)]

    def libraries(self) -> list[str]:
        return onnx_libraries(self.providers) if self.uses_onnxruntime() else []

    def load_with_points(self, threads: int | None = None) -> Detect:
        [path] = self.weight_files()
        with reading(path, f"a YuNet model that {self.runtime} can run"):
            if self.runtime == "opencv":
                detect = self._on_opencv(path)
            else:
                detect = self._on_onnxruntime(path, threads)
            detect(np.zeros((64, 64, 3), np.uint8))  # OpenCV notices most faults only on running
        return detect

    def _on_opencv(self, path: Path) -> Detect:
        # On Windows, OpenCV cannot open a path with letters outside the system's code page.
        weights, no_config = np.frombuffer(path.read_bytes(), np.uint8), np.empty(0, np.uint8)
        model = cv2.FaceDetectorYN.create(
            "onnx", weights, no_config, (64, 64), self.score, self.nms, MOST_CANDIDATES
        )

        def detect(image: Image) -> np.ndarray:
            bgr = cv2.cvtColor(at_least(image, LEAST_SIDE), cv2.COLOR_RGB2BGR)
            model.setInputSize((bgr.shape[1], bgr.shape[0]))
            _, faces = model.detect(bgr)
            if faces is None:
                return no_boxes()
            rows = faces[:, [0, 1, 2, 3, 14, *range(4, 14)]].astype(np.float64)
            rows[:, 2:4] += rows[:, :2]
            finite([rows], path)
            return ranked(rows)

        return detect

    def _on_onnxruntime(self, path: Path, threads: int | None) -> Detect:
        from .onnx.yunet_graph import prepared

        model = Model(prepared(path, OUTPUTS, POINT_OUTPUTS), path, self.providers, threads)
        return at_any_size(model, score=self.score, most_overlap=self.nms)
