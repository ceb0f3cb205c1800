"""YuNet: a class score, an objectness, a box and points for each cell, in outputs named for their stride."""

import numpy as np

from ..base import Detect, DetectorError, Image
from ..boxes import as_rows, decode, decode_points, nms, ranked
from ..pixels import at_least, planes
from .batches import Outputs
from .family import Family, Options
from .framing import Size, letterbox
from .model import Model

_STRIDES = (8, 16, 32)
_VALUES_PER_CELL = {"cls": 1, "obj": 1, "bbox": 4}

OUTPUTS = [f"{head}_{stride}" for stride in _STRIDES for head in _VALUES_PER_CELL]
POINT_OUTPUTS = [f"kps_{stride}" for stride in _STRIDES]
"""A file may lack these."""
MOST_CANDIDATES = 5000  # OpenCV's default
# On a feature map one cell wide or tall, OpenCV returns wrong or infinite boxes.
LEAST_SIDE = 2 * _STRIDES[-1]


def at_any_size(model: Model, *, score: float, most_overlap: float) -> Detect:
    """A detector that feeds each image at its own size, padded as OpenCV pads it."""

    def detect(image: Image) -> np.ndarray:
        batch = planes(at_least(image, LEAST_SIDE), bgr=True, multiple=_STRIDES[-1])
        outputs = model.run(batch)
        width = batch.shape[3]
        found = [_candidates(outputs, stride, width // stride, score) for stride in _STRIDES]
        return _suppress(np.vstack(found), most_overlap)

    return detect


def _candidates(outputs: Outputs, stride: int, columns: int, score: float) -> np.ndarray:
    face = outputs[f"cls_{stride}"].ravel().clip(0, 1)
    objectness = outputs[f"obj_{stride}"].ravel().clip(0, 1)
    scores = np.sqrt(face * objectness)
    cells = np.flatnonzero(scores >= score)
    corners = np.column_stack([cells % columns, cells // columns]) * stride
    sides = np.array([stride, stride])
    boxes = decode(corners, sides, outputs[f"bbox_{stride}"][0, cells])
    deltas = np.empty((len(cells), 0))
    if outputs.keys() >= set(POINT_OUTPUTS):
        deltas = outputs[f"kps_{stride}"][0, cells]
    return as_rows(boxes, scores[cells], decode_points(corners, sides, deltas))


def _suppress(rows: np.ndarray, most_overlap: float) -> np.ndarray:
    """OpenCV compares boxes with x, y, width and height cut to integers, so the same is done here."""
    rows = rows[np.argsort(-rows[:, 4], kind="stable")[:MOST_CANDIDATES]]
    corners = np.trunc(rows[:, :2])
    sizes = np.trunc(rows[:, 2:4] - rows[:, :2])
    cut = np.column_stack([corners, corners + sizes, rows[:, 4]])
    kept = nms(np.hstack([cut, rows]), most_overlap)  # carries the uncut rows along
    return ranked(kept[:, 5:])


def _recognises(model: Model) -> bool:
    return set(OUTPUTS) <= {output.name for output in model.outputs}


def _load(model: Model, options: Options) -> Detect:
    if freed := _freed(model, free_batch=options.batched):
        model, size = freed, options.input_size
    else:
        size = model.required_size(options.input_size) or Size(640, 640)
    if size and (size.width % _STRIDES[-1] or size.height % _STRIDES[-1]):
        raise DetectorError(f"YuNet's `input_size` must be a multiple of {_STRIDES[-1]}, and is {size}.")
    _confirm(model, size or Size(LEAST_SIDE, LEAST_SIDE))
    detect = at_any_size(model, score=options.score, most_overlap=options.nms)
    if size is None:
        return detect

    def detect_scaled(image: Image) -> np.ndarray:
        frame = letterbox(image, size, colour=(0, 0, 0))
        return frame.to_image(detect(frame.pixels))

    return detect_scaled


def _freed(model: Model, *, free_batch: bool) -> Model | None:
    """The model rewritten to take any size, or None if a size is built into its layers."""
    from .yunet_graph import prepared

    content = prepared(model.path, OUTPUTS, POINT_OUTPUTS, free_batch=free_batch)
    try:
        freed = model.rewritten(content)
        # Two sizes, as the built-in one might be either.
        _confirm(freed, Size(96, 64))
        _confirm(freed, Size(64, 128))
    except Exception:  # any other fault shows again when the file is run as it is
        return None
    return freed


def _confirm(model: Model, size: Size) -> None:
    outputs = model.run_blank(size)
    for stride in _STRIDES:
        for head, values in _VALUES_PER_CELL.items():
            expected = [1, size.cells(stride), values]
            if list(outputs[f"{head}_{stride}"].shape) != expected:
                raise model.unsupported(f"At {size}, YuNet's {head}_{stride} would be {expected}.")
        for name in (f"cls_{stride}", f"obj_{stride}"):
            model.require_probabilities(name, outputs[name])


FAMILY = Family("YuNet", score=0.6, nms=0.3, recognises=_recognises, load=_load)
