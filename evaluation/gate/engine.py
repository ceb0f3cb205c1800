"""Running a detector in this process."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np

from ...detectors import Detect, Detector, DetectorError
from ...detectors.python import Python
from ...detectors.user_code import describe
from .identity import Identity, identify
from .rows import checked


@contextmanager
def _blamed_on_detector() -> Iterator[None]:
    """Also catches `sys.exit(0)` and `pytest.skip`, either of which could end a run as a success."""
    try:
        yield
    except (DetectorError, KeyboardInterrupt):
        raise
    except BaseException as error:
        raise DetectorError(f"raised {describe(error)}") from error


class Engine:
    def __init__(self, kind: str, settings: Detector, folder: Path, threads: int | None) -> None:
        self._kind, self._settings, self._folder, self._threads = kind, settings, folder, threads

    @cached_property
    def _model(self) -> Detect:
        with _blamed_on_detector():
            return self._settings.load(self._threads)

    def identity(self) -> Identity:
        if isinstance(self._settings, Python):
            self.load()  # which modules it imports is part of what it is
        return identify(self._kind, self._settings, self._folder)

    def load(self) -> None:
        _ = self._model

    def detect(self, image: np.ndarray) -> tuple[np.ndarray, float]:
        """The rows, and the seconds that they took."""
        model, start = self._model, time.perf_counter()
        with _blamed_on_detector():
            rows = model(image)
        return checked(rows), time.perf_counter() - start

    def close(self) -> None:
        self.__dict__.pop("_model", None)
