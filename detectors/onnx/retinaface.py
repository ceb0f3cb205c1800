"""RetinaFace as Pytorch_Retinaface exports it: each anchor's offsets, probabilities and landmarks."""

from functools import lru_cache

import numpy as np

from ..base import Detect, Image
from ..boxes import as_rows, decode, decode_points, nms, ranked
from ..pixels import planes
from .family import Family, Options
from .framing import Size, fitted, framed
from .model import Model

_ANCHOR_SIDES_BY_STRIDE = {8: (16, 32), 16: (64, 128), 32: (256, 512)}
_VARIANCES = (0.1, 0.1, 0.2, 0.2)
_MEAN_RGB = (123, 117, 104)
_MEAN_PLANES = np.array(_MEAN_RGB[::-1], np.float32).reshape(3, 1, 1)

_OFFSETS, _PROBABILITIES, _LANDMARKS = 4, 2, 10
"""How many columns each output has."""
_FACE = 1

_ODD_SIZE = Size(107, 75)
"""A file that runs at this size takes any. One that doubles its feature maps needs multiples of 32."""


def _recognises(model: Model) -> bool:
    return len(model.outputs) == 3 and all(
        any(output.may_be(1, None, columns) for output in model.outputs)
        for columns in (_OFFSETS, _PROBABILITIES, _LANDMARKS)
    )


def _load(model: Model, options: Options) -> Detect:
    size = model.required_size(options.input_size)
    multiple = 1 if size or model.runs_at(_ODD_SIZE) else max(_ANCHOR_SIDES_BY_STRIDE)
    offsets, probabilities, landmarks = _output_names(model, size or _ODD_SIZE.rounded_up(multiple))

    def detect(image: Image) -> np.ndarray:
        scaled = fitted(image, size) if size else Size.of(image)
        padded = size or scaled.rounded_up(multiple)
        frame = framed(image, scaled, padded, colour=_MEAN_RGB, centred=False)  # as it is padded in training
        outputs = model.run(planes(frame.pixels, bgr=True) - _MEAN_PLANES)
        scores = outputs[probabilities][0, :, _FACE]
        likely = scores >= options.score
        anchors = _anchors(padded)[likely]
        centres, sides = anchors[:, :2], anchors[:, 2:]
        boxes = decode(centres, sides, outputs[offsets][0, likely] * _VARIANCES)
        points = decode_points(centres, sides * _VARIANCES[0], outputs[landmarks][0, likely])
        rows = nms(as_rows(boxes, scores[likely], points), options.nms, inclusive=True)
        return ranked(frame.to_image(rows))

    return detect


@lru_cache(maxsize=4)
def _anchors(size: Size) -> np.ndarray:
    """(N, 3) centre x, centre y and side, in the outputs' order."""
    levels = []
    for stride, sides in _ANCHOR_SIDES_BY_STRIDE.items():
        rows, columns = np.arange(0, size.height, stride), np.arange(0, size.width, stride)
        y, x, side = np.meshgrid(rows + stride / 2, columns + stride / 2, sides, indexing="ij")
        levels.append(np.column_stack([x.ravel(), y.ravel(), side.ravel()]))
    return np.vstack(levels)


def _output_names(model: Model, size: Size) -> tuple[str, str, str]:
    """Of the offsets, the probabilities and the landmarks. Exports name and order them in many ways."""
    outputs = model.run_blank(size)
    anchors = len(_anchors(size))
    name_by_shape = {array.shape: name for name, array in outputs.items()}
    shapes = [(1, anchors, columns) for columns in (_OFFSETS, _PROBABILITIES, _LANDMARKS)]
    if set(shapes) != set(name_by_shape):
        raise model.unsupported(f"At {size}, RetinaFace would give {anchors} rows in each output.")
    offsets, probabilities, landmarks = (name_by_shape[shape] for shape in shapes)
    model.require_probabilities(probabilities, outputs[probabilities])
    if (outputs[offsets][..., 2:] > outputs[offsets][..., :2]).all():
        raise model.unsupported("Its boxes are corners, where RetinaFace's are offsets from its anchors.")
    return offsets, probabilities, landmarks


FAMILY = Family("RetinaFace", score=0.6, nms=0.4, recognises=_recognises, load=_load)
