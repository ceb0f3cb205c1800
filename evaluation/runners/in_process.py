"""Running a built-in detector in this process."""

import time
from collections.abc import Sequence
from pathlib import Path
from threading import Lock

import numpy as np

from ...detectors import Detect
from ...detectors.guest.errors import blamed_on_detector
from ..config import DetectorEntry
from .identity import Identity, identify_built_in
from .inference import Inference, checked
from .unlisted import Accesses

_LOADING = Lock()
"""Loading a runtime sets variables and warning filters, which all threads share."""


class InProcessRunner:
    batch = 1
    unread_points = ""

    def __init__(self, entry: DetectorEntry, folder: Path, threads: int | None) -> None:
        self._entry, self._folder, self._threads = entry, folder, threads
        self._model: Detect | None = None

    def identity(self) -> Identity:
        return identify_built_in(self._entry, self._folder)

    def load(self) -> None:
        if self._model is None:
            with _LOADING, blamed_on_detector():
                self._model = self._entry.settings.load_with_points(self._threads)

    def detect(self, images: Sequence[np.ndarray]) -> list[Inference]:
        self.load()
        assert self._model
        inferences = []
        for image in images:
            start = time.perf_counter()
            with blamed_on_detector():
                rows = self._model(image)
            inferences.append(checked(rows, time.perf_counter() - start))
        return inferences

    def take_accesses(self) -> Accesses:
        return Accesses()

    def interrupt(self) -> None:
        """A call in this process cannot be cut short."""

    def close(self) -> None:
        self._model = None
