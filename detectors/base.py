"""What every detector adapter provides."""

from abc import abstractmethod
from collections.abc import Callable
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

    def parameters(self) -> dict[str, Any]:
        """As a baseline records them."""
        return self.model_dump()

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

    @abstractmethod
    def load_with_points(self, threads: int | None = None) -> Detect:
        """As `load`, but rows go on with x and y of each point that the model has. See `boxes.points_of`."""
