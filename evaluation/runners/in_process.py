"""Running a detector in this process."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...detectors import Detect, Detector, DetectorError
from ...detectors.python import Python
from ...detectors.user_code import describe
from .identity import Identity, hash_files, identify

MAX_DETECTIONS = 50_000


class Inference(NamedTuple):
    rows: np.ndarray
    """(N, 5): x1, y1, x2, y2, score."""
    seconds: float


class InProcessRunner:
    def __init__(self, kind: str, settings: Detector, folder: Path, threads: int | None) -> None:
        self._kind, self._settings, self._folder, self._threads = kind, settings, folder, threads
        self._model: Detect | None = None

    def identity(self) -> Identity:
        files = hash_files(self._settings, self._folder)
        if isinstance(self._settings, Python):
            self.load()  # which modules it imports is part of what it is
        return identify(self._kind, self._settings, self._folder, files)

    def load(self) -> None:
        if self._model is None:
            with _blamed_on_detector():
                self._model = self._settings.load(self._threads)

    def detect(self, image: np.ndarray) -> Inference:
        self.load()
        assert self._model
        start = time.perf_counter()
        with _blamed_on_detector():
            rows = self._model(image)
        seconds = time.perf_counter() - start
        if len(rows) > MAX_DETECTIONS:
            raise DetectorError(f"returned {len(rows):,} boxes; the limit is {MAX_DETECTIONS:,} per image")
        if not (np.abs(rows) < 1e38).all():
            raise DetectorError("returned NaN or an infinite value")
        return Inference(rows, seconds)

    def interrupt(self) -> None:
        """A call in this process cannot be cut short."""

    def close(self) -> None:
        self._model = None


@contextmanager
def _blamed_on_detector() -> Iterator[None]:
    """Also catches `sys.exit(0)` and `pytest.skip`, either of which could end a run as a success."""
    try:
        yield
    except (DetectorError, KeyboardInterrupt):
        raise
    except BaseException as error:
        raise DetectorError(f"raised {describe(error)}") from error
