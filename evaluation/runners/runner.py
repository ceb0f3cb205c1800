"""What every way of running a model provides."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from .identity import Identity
from .inference import Inference
from .unlisted import Accesses


class Runner(Protocol):
    batch: int
    """The most images that `detect` takes at once."""

    @property
    def unread_points(self) -> str:
        """Why points in a result of the model could not be read, if that has happened."""
        ...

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
