"""What YOLOv5-face and Ultralytics' exports share: the input, and the way from candidates to boxes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..base import Detect, Image
from ..boxes import areas, around, as_rows, nms, points_of, ranked
from ..pixels import planes
from .family import Options
from .framing import Frame, Size, fitted, framed
from .model import Model

DEFAULT_SIZE = Size(640, 640)

STRIDES = (8, 16, 32)
_PADDING = (114, 114, 114)


@dataclass(frozen=True)
class Candidates:
    boxes: np.ndarray
    """(N, 4) corners, in the input's pixels."""
    scores: np.ndarray
    points: np.ndarray
    """(N, K, 2), in the input's pixels."""


def cells(size: Size) -> int:
    """On the usual three feature maps together."""
    return sum(size.cells(stride) for stride in STRIDES)


@dataclass(frozen=True)
class Input:
    size: Size
    """What images are scaled to fit."""
    stride: int | None = None
    """If set, they are padded only to a multiple of it, and not to `size`."""
    least_cells: int = 0
    """A graph that selects its best N cells fails on an input with fewer."""

    def frame(self, image: Image) -> Frame:
        scaled, padded = fitted(image, self.size), self.size
        if self.stride:
            rectangle = Size(
                scaled.width + (padded.width - scaled.width) % self.stride,
                scaled.height + (padded.height - scaled.height) % self.stride,
            )
            if cells(rectangle) >= self.least_cells:
                padded = rectangle
        return framed(image, scaled, padded, colour=_PADDING)


def corners(boxes: np.ndarray) -> np.ndarray:
    """From (N, 4) centre x, centre y, width and height."""
    boxes = boxes.astype(np.float64)
    return around(centres=boxes[:, :2], sizes=boxes[:, 2:])


def require_pixels(model: Model, points: np.ndarray) -> None:
    """Of decoded boxes' centres or far corners, which are spread over the input whatever it shows."""
    if points.max() < STRIDES[-1] / 2:
        raise model.unsupported("Its boxes are not in the input's pixels.")


def detector(
    model: Model,
    fed: Input,
    options: Options,
    read: Callable[[np.ndarray], Candidates],
    *,
    even_margins: bool = False,
) -> Detect:
    """`read` is given the model's one output.

    With `even_margins`, points go back as if the image lay exactly in the middle of the input, and not at a
    whole pixel. YOLOv5-face's authors map them so.
    """

    def detect(image: Image) -> np.ndarray:
        frame = fed.frame(image)
        [(name, output)] = model.run(planes(frame.pixels) / 255).items()
        candidates = read(output)
        model.require_probabilities(name, candidates.scores)  # a blank input may have shown none
        likely = candidates.scores >= options.score
        rows = as_rows(candidates.boxes[likely], candidates.scores[likely], candidates.points[likely])
        kept = nms(rows.astype(np.float64), options.nms)
        rows, (height, width) = frame.to_image(kept), image.shape[:2]
        if even_margins:
            scale = min(fed.size.width / width, fed.size.height / height)
            offsets = (points_of(kept) - (fed.size.width / 2, fed.size.height / 2)) / scale
            rows = as_rows(rows[:, :4], rows[:, 4], np.add(offsets, (width / 2, height / 2)))
        rows[:, :4] = rows[:, :4].clip(0, [width, height, width, height])
        rows[:, 5:] = rows[:, 5:].clip(0, [width, height] * candidates.points.shape[1])
        return ranked(rows[areas(rows) > 0])  # nothing is left of a box that lay in the padding

    return detect
