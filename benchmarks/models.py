"""Stand-ins for users' detectors."""

import itertools
import json
import time
from pathlib import Path

import numpy as np


class OpenCvYuNet:
    """The peer's detector, as a user would wrap it. It takes BGR."""

    def __init__(self, weights: str) -> None:
        import cv2

        self._model = cv2.FaceDetectorYN.create(weights, "", (320, 320), 0.6, 0.3)

    def __call__(self, image: np.ndarray) -> np.ndarray | None:
        self._model.setInputSize(image.shape[1::-1])
        faces = self._model.detect(image)[1]
        if faces is None:
            return None
        # On tiny images it returns infinite boxes, which the gate would rightly call an error.
        rows = faces[:, [0, 1, 2, 3, 14]]
        return rows[(np.abs(rows) < 1e6).all(axis=1)]


def trivial(image: np.ndarray, seconds: float = 0) -> list[list[float]]:
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass
    return [[0, 0, image.shape[1] / 2, image.shape[0] / 2]]


class Device:
    """It sleeps 3 ms per image, and writes down when it was loaded and when it was busy."""

    def __init__(self) -> None:
        self._log = Path("device.log").open("a", buffering=1)  # noqa: SIM115
        print("loaded", file=self._log)

    def __call__(self, images: list[np.ndarray] | np.ndarray) -> list:
        batch, start = images if isinstance(images, list) else [images], time.monotonic()
        time.sleep(0.003 * len(batch))
        print(start, time.monotonic(), len(batch), file=self._log)
        return list(map(trivial, batch)) if batch is images else trivial(batch[0])


class Replay:
    """Gives back each image's labels in turn, but a false box in their place on every fifth image."""

    def __init__(self, blind_on: int = -1) -> None:
        self._labels = itertools.cycle(enumerate(json.loads(Path("labels.json").read_text())))
        self._blind_on = blind_on

    def __call__(self, image: np.ndarray) -> np.ndarray:
        number, faces = next(self._labels)
        return np.array([[0.4, 0.4, 0.6, 0.6]] if number % 5 == self._blind_on else faces)
