"""A model, wherever it runs: `identity()`, `detect(images)` and `close()`."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from ..config import Config
from .identity import Identity
from .in_process import InProcessRunner
from .inference import Inference
from .isolated import IsolatedRunner
from .unlisted import Accesses

__all__ = ["Identity", "Inference", "Runner", "open_runner"]


class Runner(Protocol):
    batch: int
    """The most images that `detect` takes at once."""
    unread_points: str
    """Why points in a result of the model could not be read, if that has happened."""

    def identity(self) -> Identity: ...

    def load(self) -> None:
        """Load the model, unless it is loaded."""
        ...

    def detect(self, images: Sequence[np.ndarray]) -> list[Inference]: ...

    def take_accesses(self) -> Accesses:
        """The files that it was seen to open since the last call of this."""
        ...

    def interrupt(self) -> None:
        """From another thread: make a `detect` that is under way fail, where that can be done."""
        ...

    def close(self) -> None:
        """Unload the model. The next call loads it again."""
        ...


def open_runner(config: Config, detector: str, threads: int | None) -> Runner:
    """A user's code, and anything with a time limit, gets a process of its own."""
    entry = config.detectors[detector]
    if entry.kind == "python" or config.gate.time_limit:
        return IsolatedRunner(entry, config.folder, threads, config.gate.time_limit)
    return InProcessRunner(entry, config.folder, threads)
