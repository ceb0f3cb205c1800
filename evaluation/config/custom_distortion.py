"""A user's own distortion, named by `call` in the config."""

import inspect
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from pydantic import Field

from ...detectors.base import Settings
from ...detectors.guest.errors import describe
from ...detectors.guest.importing import import_callable
from ...detectors.python import Call
from ...distortions import Distortion, Randomness
from ..errors import FacegateError
from ..files import fingerprint

_GLOBAL_GENERATORS = Lock()


class CustomConfig(Settings):
    call: Call
    levels: list[float] = Field(min_length=1)
    """From mild to harsh."""
    params: dict[str, Any] = Field(default_factory=dict)
    unit: str = "level"

    def build(self, name: str, folder: Path) -> Distortion:
        mildest = max if self.levels[0] > self.levels[-1] else min
        return Distortion(
            name,
            UserFunction(self, folder),
            tuple(self.levels),
            self.unit,
            definition=self.call,
            bounds=(-np.inf, np.inf),
            neutral=mildest(self.levels),
            lossless=False,
        )


@dataclass(frozen=True)
class UserFunction:
    """Imports the function only when it is needed, seeds it, and checks what it returns."""

    config: CustomConfig
    folder: Path

    @property
    def target(self) -> Callable[..., Any]:
        return import_callable(self.config.call, self.folder)

    def definition(self) -> str:
        target = inspect.unwrap(self.target)
        source = inspect.getsource(target) if inspect.isfunction(target) else ""
        return f"{self.config.call} {fingerprint([source, repr(sorted(self.config.params.items()))])}"

    def __call__(self, image: np.ndarray, level: float, randomness: Randomness) -> np.ndarray:
        target, generator = self.target, randomness.generator()
        seed = int(generator.integers(2**31))
        offered = {"rng": generator, "seed": seed}
        wanted = {name: offered[name] for name in offered.keys() & inspect.signature(target).parameters}
        try:
            with _seeded_globally(seed):
                result = np.asarray(target(image.copy(), level, **wanted | self.config.params))
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            raise FacegateError(f"the distortion {self.config.call!r} raised {describe(error)}") from error
        if result.shape != image.shape or result.dtype != np.uint8:
            raise FacegateError(
                f"the distortion {self.config.call!r} returned {result.dtype} {result.shape}; "
                f"it must return uint8 {image.shape}, with the faces where they were"
            )
        return np.ascontiguousarray(result)


@contextmanager
def _seeded_globally(seed: int) -> Iterator[None]:
    """For functions that draw from Python's or numpy's global generator."""
    with _GLOBAL_GENERATORS:
        states = random.getstate(), np.random.get_state()  # noqa: NPY002
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        try:
            yield
        finally:
            random.setstate(states[0])
            np.random.set_state(states[1])  # noqa: NPY002
