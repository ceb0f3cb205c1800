"""mxnet-face's proposal layer, which is Python code that its checkpoint does not hold."""

import numpy as np

from ..boxes import centres_and_sizes, decode, nms

MOST_CANDIDATES = 6000

_STRIDE = 16
_SCALES = (4, 8, 16, 32)
_RATIOS = (0.5, 1, 2)
_LEAST_SIDE = 24
_NMS = 0.7


def clipped(boxes: np.ndarray, shape: tuple[float, float]) -> np.ndarray:
    """Inclusive corners, kept inside an image of this height and width."""
    height, width = shape
    return boxes.clip(0, np.array([width, height, width, height]) - 1)


def propose(probabilities: np.ndarray, deltas: np.ndarray, info: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` rows of 0, x1, y1, x2, y2, by the rules of the author's layer at test time.

    Every cell counts, even one that the image only partly covers, and small boxes are dropped. mxnet's own
    Proposal operator does neither. The author fills up to `count` with repeats, which the last NMS removes.
    """
    height, width, scale = info
    sizes = _anchor_sizes()
    rows, columns = probabilities.shape[2:]
    y, x, anchor = np.indices((rows, columns, len(sizes))).reshape(3, -1)
    centres = np.column_stack([x, y]) * _STRIDE + (_STRIDE - 1) / 2
    anchor_deltas = deltas.reshape(len(sizes), 4, rows, columns)[anchor, :, y, x]
    boxes = clipped(decode(centres, sizes[anchor], anchor_deltas, inclusive=True), (height, width))
    scores = probabilities[0, len(sizes) + anchor, y, x]

    _, sides = centres_and_sizes(boxes, inclusive=True)
    large = (sides >= _LEAST_SIDE * scale).all(axis=1)
    candidates = np.column_stack([boxes, scores])[large]
    best = np.argsort(-scores[large], kind="stable")[:MOST_CANDIDATES]
    kept = nms(candidates[best], _NMS, inclusive=True)[:count]
    return np.column_stack([np.zeros(len(kept)), kept[:, :4]]).astype(np.float32)


def _anchor_sizes() -> np.ndarray:
    """(12, 2) widths and heights: each scale of the first ratio, then of the next."""
    widths = np.round(np.sqrt(_STRIDE**2 / np.array(_RATIOS)))
    shapes = np.column_stack([widths, np.round(widths * _RATIOS)])
    return np.array([shape * factor for shape in shapes for factor in _SCALES])
