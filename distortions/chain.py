"""Several distortions, one after another."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from .distortion import NO_FACES, Distortion
from .motion import Motion, Size, scaling
from .randomness import ArrayStore


class Step(NamedTuple):
    distortion: Distortion
    level: float | None = None
    """None in the one step that takes the chain's level."""

    def level_at(self, chain_level: float) -> float:
        return chain_level if self.level is None else self.level

    def motions(self, size: Size, chain_level: float, faces: np.ndarray) -> list[Motion]:
        """To the pixels of the image that the step returns, which the next step works on."""
        level = self.level_at(chain_level)
        if self.distortion.scale_size is None:
            return self.distortion.motions(size, level, faces)
        return [scaling(size, self.distortion.scale_size(size, level))]

    def follow(self, faces: np.ndarray, size: Size, chain_level: float) -> np.ndarray:
        """The faces that the next step gets."""
        for motion in self.motions(size, chain_level, faces):
            faces = motion.boxes(faces)
            if motion.crops:
                faces = faces[(faces[:, 2:] > 0).all(axis=1) & (faces[:, :2] < motion.size).all(axis=1)]
            if self.distortion.motion:
                faces = faces.round(2)
        return faces

    def definition(self) -> str:
        level = "at each level" if self.level is None else self.level
        return f"{self.distortion.name} {level} ({self.distortion.definition})"


@dataclass(frozen=True)
class Chain(Distortion):
    """Its `function`, levels and axis are those of the step that takes the level. See `make_chain`."""

    steps: tuple[Step, ...] = ()

    def uses_labels(self, level: float) -> bool:
        return any(step.distortion.uses_labels(step.level_at(level)) for step in self.steps)

    def motions(self, size: Size, level: float, faces: np.ndarray = NO_FACES) -> list[Motion]:
        """Follows the pixels, as each step rounds its size, then undoes any scaling of the whole image."""
        motions: list[Motion] = []
        zoom = np.ones(2)
        for step in self.steps:
            motions += step.motions(size, level, faces)
            faces, next_size = step.follow(faces, size, level), motions[-1].size if motions else size
            if step.distortion.scale_size is not None:
                zoom *= np.divide(size, next_size)
            size = next_size
        width, height = np.maximum(np.rint(zoom * size), 1).astype(int).tolist()
        return [*motions, scaling(size, (width, height))]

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
        """Each step draws the randomness that it would draw alone, and gets the faces where they then are."""
        for step in self.steps:
            size = image.shape[1], image.shape[0]
            image = step.distortion.apply(
                image, step.level_at(level), key=key, seed=seed, faces=faces, store=store
            )
            faces = step.follow(faces, size, level)
        return image


def make_chain(name: str, *steps: Step) -> Chain:
    """The steps in this order. Exactly one has no level of its own."""
    [varied] = [step.distortion for step in steps if step.level is None]
    return Chain(
        name,
        varied.function,
        varied.levels,
        unit=f"{varied.name}: {varied.unit}",
        definition=", then ".join(step.definition() for step in steps),
        bounds=varied.bounds,
        neutral=varied.neutral,
        lossless=all(step.distortion.is_identity(step.level_at(varied.neutral)) for step in steps),
        logarithmic=varied.logarithmic,
        zooms=any(step.distortion.zooms for step in steps),
        libraries=partial(_libraries, steps),
        steps=steps,
    )


def _libraries(steps: tuple[Step, ...]) -> dict[str, str]:
    versions: dict[str, str] = {}
    for step in steps:
        versions |= step.distortion.libraries()
    return versions
