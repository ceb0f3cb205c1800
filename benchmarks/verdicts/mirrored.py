"""YuNet, looking at the mirror image."""

import cv2
import numpy as np

from facegate.detectors.yunet import YuNet


class MirroredYuNet:
    def __init__(self) -> None:
        self._detect = YuNet().load(threads=1)

    def __call__(self, image: np.ndarray) -> np.ndarray:
        rows = self._detect(cv2.flip(image, 1))
        rows[:, [0, 2]] = image.shape[1] - rows[:, [2, 0]]
        return rows
