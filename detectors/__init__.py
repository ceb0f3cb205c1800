"""Image -> boxes. Each kind is a `Detector` in a module of its own, imported on first use."""

import os
from importlib import import_module

from .base import Detect, Detector, DetectorError

# onnxruntime would otherwise send usage data. The processes that run detectors inherit this.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

KINDS = {
    "python": "python.Python",
    "onnx": "onnx_file.OnnxFile",
    "haar": "haar.Haar",
    "lbp": "lbp.Lbp",
    "yunet": "yunet.YuNet",
    "scrfd": "scrfd.Scrfd",
    "mtcnn": "mtcnn.Mtcnn",
    "retinaface": "retinaface.RetinaFace",
    "mxnet_face": "mxnet_face.MxnetFace",
    "hog": "hog.Hog",
    "qualhog": "hog.QualHog",
}

__all__ = ["KINDS", "Detect", "Detector", "DetectorError", "detector_class"]


def detector_class(kind: str) -> type[Detector]:
    """The class behind a config's `kind`: `detector_class("yunet")(score=0.5).load()(image)`."""
    module, name = KINDS[kind].split(".")
    return getattr(import_module(f".{module}", __name__), name)
