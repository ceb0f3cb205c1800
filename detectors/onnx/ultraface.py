"""UltraFace: each anchor's probabilities of background and face, and its corners between 0 and 1."""

import cv2
import numpy as np

from ..base import Detect, Image
from ..boxes import nms, ranked
from ..pixels import planes
from .family import Family, Options
from .framing import Size
from .model import Model

_ANCHORS_BY_STRIDE = {8: 3, 16: 2, 32: 2, 64: 3}
_SMALL, _LARGE = Size(320, 240), Size(640, 480)  # the sizes that its authors publish
_FACE = 1


def _anchors(size: Size) -> int:
    return sum(size.cells(stride) * anchors for stride, anchors in _ANCHORS_BY_STRIDE.items())


def _recognises(model: Model) -> bool:
    return {output.name for output in model.outputs} == {"scores", "boxes"}


def _load(model: Model, options: Options) -> Detect:
    size = model.required_size(options.input_size) or _published_size(model)
    _confirm(model, size)

    def detect(image: Image) -> np.ndarray:
        stretched = cv2.resize(image, (size.width, size.height))
        outputs = model.run((planes(stretched) - 127) / 128)
        scores = outputs["scores"][0, :, _FACE]
        likely = scores >= options.score
        height, width = image.shape[:2]
        boxes = outputs["boxes"][0, likely].astype(np.float64) * [width, height, width, height]
        return ranked(nms(np.column_stack([boxes, scores[likely]]), options.nms))

    return detect


def _published_size(model: Model) -> Size:
    if any(_anchors(_LARGE) in output.shape for output in model.outputs):
        return _LARGE
    return _SMALL


def _confirm(model: Model, size: Size) -> None:
    outputs = model.run_blank(size)
    scores, boxes = outputs["scores"], outputs["boxes"]
    anchors = _anchors(size)
    if scores.shape != (1, anchors, 2) or boxes.shape != (1, anchors, 4):
        raise model.unsupported(
            f"At {size}, UltraFace would give scores of [1, {anchors}, 2] and boxes of [1, {anchors}, 4]."
        )
    model.require_probabilities("scores", scores)
    if (boxes[..., 2:] < boxes[..., :2]).any():
        raise model.unsupported(
            "Its boxes are not corners, as in an UltraFace that was exported without post-processing."
        )
    top_left_corners = boxes[..., :2]
    if np.median(top_left_corners) > 1:
        raise model.unsupported("Its boxes are not fractions of the image's sides, as UltraFace's are.")


FAMILY = Family("UltraFace", score=0.7, nms=0.3, recognises=_recognises, load=_load)
