"""mxnet-face: Faster R-CNN (Ren, He, Girshick and Sun 2015) on ResNet-50. Coordinates are inclusive."""

from pathlib import Path
from typing import Annotated, ClassVar

import cv2
import numpy as np
from pydantic import Field

from .assets import given
from .base import ConfigPath, Detect, DetectorError, Image
from .boxes import centres_and_sizes, decode, nms, no_boxes
from .mxnet.checkpoint import read_checkpoint
from .mxnet.proposals import MOST_CANDIDATES, clipped, propose
from .mxnet.runtime import MxnetDetector, symbol_beside
from .onnx.session import Fraction
from .pixels import planes
from .weights import existing, reading

_PARAMS = "mxnet-face/mxnet-face-fr50-0000.params"


class MxnetFace(MxnetDetector):
    """`weights` is the params file, with its symbol beside it. There is no address to download it from."""

    terms: ClassVar[str] = ""

    score: Fraction = 0.8
    nms: Fraction = 0.3
    short_side: Annotated[int, Field(ge=32)] = 600
    long_side: Annotated[int, Field(ge=32)] = 1000
    proposals: Annotated[int, Field(ge=1, le=MOST_CANDIDATES)] = 300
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

    def load_with_points(self, threads: int | None = None) -> Detect:
        symbol, params = self.weight_files()
        checkpoint = read_checkpoint(symbol, params)
        with reading(symbol, "mxnet-face's symbol"):
            # The graph is cut in two around the proposal layer, which neither runtime has.
            [proposal] = [layer for layer in checkpoint.layers if layer.operator == "Custom"]
            [features] = [layer.inputs[0] for layer in checkpoint.layers if proposal.name in layer.inputs]
            first_stage = self.network(checkpoint.part([features, *proposal.inputs[:2]]), threads)
            second_stage = self.network(
                checkpoint.part(checkpoint.outputs[1:], fed=[features, proposal.name]), threads
            )

        def detect(image: Image) -> np.ndarray:
            sides = np.array(image.shape[:2])
            scale = min(self.short_side / sides.min(), self.long_side / sides.max())
            height, width = np.maximum(np.round(sides * scale), 1).astype(int).tolist()
            data = planes(cv2.resize(image, (width, height)))
            feature_map, anchor_probabilities, anchor_deltas = first_stage({"data": data})
            info = np.array([height, width, scale], np.float32)
            regions = propose(anchor_probabilities, anchor_deltas, info, self.proposals)
            if len(regions) == 0:
                return no_boxes()
            probabilities, deltas = second_stage({features: feature_map, proposal.name: regions})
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
        boxes = clipped(decode(*anchors, deltas[0, likely, 4:], inclusive=True), shape)
        return nms(np.column_stack([boxes, probabilities[0, likely, 1]]), self.nms, inclusive=True)
