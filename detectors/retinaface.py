"""RetinaFace (Deng et al. 2019) on MobileNet0.25."""

from pathlib import Path

import numpy as np

from .assets import RESEARCH_ONLY, Asset, fetch
from .base import ConfigPath, Detect, Image
from .boxes import as_rows, decode, decode_points, nms
from .mxnet.checkpoint import read_checkpoint
from .mxnet.runtime import MxnetDetector, symbol_beside
from .onnx.session import Fraction
from .pixels import planes
from .weights import existing, reading

_SOURCE = (
    "https://raw.githubusercontent.com/Charrin/RetinaFace-Cpp/"
    "67cddfd7fa24311edcd317d1d56b6ee72e7287b6/convert_models/mnet"
)
_HASHES = {
    "mnet.25-symbol.json": "682ec45e8d45f1543f5d1abab5a8fb68ddff980232231bf1eaa90472bea757d3",
    "mnet.25-0000.params": "051313a2e7e62e981aafcf0dd5cb16505eca4295c4d2f6f36749a173eda8413c",
}
WEIGHTS = [
    Asset(f"retinaface/{name}", f"{_SOURCE}/{name}", sha256, terms=RESEARCH_ONLY)
    for name, sha256 in _HASHES.items()
]

_ANCHOR_SIDES = {32: (512, 256), 16: (128, 64), 8: (32, 16)}
_FIRST_CENTRE = 7.5


class RetinaFace(MxnetDetector):
    """`weights` is a params file, with its symbol beside it."""

    score: Fraction = 0.8
    nms: Fraction = 0.4
    weights: ConfigPath | None = None

    def weight_files(self) -> list[Path]:
        if self.weights:
            return [symbol_beside(existing(self.weights)), self.weights]
        return [fetch(asset) for asset in WEIGHTS]

    def load_with_points(self, threads: int | None = None) -> Detect:
        symbol, params = self.weight_files()
        checkpoint = read_checkpoint(symbol, params)

        def detect(image: Image) -> np.ndarray:
            outputs = network({"data": planes(image)})
            levels = zip(_ANCHOR_SIDES, outputs[::3], outputs[1::3], outputs[2::3], strict=True)
            rows = nms(np.vstack([self._candidates(*level) for level in levels]), self.nms, inclusive=True)
            rows[:, 2:4] += 1  # from the last pixel to its far edge, as the published predictions have it
            return rows

        with reading(params, "a RetinaFace checkpoint"):
            network = self.network(checkpoint, threads)
            detect(np.zeros((32, 32, 3), np.uint8))
        return detect

    def _candidates(
        self, stride: int, probabilities: np.ndarray, deltas: np.ndarray, landmarks: np.ndarray
    ) -> np.ndarray:
        sides = np.array(_ANCHOR_SIDES[stride])
        scores = probabilities[0, len(sides) :]
        anchor, y, x = np.nonzero(scores >= self.score)
        chosen = deltas.reshape(len(sides), 4, *scores.shape[1:])[anchor, :, y, x]
        centres = np.column_stack([x, y]) * stride + _FIRST_CENTRE
        boxes = decode(centres, sides[anchor, None], chosen, inclusive=True)
        offsets = landmarks.reshape(len(sides), -1, *scores.shape[1:])[anchor, :, y, x]
        return as_rows(boxes, scores[anchor, y, x], decode_points(centres, sides[anchor, None], offsets))
