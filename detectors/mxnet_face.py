"""mxnet-face: Faster R-CNN (Ren, He, Girshick and Sun 2015) on ResNet-50. Coordinates are inclusive."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, ClassVar

import cv2
import numpy as np
from pydantic import Field

from .assets import given
from .base import ConfigPath, Detect, DetectorError, Image
from .boxes import centres_and_sizes, decode, nms
from .mxnet.checkpoint import Checkpoint, Layer, read_checkpoint
from .mxnet.runtime import MxnetDetector, Network, symbol_beside
from .onnx.session import Fraction
from .pixels import planes
from .weights import existing, reading

_PARAMS = "mxnet-face/mxnet-face-fr50-0000.params"

_STRIDE = 16
_SCALES = (4, 8, 16, 32)
_RATIOS = (0.5, 1, 2)
_LEAST_SIDE = 24
_MOST_CANDIDATES = 6000
_PROPOSAL_NMS = 0.7


class MxnetFace(MxnetDetector):
    """`weights` is the params file, with its symbol beside it. There is no address to download it from."""

    terms: ClassVar[str] = ""

    score: Fraction = 0.8
    nms: Fraction = 0.3
    short_side: Annotated[int, Field(ge=32)] = 600
    long_side: Annotated[int, Field(ge=32)] = 1000
    proposals: Annotated[int, Field(ge=1, le=_MOST_CANDIDATES)] = 300
    weights: ConfigPath | None = None

    def weight_files(self) -> list[Path]:
        params = self.weights or given(_PARAMS)
        if params is None:
            raise DetectorError(
                "The weights of mxnet_face cannot be downloaded for you. Get the params file and its symbol "
                "by the links at github.com/tornadomeet/mxnet-face, keep them in one folder, and name the "
                f"params file in `weights`, or put it at $FACEGATE_ASSETS/{_PARAMS}"
            )
        return [symbol_beside(existing(params)), params]

    def load(self, threads: int | None = None) -> Detect:
        symbol, params = self.weight_files()
        checkpoint = read_checkpoint(symbol, params)
        with reading(symbol, "mxnet-face's symbol"):
            # The author's proposal layer is Python code that the checkpoint does not hold.
            [custom] = [layer for layer in checkpoint.layers if layer.operator == "Custom"]
            build = self._with_mxnet_proposals if self.runtime == "mxnet" else self._with_own_proposals
            network = build(checkpoint, custom, threads)

        def detect(image: Image) -> np.ndarray:
            sides = np.array(image.shape[:2])
            scale = min(self.short_side / sides.min(), self.long_side / sides.max())
            height, width = np.maximum(np.round(sides * scale), 1).astype(int).tolist()
            data = planes(cv2.resize(image, (width, height)))
            info = np.array([[height, width, scale]], np.float32)
            regions, probabilities, deltas = network({"data": data, "im_info": info})
            rows = self.faces(regions, probabilities, deltas, (height, width))
            rows[:, :4] /= scale
            return rows

        return detect

    def faces(
        self, regions: np.ndarray, probabilities: np.ndarray, deltas: np.ndarray, shape: tuple[int, int]
    ) -> np.ndarray:
        """(N, 5) from the network's (R, 5), (1, R, 2) and (1, R, 8), on an input of this height and width."""
        likely = probabilities[0, :, 1] >= self.score
        anchors = centres_and_sizes(regions[likely, 1:], inclusive=True)
        boxes = _clipped(decode(*anchors, deltas[0, likely, 4:], inclusive=True), shape)
        return nms(np.column_stack([boxes, probabilities[0, likely, 1]]), self.nms, inclusive=True)

    def _with_mxnet_proposals(self, checkpoint: Checkpoint, custom: Layer, threads: int | None) -> Network:
        attributes = {
            "feature_stride": _STRIDE,
            "scales": _SCALES,
            "ratios": _RATIOS,
            "rpn_min_size": _LEAST_SIDE,
            "rpn_pre_nms_top_n": _MOST_CANDIDATES,
            "rpn_post_nms_top_n": self.proposals,
            "threshold": _PROPOSAL_NMS,
        }
        native = Layer(
            custom.name, "_contrib_Proposal", custom.inputs, {k: str(v) for k, v in attributes.items()}
        )
        layers = tuple(native if layer is custom else layer for layer in checkpoint.layers)
        return self.network(replace(checkpoint, layers=layers), threads)

    def _with_own_proposals(self, checkpoint: Checkpoint, custom: Layer, threads: int | None) -> Network:
        """ONNX has no such operator, so the graph is cut in two around it."""
        [features] = [layer.inputs[0] for layer in checkpoint.layers if custom.name in layer.inputs]
        before = self.network(checkpoint.part([features, *custom.inputs[:2]]), threads)
        after = self.network(checkpoint.part(checkpoint.outputs[1:], fed=[features, custom.name]), threads)

        def run(inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
            feature_map, probabilities, deltas = before({"data": inputs["data"]})
            regions = propose(probabilities, deltas, inputs["im_info"][0], self.proposals)
            return [regions, *after({features: feature_map, custom.name: regions})]

        return run


def _clipped(boxes: np.ndarray, shape: tuple[float, float]) -> np.ndarray:
    return boxes.clip(0, np.array([shape[1], shape[0]] * 2) - 1)


def propose(probabilities: np.ndarray, deltas: np.ndarray, info: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` rows of 0, x1, y1, x2, y2, by the rules of mxnet's Proposal operator."""
    height, width, scale = info
    widths = np.floor(np.sqrt(np.floor(_STRIDE**2 / np.array(_RATIOS))) + 0.5)
    shapes = np.column_stack([widths, np.floor(widths * _RATIOS + 0.5)])
    sizes = np.array([shape * factor for shape in shapes for factor in _SCALES])

    rows, columns = probabilities.shape[2:]
    y, x, anchor = np.indices((rows, columns, len(sizes))).reshape(3, -1)
    centres = np.column_stack([x, y]) * _STRIDE + (_STRIDE - 1) / 2
    chosen = deltas.reshape(len(sizes), 4, rows, columns)[anchor, :, y, x]
    boxes = _clipped(decode(centres, sizes[anchor], chosen, inclusive=True), (height, width))
    scores = probabilities[0, len(sizes) + anchor, y, x]

    # Boxes that are too small, or come from a cell that the image only partly covers, go last.
    least = _LEAST_SIDE * scale
    small = (centres_and_sizes(boxes, inclusive=True)[1] < least).any(axis=1)
    boxes[small] += np.array([-1, -1, 1, 1]) * least / 2
    scores[small | (y >= height // _STRIDE) | (x >= width // _STRIDE)] = -1

    best = np.argsort(-scores, kind="stable")[:_MOST_CANDIDATES]
    kept = nms(np.column_stack([boxes, scores])[best], _PROPOSAL_NMS, inclusive=True)[:count]
    return np.column_stack([np.zeros(len(kept)), kept[:, :4]]).astype(np.float32)
