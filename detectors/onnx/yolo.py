"""What YOLOv5-face and Ultralytics' exports share: the input, and boxes as centres and sizes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..base import Detect, Image
from ..boxes import areas, around, nms, ranked
from ..pixels import planes
from .family import Options
from .framing import Size, letterbox
from .model import Model

DEFAULT_SIZE = Size(640, 640)

_STRIDES = (8, 16, 32)
_PADDING_GREY = 114


@dataclass(frozen=True)
class Candidates:
    boxes: np.ndarray
    """(N, 4) centre x, centre y, width and height, in the input's pixels."""
    scores: np.ndarray


def cells(size: Size) -> int:
    """On the usual three feature maps together."""
    return sum(size.cells(stride) for stride in _STRIDES)


def require_pixels(model: Model, boxes: np.ndarray) -> None:
    """Decoded centres are spread over the input, whatever it shows."""
    if boxes[:, :2].max() < _STRIDES[-1] / 2:
        raise model.unsupported("Its boxes are not in the input's pixels.")


def detector(model: Model, size: Size, options: Options, read: Callable[[np.ndarray], Candidates]) -> Detect:
    """`read` is given the model's one output."""

    def detect(image: Image) -> np.ndarray:
        frame = letterbox(image, size, grey=_PADDING_GREY)
        [output] = model.run(planes(frame.pixels) / 255).values()
        candidates = read(output)
        likely = candidates.scores >= options.score
        boxes = candidates.boxes[likely].astype(np.float64)
        corners = around(centres=boxes[:, :2], sizes=boxes[:, 2:])
        rows = frame.to_image(nms(np.column_stack([corners, candidates.scores[likely]]), options.nms))
        height, width = image.shape[:2]
        rows[:, :4] = rows[:, :4].clip(0, [width, height, width, height])
        return ranked(rows[areas(rows) > 0])  # nothing is left of a box that lay in the padding

    return detect
