"""Any ONNX file of a known family, which is told by its outputs."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from .base import Batch, ConfigPath, Detect, DetectBatch, DetectorError
from .onnx import retinaface, scrfd, ultraface, ultralytics, yolov5_face, yunet
from .onnx.batches import in_batches
from .onnx.family import Family, Options
from .onnx.framing import Size
from .onnx.model import Model
from .onnx.session import Fraction, OnnxDetector, onnx_libraries
from .weights import existing, reading

# Names and metadata are surer signs than shapes, so the families that are known by them come first.
_FAMILIES = (
    yunet.FAMILY,
    ultraface.FAMILY,
    ultralytics.END_TO_END,
    ultralytics.FAMILY,
    scrfd.FAMILY,
    retinaface.FAMILY,
    yolov5_face.FAMILY,
)

_Side = Annotated[int, Field(ge=32)]
_WidthAndHeight = Annotated[list[_Side], Field(min_length=2, max_length=2)]


class OnnxFile(OnnxDetector):
    """What is left unset comes from the file, or else from its family."""

    weights: ConfigPath
    score: Fraction | None = None
    nms: Fraction | None = None
    input_size: _Side | _WidthAndHeight | None = None
    face_class: str | int | None = None
    """The name or number of the face's class, in an export with several."""
    batch: Batch | None = None

    def parameters(self) -> dict[str, Any]:
        return self.model_dump(exclude=None if self.batch else {"batch"})

    def suits_a_device(self) -> bool:
        return self.batch is not None or super().suits_a_device()

    def batch_size(self) -> int:
        return self.batch or 1

    def weight_files(self) -> list[Path]:
        return [existing(self.weights)]

    def libraries(self) -> list[str]:
        return onnx_libraries(self.providers)

    def load_with_points(self, threads: int | None = None) -> Detect:
        from .onnx.graph import has_external_weights

        [path] = self.weight_files()
        with reading(path, "an ONNX model that onnxruntime can run"):
            content = path.read_bytes()
            if has_external_weights(content):
                # A change to that file would not count as a change of the model.
                raise DetectorError(
                    f"{path} keeps its weights in another file. Join the two in Python, with "
                    f'onnx.save(onnx.load("{path.name}"), "joined.onnx"), and name that file in `weights`.'
                )
            model = Model(content, path, self.providers, threads)
            family = _family(model)
            if self.face_class is not None and not family.has_classes:
                raise DetectorError(f"`face_class` does not apply to {path}, whose family is {family.name}.")
            if self.batch_size() > 1 and model.inputs[0].shape[0] is not None:
                raise DetectorError(
                    f"{path} has a fixed batch size. Export it with a free one, or leave `batch` out."
                )
            return family.load(model, self._options(family))

    def load_for_batches(self, threads: int | None = None) -> DetectBatch:
        if self.batch_size() == 1:
            return super().load_for_batches(threads)
        detect = in_batches(self.load_with_points(threads), self.batch_size())
        with reading(self.weights, "an ONNX model that takes batches"):
            detect([np.zeros((64, 64, 3), np.uint8)] * 2)
        return detect

    def _options(self, family: Family) -> Options:
        return Options(
            score=family.score if self.score is None else self.score,
            nms=family.nms if self.nms is None else self.nms,
            input_size=self._size(),
            face_class=self.face_class,
            batched=self.batch_size() > 1,
        )

    def _size(self) -> Size | None:
        if self.input_size is None:
            return None
        if isinstance(self.input_size, int):
            return Size(self.input_size, self.input_size)
        width, height = self.input_size
        return Size(width, height)


def _family(model: Model) -> Family:
    for family in _FAMILIES:
        if family.recognises(model):
            return family
    known = ", ".join(family.name for family in _FAMILIES)
    raise model.unsupported(f"Its outputs are those of no known family ({known}).")
