"""What every distortion offers."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from inspect import signature

import numpy as np

from .motion import Motion, Size
from .randomness import ArrayStore, Randomness

NO_FACES = np.empty((0, 4))


class DistortionError(Exception):
    """A distortion cannot run here, or on this image. The message is complete."""


@dataclass(frozen=True)
class Distortion:
    """A function of an image and a level, which may also take `randomness` and `faces`."""

    name: str
    function: Callable[..., np.ndarray]
    levels: tuple[float, ...]
    unit: str
    definition: str
    """Stored in baselines. Change it whenever the pixels change: old curves are then not comparable."""
    bounds: tuple[float, float] = (0, 100)
    neutral: float = 0
    """The mildest level. Damage grows with the distance from it."""
    lossless: bool = True
    """Whether the neutral level gives back the very same pixels."""
    logarithmic: bool = False
    motion: Callable[[Size, float, np.ndarray], Motion] | None = None
    """If it moves the labels: where to, from the image's size, the level and the faces."""
    zooms: bool = False
    """Whether it crops about a face, so that a box which only stands for the faces does not do."""
    scale_size: Callable[[Size, float], Size] | None = None
    """If it scales the whole image, the new size. The labels stay in their frame."""
    libraries: Callable[[], dict[str, str]] = dict
    """The versions that decide its pixels, besides those of numpy, OpenCV and Pillow."""

    @cached_property
    def inputs(self) -> set[str]:
        return signature(self.function).parameters.keys() & {"randomness", "faces"}

    def is_identity(self, level: float) -> bool:
        return self.lossless and level == self.neutral

    def uses_labels(self, level: float) -> bool:
        """Whether the pixels depend on where the faces are."""
        return "faces" in self.inputs and not self.is_identity(level)

    def motions(self, size: Size, level: float, faces: np.ndarray = NO_FACES) -> list[Motion]:
        """What the labels go through, in order. Detections are scaled to the frame of the last."""
        return [self.motion(size, level, faces)] if self.motion else []

    def sides(self, levels: Iterable[float]) -> list[list[float]]:
        """The levels from mild to harsh: one list, or two where they lie on both sides of the neutral one."""
        ordered = sorted(levels)
        below = [level for level in reversed(ordered) if level < self.neutral]
        above = [level for level in ordered if level > self.neutral]
        if not self.lossless and self.neutral in ordered:
            (below or above).insert(0, self.neutral)
        return [side for side in (below, above) if side]

    def apply(
        self,
        image: np.ndarray,
        level: float,
        *,
        key: str = "",
        seed: int = 0,
        faces: np.ndarray = NO_FACES,
        store: ArrayStore | None = None,
    ) -> np.ndarray:
        """A new (H, W, 3) uint8 image. `key` identifies the image; a `store` keeps noise fields for reuse."""
        lowest, highest = self.bounds
        if not lowest <= level <= highest:
            raise ValueError(f"{self.name} takes levels from {lowest} to {highest}, not {level}")
        if self.is_identity(level):
            return image.copy()
        offered = {
            "randomness": Randomness(f"{key} {self.name} {seed}", store or ArrayStore(0)),
            "faces": faces,
        }
        return self.function(image, level, **{name: offered[name] for name in self.inputs})
