"""Which images a level is run on at each stage of a quick gate. It depends on the seed and the baseline."""

import math
import random
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from ....distortions import Distortion
from ...files import fingerprint
from .rules import SURE_FACES_SURVIVE

LAST_STAGE = 3
"""At this stage a level is run on every image."""
FEWEST_IMAGES = 16
"""A model that is blind on 30% of the images at one level gets past so many once in 300 runs."""
_MOST_IMAGES = 256, 1024, 4096
"""By stage. So many show a change on 1% of the images nine times in ten, however large the dataset."""
_IMAGES_WHERE_SPENT = 4, 16, 64
"""By stage. They show a crash or a flood of false boxes, which is about all that can fail there."""


def spent_levels(found: Mapping[float, float]) -> set[float]:
    """Of a ladder, given what the baseline finds at each level: those at which no recall is judged."""
    return {level for level, own in found.items() if own < SURE_FACES_SURVIVE * max(found.values())}


def choose_images(
    keys: Sequence[str], distortion: Distortion, level: float, stage: int, seed: int, spent: Collection[float]
) -> list[int]:
    """Indices into `keys`, ascending. Each stage's images include those of the one before.

    The levels start at evenly spaced places of one shuffled deck, so they share as few images as they can.
    A level that changes nothing has them all, for free.
    """
    if stage >= LAST_STAGE or distortion.is_identity(level):
        return list(range(len(keys)))
    count = math.ceil(round(len(keys) * stage_share(distortion, level, stage), 6))
    count = min(max(count, FEWEST_IMAGES * (stage + 1)), _MOST_IMAGES[stage])
    if level in spent:
        count = min(count, _IMAGES_WHERE_SPENT[stage])
    alike = [
        own
        for own in distortion.levels
        if not distortion.is_identity(own) and (own in spent) == (level in spent)
    ]
    random.Random(f"{seed} {distortion.name}").shuffle(alike)
    deck, start = _deck(tuple(keys), distortion.name, seed), alike.index(level) * len(keys) // len(alike)
    return sorted((deck[start:] + deck[:start])[:count])


def stage_share(distortion: Distortion, level: float, stage: int) -> float:
    """About what share of the images has to be inferred for a level. `clean` counts, and its twins do not.

    An image is run at one level of each curve, then at three, at half of them, and at all.
    """
    if distortion.is_identity(level):
        return float(distortion.name == "clean")
    levels = sum(not distortion.is_identity(own) for own in distortion.levels)
    return min((1, 3, max(4, math.ceil(levels / 2)), levels)[stage], levels) / levels


@lru_cache(maxsize=16)
def _deck(keys: tuple[str, ...], distortion: str, seed: int) -> list[int]:
    return sorted(range(len(keys)), key=lambda index: fingerprint([seed, distortion, keys[index]]))
