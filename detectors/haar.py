"""Viola and Jones's cascade, as OpenCV ships it."""

from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
from cv2.data import haarcascades
from pydantic import Field

from .base import ConfigPath, Detect, Detector, Image
from .boxes import ranked
from .opencv import require_opencv_4
from .weights import existing, reading

_VOTES_AT_HALF_SCORE = 10


class Haar(Detector):
    """A cascade has no score, so boxes are ranked by how many windows agreed on them."""

    scale_factor: Annotated[float, Field(ge=1.001)] = 1.05
    min_neighbors: Annotated[int, Field(ge=0)] = 3
    min_size: Annotated[int, Field(ge=0)] = 0
    weights: ConfigPath | None = None

    def weight_files(self) -> list[Path]:
        require_opencv_4("CascadeClassifier", 'kind = "haar"')
        return [existing(self.weights or Path(haarcascades, "haarcascade_frontalface_default.xml"))]

    def load_with_points(self, threads: int | None = None) -> Detect:
        [path] = self.weight_files()
        with reading(path, "an OpenCV cascade"):
            cascade = _read_cascade(path)

        def detect(image: Image) -> np.ndarray:
            found, agreeing = cascade.detectMultiScale2(
                cv2.cvtColor(image, cv2.COLOR_RGB2GRAY),
                scaleFactor=self.scale_factor,
                minNeighbors=self.min_neighbors,
                minSize=(self.min_size, self.min_size),
            )
            boxes = np.array(found, np.float64).reshape(-1, 4)
            boxes[:, 2:] += boxes[:, :2]
            votes = np.array(agreeing, np.float64).reshape(-1, 1)
            # OpenCV's threads append as they finish, so its own order varies.
            return ranked(np.hstack([boxes, votes / (votes + _VOTES_AT_HALF_SCORE)]))

        return detect


def _read_cascade(path: Path) -> cv2.CascadeClassifier:
    """From memory: on Windows, OpenCV cannot open a path with letters outside the system's code page."""
    cascade = cv2.CascadeClassifier()
    if path.suffix != ".gz":
        text = path.read_text(encoding="utf-8", errors="replace")
        storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        if cascade.read(storage.getFirstTopLevelNode()):
            return cascade
    # OpenCV reads a compressed cascade, or one in its first format, only from a path.
    if not cascade.load(str(path)):
        raise ValueError("it holds no cascade")
    return cascade
