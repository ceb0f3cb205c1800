"""YOLOv5-face: a row for each anchor, of a box, its objectness, five landmarks and a class score."""

import math

import numpy as np

from ..base import Detect
from . import yolo
from .family import Family, Options
from .framing import Size
from .model import Model

_COLUMNS = 16
_BOX = slice(0, 4)
_OBJECTNESS = 4
_LANDMARKS = slice(5, 15)
_CLASS = 15

_ANCHORS_PER_CELL = 3
_COARSEST_STRIDE = 32


def _recognises(model: Model) -> bool:
    return len(model.outputs) == 1 and model.outputs[0].may_be(1, None, _COLUMNS)


def _load(model: Model, options: Options) -> Detect:
    size = model.required_size(options.input_size) or _exported_size(model)
    _confirm(model, size)
    return yolo.detector(model, yolo.Input(size), options, _read, even_margins=True)


def _read(output: np.ndarray) -> yolo.Candidates:
    [rows] = output
    scores, points = rows[:, _OBJECTNESS] * rows[:, _CLASS], rows[:, _LANDMARKS].reshape(-1, 5, 2)
    return yolo.Candidates(yolo.corners(rows[:, _BOX]), scores, points)


def _exported_size(model: Model) -> Size:
    """Some exports declare free sides but have the grid of one size built in. Their rows tell which."""
    _batch, rows, _columns = model.outputs[0].shape
    if rows is None:
        return yolo.DEFAULT_SIZE
    rows_per_coarse_cell = _ANCHORS_PER_CELL * yolo.cells(Size(_COARSEST_STRIDE, _COARSEST_STRIDE))
    side = math.isqrt(rows // rows_per_coarse_cell) * _COARSEST_STRIDE
    square = Size(side, side)
    if _ANCHORS_PER_CELL * yolo.cells(square) == rows:
        return square
    return yolo.DEFAULT_SIZE


def _confirm(model: Model, size: Size) -> None:
    [(name, output)] = model.run_blank(size).items()
    anchors = _ANCHORS_PER_CELL * yolo.cells(size)
    with_stride_64 = anchors + _ANCHORS_PER_CELL * size.cells(64)
    if output.shape not in ((1, anchors, _COLUMNS), (1, with_stride_64, _COLUMNS)):
        raise model.unsupported(
            f"At {size} it gives {list(output.shape)}, "
            f"where YOLOv5-face would give [1, {anchors}, {_COLUMNS}]."
        )
    [rows] = output
    model.require_probabilities(name, rows[:, [_OBJECTNESS, _CLASS]])
    yolo.require_pixels(model, rows[:, :2])
    if rows[:, _LANDMARKS].min() >= 0 and 0 < rows[:, _LANDMARKS].max() <= 1:
        raise model.unsupported("It has class scores where YOLOv5-face has landmarks.")


FAMILY = Family("YOLOv5-face", score=0.6, nms=0.5, recognises=_recognises, load=_load)
