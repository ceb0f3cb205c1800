"""MTCNN (Zhang, Zhang, Li and Qiao 2016), as its MXNet port runs it. Coordinates are inclusive throughout."""

import math
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from .assets import RESEARCH_ONLY, Asset, fetch
from .base import ConfigPath, Detect, Image
from .boxes import around, as_rows, centres_and_sizes, nms
from .mxnet.checkpoint import read_checkpoint
from .mxnet.runtime import MxnetDetector, Network
from .onnx.session import Fraction
from .pixels import planes
from .weights import existing, reading

_SOURCE = (
    "https://raw.githubusercontent.com/kiselev1189/insightface-just-works/"
    "8ed1141e54ac81d949a9e87e3ecb8394f1b62513/insightface/mtcnn-model"
)
_HASHES = {
    "det1-symbol.json": "10dd46d9d75187da24a85e5cf87cfe3b3b7c297fc9a1bb87e5ff8b4c937eb3e3",
    "det1-0001.params": "56ef40344eadeb04ca531864694c9fc36c3e54da2fbea1492819735a4be1ec8e",
    "det2-symbol.json": "c3bcb2399a10117fa4f58e3456f3d489432c92d3533a6c67858d62c45af4338b",
    "det2-0001.params": "95ee1ef0b95d286c9442dbc164473fff7fa1464c3f58f77409f821a6aefe612b",
    "det3-symbol.json": "f4f9101ae778de1459def45877441cd48e6adf579da2330843caa4b191e7504d",
    "det3-0001.params": "d8db611fac080a45adfccbfbabcd46f3f0bb2727dc6011eee5d7d555b405f7dc",
}
WEIGHTS = [
    Asset(f"mtcnn/{name}", f"{_SOURCE}/{name}", sha256, terms=RESEARCH_ONLY)
    for name, sha256 in _HASHES.items()
]

_SIDES = (12, 24, 48)  # what each of the three networks looks at
_PYRAMID_STEP = 0.709
_BATCH = 64


class Mtcnn(MxnetDetector):
    """`weights` is a folder with the three checkpoints, det1 to det3."""

    min_size: Annotated[int, Field(ge=6)] = 20
    thresholds: list[Fraction] = Field(default=[0.6, 0.7, 0.8], min_length=3, max_length=3)
    weights: ConfigPath | None = None

    def weight_files(self) -> list[Path]:
        if self.weights:
            return [existing(self.weights / name) for name in _HASHES]
        return [fetch(asset) for asset in WEIGHTS]

    def load_with_points(self, threads: int | None = None) -> Detect:
        files = self.weight_files()
        networks = []
        symbol_files = [path for path in files if path.suffix == ".json"]
        params_files = [path for path in files if path.suffix == ".params"]
        for symbol, params, side in zip(symbol_files, params_files, _SIDES, strict=True):
            checkpoint = read_checkpoint(symbol, params)
            with reading(params, "this stage of MTCNN"):
                network = self.network(checkpoint, threads)
                network({"data": np.zeros((1, 3, side, side), np.float32)})
            networks.append(network)
        propose, refine, finish = networks

        def detect(image: Image) -> np.ndarray:
            bgr = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
            rows = nms(self._proposals(propose, bgr), 0.7, inclusive=True)
            rows = _judged(refine, bgr, _squared(_regressed(rows)), _SIDES[1], self.thresholds[1])
            rows = nms(rows, 0.7, inclusive=True)
            rows = _judged(finish, bgr, _squared(_regressed(rows)), _SIDES[2], self.thresholds[2])
            return nms(_finished(rows), 0.7, inclusive=True, over="smaller")

        return detect

    def _proposals(self, network: Network, bgr: np.ndarray) -> np.ndarray:
        """(N, 9): box, score and regression, from every level of the pyramid."""
        height, width = bgr.shape[:2]
        found: list[np.ndarray] = [np.empty((0, 9))]
        scale = _SIDES[0] / self.min_size
        while min(height, width) * scale > _SIDES[0]:
            level = cv2.resize(bgr, (math.ceil(width * scale), math.ceil(height * scale)))
            regression, probability = network({"data": _normalised(planes(level))})
            y, x = np.nonzero(probability[0, 1] > self.thresholds[0])
            corners = np.column_stack([x, y]) * 2 + 1
            boxes = np.round(np.hstack([corners, corners + _SIDES[0]]) / scale)
            rows = np.column_stack([boxes, probability[0, 1, y, x], regression[0, :, y, x]])
            found.append(nms(rows, 0.5, inclusive=True))
            scale *= _PYRAMID_STEP
        return np.vstack(found)


def _normalised(batch: np.ndarray) -> np.ndarray:
    batch -= 127.5
    batch /= 128
    return batch


def _regressed(rows: np.ndarray) -> np.ndarray:
    _, sizes = centres_and_sizes(rows, inclusive=True)
    return np.column_stack([rows[:, :4] + rows[:, 5:9] * np.tile(sizes, 2), rows[:, 4]])


def _finished(rows: np.ndarray) -> np.ndarray:
    """The landmarks are all x and then all y, in fractions of the box as it is before its regression."""
    _, sizes = centres_and_sizes(rows, inclusive=True)
    fractions = np.stack(np.split(rows[:, 9:], 2, axis=1), axis=2)
    return as_rows(_regressed(rows)[:, :4], rows[:, 4], rows[:, None, :2] + fractions * sizes[:, None])


def _squared(rows: np.ndarray) -> np.ndarray:
    centres, sizes = centres_and_sizes(rows, inclusive=True)
    return np.round(around(centres, sizes.max(axis=1, keepdims=True), inclusive=True)).astype(int)


def _judged(network: Network, bgr: np.ndarray, boxes: np.ndarray, side: int, threshold: float) -> np.ndarray:
    """Box, score, regression and any landmarks, for the boxes whose crops pass.

    They come back clipped, and the regression applies to that.
    """
    last = (bgr.shape[1] - 1, bgr.shape[0] - 1)
    clipped = np.hstack([np.maximum(boxes[:, :2], 0), np.minimum(boxes[:, 2:], last)])
    visible = np.flatnonzero((clipped[:, 2:] >= clipped[:, :2]).all(axis=1))
    found: list[np.ndarray] = []
    for start in range(0, len(visible), _BATCH):
        chosen = visible[start : start + _BATCH]
        crops = np.stack([_crop(bgr, boxes[index], clipped[index], side) for index in chosen])
        batch = np.ascontiguousarray(crops.transpose(0, 3, 1, 2), np.float32)
        *landmarks, regression, probability = network({"data": _normalised(batch)})
        rows = np.column_stack([clipped[chosen], probability[:, 1], regression, *landmarks])
        found.append(rows[probability[:, 1] > threshold])
    return np.vstack(found) if found else np.empty((0, 9))


def _crop(bgr: np.ndarray, box: np.ndarray, clipped: np.ndarray, side: int) -> np.ndarray:
    x1, y1, x2, y2 = clipped.tolist()
    left, top, right, bottom = np.abs(box - clipped).tolist()
    crop = cv2.copyMakeBorder(bgr[y1 : y2 + 1, x1 : x2 + 1], top, bottom, left, right, cv2.BORDER_CONSTANT)
    # The port resizes bytes for the second network and floats for the third; the rounding moves boxes.
    return cv2.resize(crop.astype(np.float32) if side == _SIDES[2] else crop, (side, side))
