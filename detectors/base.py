"""What every detector adapter provides."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo

from .guest.errors import DetectorError as DetectorError

type Image = NDArray[np.uint8]
"""(H, W, 3) RGB."""

type Detect = Callable[[Image], np.ndarray]
"""Returns rows that start with x1, y1, x2, y2, score, in pixels. Width is x2 − x1."""

type DetectBatch = Callable[[Sequence[Image]], list[np.ndarray]]

MAX_BATCH, MAX_COPIES = 1024, 256
Batch = Annotated[int, Field(ge=1, le=MAX_BATCH)]


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("root", "")) / path.expanduser()


ConfigPath = Annotated[Path, Field(strict=False), AfterValidator(_beside_config)]
"""A path relative to the config's folder, which validation gets as `context={"root": folder}`."""


class Settings(BaseModel):
    """A table of the config: unknown keys and values of the wrong type are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True)


class Detector(Settings):
    """A detector's parameters. Making one is cheap; `load` does the heavy imports and reads the weights."""

    terms: ClassVar[str] = ""
    """Limits on the use of this kind's published weights, to be shown to the user. Empty if none."""

    copies: Annotated[int, Field(ge=1, le=MAX_COPIES)] | None = Field(default=None, exclude=True)
    """How many loaded models the workers of a machine share. It is no parameter of the model."""

    def shared_copies(self) -> int | None:
        """None if each worker loads its own."""
        return self.copies or (1 if self.suits_a_device() else None)

    def suits_a_device(self) -> bool:
        """Whether its parameters show that it runs on one, such as a GPU."""
        return False

    def batch_size(self) -> int:
        return 1

    def parameters(self) -> dict[str, Any]:
        """As a baseline records them."""
        return self.model_dump()

    def cache_parameters(self) -> dict[str, Any]:
        """Without those that only change how its arithmetic is rounded."""
        return {name: value for name, value in self.parameters().items() if name != "batch"}

    def weight_files(self) -> list[Path]:
        """The files that the result depends on, fetched if need be. Their bytes identify the model."""
        return []

    def libraries(self) -> list[str]:
        """Distributions that the result depends on, besides numpy and OpenCV."""
        return []

    def load(self, threads: int | None = None) -> Detect:
        """Build the model, for (N, 5) rows. `threads` limits its runtime's own pool, unless it is None."""
        detect = self.load_with_points(threads)
        return lambda image: np.ascontiguousarray(detect(image)[:, :5])

    def load_for_batches(self, threads: int | None = None) -> DetectBatch:
        """As `load_with_points`, for up to `batch_size` images at a time."""
        detect = self.load_with_points(threads)
        return lambda images: [detect(image) for image in images]

    @abstractmethod
    def load_with_points(self, threads: int | None = None) -> Detect:
        """As `load`, but rows go on with x and y of each point that the model has. See `boxes.points_of`."""
