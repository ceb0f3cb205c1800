"""The distortions by name, with their level grids."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from inspect import signature

import numpy as np

from . import blur, compression, covering, geometry, noise, tone
from .randomness import ArrayStore, Randomness

_NO_FACES = np.empty((0, 4))


def _boxes_stay(boxes: np.ndarray, size: tuple[int, int], level: float) -> tuple[np.ndarray, tuple[int, int]]:
    return boxes, size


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
    move_boxes: Callable[[np.ndarray, tuple[int, int], float], tuple[np.ndarray, tuple[int, int]]] = (
        _boxes_stay
    )

    @cached_property
    def inputs(self) -> set[str]:
        return signature(self.function).parameters.keys() & {"randomness", "faces"}

    def is_identity(self, level: float) -> bool:
        return self.lossless and level == self.neutral

    def uses_labels(self, level: float) -> bool:
        """Whether the pixels depend on where the faces are."""
        return "faces" in self.inputs and not self.is_identity(level)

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
        faces: np.ndarray = _NO_FACES,
        store: ArrayStore | None = None,
    ) -> np.ndarray:
        """A new (H, W, 3) uint8 image. `key` identifies the image; a `store` keeps noise fields for reuse."""
        if not self.bounds[0] <= level <= self.bounds[1]:
            raise ValueError(
                f"{self.name} takes levels from {self.bounds[0]} to {self.bounds[1]}, not {level}"
            )
        if self.is_identity(level):
            return image.copy()
        offered = {
            "randomness": Randomness(f"{key} {self.name} {seed}", store or ArrayStore(0)),
            "faces": faces,
        }
        return self.function(image, level, **{name: offered[name] for name in self.inputs})


def _steps(first: int, last: int, step: int) -> tuple[int, ...]:
    return tuple(range(first, last + 1, step))


CLEAN = Distortion("clean", lambda image, level: image.copy(), (0,), "", "unchanged", bounds=(0, 0))

_PAPERS = (
    Distortion(
        "brightness",
        tone.brightness,
        _steps(0, 100, 5),
        "brightness, % (50 is unchanged)",
        "gain p/50 below 50, a blend toward white above",
        neutral=50,
    ),
    Distortion(
        "contrast",
        tone.contrast,
        _steps(0, 100, 5),
        "contrast, % (50 is unchanged)",
        "gain tan(p*pi/200) about 127.5",
        neutral=50,
    ),
    Distortion(
        "resolution",
        geometry.resolution,
        _steps(1, 101, 5),
        "side, % of the original",
        "each side to p%, by area averaging",
        bounds=(0.01, 200),
        neutral=100,
    ),
    Distortion(
        "box_blur",
        blur.box_blur,
        _steps(0, 13, 1),
        "kernel, % of the image's sides",
        "mean filter of p% of each side, made odd",
    ),
    Distortion(
        "uniform_noise",
        noise.uniform_noise,
        _steps(0, 80, 4),
        "noise, % of 0..255",
        "adds p% of uniform 0..255 noise",
    ),
    Distortion(
        "occlusion",
        covering.occlusion,
        _steps(0, 100, 5),
        "black box, % of the image's sides",
        "one black box of p% of each side per face, at random",
    ),
    Distortion(
        "gaussian_noise",
        noise.gaussian_noise,
        (4.5e-5, 1e-4, 3e-4, 9e-4, 0.0025, 0.0065, 0.02, 0.05, 0.15, 0.36),
        "variance on a 0..1 scale",
        "adds white Gaussian noise",
        bounds=(0, 1),
        logarithmic=True,
    ),
    Distortion(
        "gaussian_blur",
        blur.gaussian_blur,
        (0.4, 1, 2.3, 3.6, 4.5, 6, 7.4, 12, 20, 32),
        "σ, px",
        "Gaussian of radius ceil(3*sigma), borders reflected",
        bounds=(0, 200),
        logarithmic=True,
    ),
    Distortion(
        "jpeg",
        compression.jpeg,
        (2, 3, 5, 7.5, 10, 15, 25, 40, 60, 90),
        "JPEG quality",
        "baseline JPEG, 4:2:0, quality rounded half up",
        bounds=(1, 100),
        neutral=100,
        lossless=False,
        logarithmic=True,
    ),
)

_FURTHER = (
    Distortion(
        "motion_blur",
        blur.motion_blur,
        (3, 5, 9, 13, 17, 25, 33, 49),
        "path, px",
        "mean along a straight path in a random direction",
        bounds=(0, 500),
    ),
    Distortion(
        "low_light",
        noise.low_light,
        _steps(1, 10, 1),
        "stops below the original exposure",
        "gamma 2.2, 4000 electrons at white, read noise of 2",
        bounds=(0, 20),
    ),
    Distortion(
        "rotation",
        geometry.rotation,
        (-90, -60, -45, -30, -15, 15, 30, 45, 60, 90),
        "degrees anticlockwise",
        "turned onto a larger black canvas, labels as ellipses",
        bounds=(-180, 180),
        move_boxes=geometry.rotate_boxes,
    ),
    Distortion(
        "face_cover",
        covering.face_cover,
        _steps(10, 80, 10),
        "% of each face covered",
        "black over p% of each face, from a random side",
    ),
)

DISTORTIONS = {distortion.name: distortion for distortion in (CLEAN, *_PAPERS, *_FURTHER)}
DEFAULTS = tuple(distortion.name for distortion in _PAPERS)
