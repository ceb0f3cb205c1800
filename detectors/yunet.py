"""YuNet (Wu, Peng and Yu 2023), on onnxruntime or through OpenCV's FaceDetectorYN."""

from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from .assets import Asset, fetch
from .base import ConfigPath, Detect, Image
from .boxes import decode, nms, no_boxes, ranked
from .onnx.session import Fraction, OnnxDetector, Session, onnx_libraries
from .pixels import at_least, planes
from .weights import existing, finite, reading

WEIGHTS = Asset(
    "yunet/face_detection_yunet_2023mar.onnx",
    "https://huggingface.co/opencv/face_detection_yunet/resolve/main/face_detection_yunet_2023mar.onnx",
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
)

_STRIDES = (8, 16, 32)
_OUTPUTS = [f"{head}_{stride}" for stride in _STRIDES for head in ("cls", "obj", "bbox")]
_MOST_CANDIDATES = 5000  # OpenCV's default
# On a feature map one cell wide or tall, OpenCV returns wrong or infinite boxes.
_LEAST_SIDE = 2 * _STRIDES[-1]


class YuNet(OnnxDetector):
    """Both runtimes give the same boxes; onnxruntime is the faster."""

    runtime: Literal["onnxruntime", "opencv"] = "onnxruntime"
    score: Fraction = 0.6
    nms: Fraction = 0.3
    weights: ConfigPath | None = None

    def weight_files(self) -> list[Path]:
        return [existing(self.weights) if self.weights else fetch(WEIGHTS)]

    def libraries(self) -> list[str]:
        return onnx_libraries(self.providers) if self.runtime == "onnxruntime" else []

    def load(self, threads: int | None = None) -> Detect:
        [path] = self.weight_files()
        with reading(path, f"a YuNet model that {self.runtime} can run"):
            detect = (
                self._on_opencv(path) if self.runtime == "opencv" else self._on_onnxruntime(path, threads)
            )
            detect(np.zeros((64, 64, 3), np.uint8))  # OpenCV notices most faults only on running
        return detect

    def _on_opencv(self, path: Path) -> Detect:
        model = cv2.FaceDetectorYN.create(str(path), "", (64, 64), self.score, self.nms, _MOST_CANDIDATES)

        def detect(image: Image) -> np.ndarray:
            bgr = cv2.cvtColor(at_least(image, _LEAST_SIDE), cv2.COLOR_RGB2BGR)
            model.setInputSize((bgr.shape[1], bgr.shape[0]))
            _, faces = model.detect(bgr)
            if faces is None:
                return no_boxes()
            rows = faces[:, [0, 1, 2, 3, 14]].astype(np.float64)
            rows[:, 2:4] += rows[:, :2]
            return ranked(finite([rows], path)[0])

        return detect

    def _on_onnxruntime(self, path: Path, threads: int | None) -> Detect:
        from .onnx.yunet_graph import prepared

        session = Session(prepared(path, _OUTPUTS), path, self.providers, threads)
        input_name = session.get_inputs()[0].name

        def detect(image: Image) -> np.ndarray:
            batch = planes(at_least(image, _LEAST_SIDE), bgr=True, multiple=_STRIDES[-1])
            outputs = session.run(_OUTPUTS, {input_name: batch})
            found = [
                self._candidates(outputs[3 * index : 3 * index + 3], stride, batch.shape[3] // stride)
                for index, stride in enumerate(_STRIDES)
            ]
            return self._suppress(np.vstack(found))

        return detect

    def _candidates(self, heads: list[np.ndarray], stride: int, columns: int) -> np.ndarray:
        face, objectness, deltas = heads
        scores = np.sqrt(face.ravel().clip(0, 1) * objectness.ravel().clip(0, 1))
        cells = np.flatnonzero(scores >= self.score)
        corners = np.column_stack([cells % columns, cells // columns]) * stride
        return np.column_stack([decode(corners, np.array([stride, stride]), deltas[0, cells]), scores[cells]])

    def _suppress(self, rows: np.ndarray) -> np.ndarray:
        """OpenCV compares boxes with x, y, width and height cut to integers, so the same is done here."""
        rows = rows[np.argsort(-rows[:, 4], kind="stable")[:_MOST_CANDIDATES]]
        corners = np.trunc(rows[:, :2])
        cut = np.hstack([corners, corners + np.trunc(rows[:, 2:4] - rows[:, :2]), rows[:, 4:], rows])
        return ranked(nms(cut, self.nms)[:, 5:])
