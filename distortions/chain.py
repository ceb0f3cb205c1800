"""Several distortions, one after another."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from .distortion import NO_FACES, Distortion, Size
from .randomness import ArrayStore


class Step(NamedTuple):
    distortion: Distortion
    level: float | None = None
    """None in the one step that takes the chain's level."""

    def level_at(self, chain_level: float) -> float:
        return chain_level if self.level is None else self.level

    def definition(self) -> str:
        level = "at each level" if self.level is None else self.level
        return f"{self.distortion.name} {level} ({self.distortion.definition})"


@dataclass(frozen=True)
class Chain(Distortion):
    """Its `function`, levels and axis are those of the step that takes the level. See `make_chain`."""

    steps: tuple[Step, ...] = ()

    def uses_labels(self, level: float) -> bool:
        return any(step.distortion.uses_labels(step.level_at(level)) for step in self.steps)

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
            faces, _ = _follow(step, faces, size, level)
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
        move_boxes=partial(_move_boxes, steps),
        libraries=partial(_libraries, steps),
        steps=steps,
    )


def _follow(step: Step, boxes: np.ndarray, size: Size, level: float) -> tuple[np.ndarray, Size]:
    """The boxes in the pixels of the image that the step returns, and that image's size."""
    if step.distortion.scale_size is None:
        return step.distortion.move_boxes(boxes, size, step.level_at(level))
    scaled = step.distortion.scale_size(size, step.level_at(level))
    return _scale_boxes(boxes, size, scaled), scaled


def _move_boxes(
    steps: tuple[Step, ...], boxes: np.ndarray, size: Size, level: float
) -> tuple[np.ndarray, Size]:
    """Follows the pixels, as each step rounds its size, then undoes any scaling of the whole image."""
    zoom = np.ones(2)
    for step in steps:
        boxes, next_size = _follow(step, boxes, size, level)
        if step.distortion.scale_size is not None:
            zoom *= np.divide(size, next_size)
        size = next_size
    width, height = np.maximum(np.rint(zoom * size), 1).astype(int).tolist()
    return _scale_boxes(boxes, size, (width, height)).round(2), (width, height)


def _scale_boxes(boxes: np.ndarray, size: Size, scaled: Size) -> np.ndarray:
    return boxes * np.tile(np.divide(scaled, size), 2)


def _libraries(steps: tuple[Step, ...]) -> dict[str, str]:
    versions: dict[str, str] = {}
    for step in steps:
        versions |= step.distortion.libraries()
    return versions
