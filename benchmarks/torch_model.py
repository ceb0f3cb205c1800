"""A seed of `verdicts/train.py` as a team would wrap its torch model."""

import cv2
import numpy as np
import onnx
import torch
from torch import nn
from torch.nn import functional
from train import DEVICE, INPUT_SIDE, Exported, Network


class TorchModel:
    def __init__(self, weights: str, tf32: bool = True) -> None:
        torch.backends.cudnn.allow_tf32 = tf32
        self._network = Exported(_network_of(weights)).eval().to(DEVICE)
        self([np.zeros((64, 64, 3), np.uint8)])

    @torch.inference_mode()
    def __call__(self, images: list[np.ndarray]) -> list[np.ndarray]:
        batch = torch.full((len(images), 3, INPUT_SIDE, INPUT_SIDE), 114.0, device=DEVICE)
        scales = [INPUT_SIDE / max(image.shape[:2]) for image in images]
        for frame, image, scale in zip(batch, images, scales, strict=True):
            pixels = torch.from_numpy(image).to(DEVICE).permute(2, 0, 1)[None].float()
            height, width = (max(round(side * scale), 1) for side in image.shape[:2])
            frame[:, :height, :width] = functional.interpolate(pixels, (height, width), mode="bilinear")[0]
        outputs = self._network(batch / 255).cpu().numpy()
        return [_boxes(cells.T, scale) for cells, scale in zip(outputs, scales, strict=True)]


def _boxes(cells: np.ndarray, scale: float) -> np.ndarray:
    cells = cells[cells[:, 4] >= 0.5]
    corners, sides = (cells[:, :2] - cells[:, 2:4] / 2) / scale, cells[:, 2:4] / scale
    kept = list(cv2.dnn.NMSBoxes(np.hstack([corners, sides]).tolist(), cells[:, 4].tolist(), 0, 0.4))
    return np.hstack([corners, corners + sides, cells[:, 4:]])[kept]


def _network_of(weights: str) -> Network:
    """The file has each batch norm folded into its convolution."""
    graph, network = onnx.load(weights).graph, Network()
    stored = {one.name: torch.tensor(onnx.numpy_helper.to_array(one)) for one in graph.initializer}
    convolutions = (node for node in graph.node if node.op_type == "Conv")
    for module in list(network.modules()):
        if isinstance(module, nn.Conv2d):
            module.weight, module.bias = (nn.Parameter(stored[name]) for name in next(convolutions).input[1:])
        elif isinstance(module, nn.BatchNorm2d):
            module.forward = nn.Identity()
    return network
