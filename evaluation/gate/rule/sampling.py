"""Which images a level is run on at each stage of a quick gate. It depends on nothing but the seed."""

import math
import random
from collections.abc import Sequence

from ....distortions import Distortion
from ...files import fingerprint

FEWEST_IMAGES = 16
"""A model that is blind on 30% of the images at one level gets past so many once in 300 runs."""
LAST_STAGE = 3
"""At this stage a level is run on every image."""


def choose_images(
    keys: Sequence[str], distortion: Distortion, level: float, stage: int, seed: int
) -> list[int]:
    """Indices into `keys`, ascending. Each stage's images include those of the one before.

    The images are dealt to the curve's levels like cards. At the first stage each image thus has one level of
    each curve, then three, and then half of them. A level that changes nothing has them all, for free.
    """
    if stage >= LAST_STAGE or distortion.is_identity(level):
        return list(range(len(keys)))
    chance = random.Random(f"{seed} {distortion.name}")
    levels = [own for own in distortion.levels if not distortion.is_identity(own)]
    chance.shuffle(levels)
    deck = sorted(range(len(keys)), key=lambda index: fingerprint([seed, distortion.name, keys[index]]))
    piles = [deck[start :: len(levels)] for start in range(len(levels))]
    first = levels.index(level)
    order = [index for pile in piles[first:] + piles[:first] for index in pile]
    count = sum(len(piles[(first + step) % len(piles)]) for step in range(_piles(len(levels), stage)))
    return sorted(order[: max(count, FEWEST_IMAGES * (stage + 1))])


def stage_share(distortion: Distortion, level: float, stage: int) -> float:
    """About what share of the images has to be inferred for a level. `clean` counts, and its twins do not."""
    if distortion.is_identity(level):
        return float(distortion.name == "clean")
    levels = sum(not distortion.is_identity(own) for own in distortion.levels)
    return _piles(levels, stage) / levels


def _piles(levels: int, stage: int) -> int:
    """At how many of a curve's levels each image is run."""
    return min((1, 3, max(4, math.ceil(levels / 2)), levels)[stage], levels)
