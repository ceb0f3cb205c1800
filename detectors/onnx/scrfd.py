"""SCRFD: for each stride, the anchors' scores, their distances to a box's sides, and perhaps key points."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ..base import Detect, Image
from ..boxes import as_rows, decode_points, nms, ranked
from ..pixels import at_least, planes
from .family import Family, Options
from .framing import Frame, Size
from .model import Model

_SIZES = (Size(128, 128), Size(640, 640))
"""insightface runs a free-sized file at both, and merges the boxes. The first is for close-ups."""


@dataclass(frozen=True)
class _Pyramid:
    strides: tuple[int, ...]
    anchors_per_cell: int


@dataclass(frozen=True)
class _Level:
    stride: int
    anchors_per_cell: int
    scores: str
    distances: str
    points: str | None
    """This, `distances` and `scores` are names of outputs."""


_THREE_LEVELS = _Pyramid((8, 16, 32), anchors_per_cell=2)
_FIVE_LEVELS = _Pyramid((8, 16, 32, 64, 128), anchors_per_cell=1)
_PYRAMID_BY_OUTPUT_COUNT = {6: _THREE_LEVELS, 9: _THREE_LEVELS, 10: _FIVE_LEVELS, 15: _FIVE_LEVELS}


def _recognises(model: Model) -> bool:
    if len(model.outputs) not in _PYRAMID_BY_OUTPUT_COUNT:
        return False
    return all(output.may_be(None, None) or output.may_be(1, None, None) for output in model.outputs)


def _load(model: Model, options: Options) -> Detect:
    required = model.required_size(options.input_size)
    sizes = [required] if required else _SIZES
    levels_by_size = {size: _levels(model, size) for size in sizes}

    def detect(image: Image) -> np.ndarray:
        image = thick_enough(image, sizes[0])
        found = [_candidates(model, image, size, levels_by_size[size], options.score) for size in sizes]
        return ranked(nms(np.vstack(found), options.nms, inclusive=True))

    return detect


def _candidates(model: Model, image: Image, size: Size, levels: list[_Level], score: float) -> np.ndarray:
    frame = _framed(image, size)
    outputs = model.run((planes(frame.pixels) - 127.5) / 128)
    found = []
    for level in levels:
        scores = outputs[level.scores].ravel()
        anchors = np.flatnonzero(scores >= score)
        y, x = np.divmod(anchors // level.anchors_per_cell, math.ceil(size.width / level.stride))
        left, top, right, bottom = outputs[level.distances].reshape(-1, 4)[anchors].T
        boxes = np.column_stack([x - left, y - top, x + right, y + bottom]) * level.stride
        deltas = np.empty((len(anchors), 0))
        if level.points:
            deltas = outputs[level.points].reshape(len(scores), -1)[anchors]
        points = decode_points(np.column_stack([x, y]), np.ones(2), deltas) * level.stride
        found.append(as_rows(boxes, scores[anchors], points))
    return frame.to_image(np.vstack(found))


def _levels(model: Model, size: Size) -> list[_Level]:
    """Exports name and order their outputs in many ways, so each is found by its shape."""
    outputs = model.run_blank(size)
    pyramid = _PYRAMID_BY_OUTPUT_COUNT[len(outputs)]

    def output_of_shape(*shape: int) -> str:
        names = [name for name, array in outputs.items() if array.shape in (shape, (1, *shape))]
        if len(names) != 1:
            raise model.unsupported(f"At {size}, SCRFD would have exactly one output of {list(shape)}.")
        return names[0]

    # Key points have whichever even number of columns the scores and the distances do not.
    widths = {array.shape[-1] for array in outputs.values()} - {1, 4}
    point_values = widths.pop() if len(widths) == 1 and min(widths) % 2 == 0 else None

    levels = []
    for stride in pyramid.strides:
        anchors = size.cells(stride) * pyramid.anchors_per_cell
        scores, distances = output_of_shape(anchors, 1), output_of_shape(anchors, 4)
        model.require_probabilities(scores, outputs[scores])
        points = output_of_shape(anchors, point_values) if point_values else None
        levels.append(_Level(stride, pyramid.anchors_per_cell, scores, distances, points))
    return levels


def thick_enough(image: Image, size: Size) -> Image:
    """The image, padded if it is so thin that scaling it to `size` would leave nothing."""
    return at_least(image, max(image.shape[0] // size.height, image.shape[1] // size.width) + 1)


def _framed(image: Image, size: Size) -> Frame:
    """As insightface has it: top left on black, sides rounded down, and the height's scale for both."""
    height, width = image.shape[:2]
    tallness = height / width
    if tallness > size.height / size.width:
        scaled = Size(int(size.height / tallness), size.height)
    else:
        scaled = Size(size.width, int(size.width * tallness))
    pixels = np.zeros((size.height, size.width, 3), np.uint8)
    pixels[: scaled.height, : scaled.width] = cv2.resize(image, (scaled.width, scaled.height))
    scale = scaled.height / height
    return Frame(pixels, left=0, top=0, scale_x=scale, scale_y=scale)


FAMILY = Family("SCRFD", score=0.5, nms=0.4, recognises=_recognises, load=_load)
