"""Which cached detections to make again, before a run trusts the others."""

import random
from collections.abc import Iterable
from math import comb
from typing import NamedTuple

import numpy as np

from .images import Shot

_CHANGED_SHARE = 0.05
_MISS_CHANCE = 0.03


class Cached(NamedTuple):
    shot: Shot
    rows: np.ndarray


def images_to_recheck(images: int) -> int:
    """Enough that a change on 5% of the images is missed in at most 3% of runs. It never exceeds 69."""
    unchanged = images - max(1, int(_CHANGED_SHARE * images))
    for count in range(images):
        if comb(unchanged, count) / comb(images, count) <= _MISS_CHANCE:
            return count
    return images


def choose_rechecks(entries: Iterable[Cached], seed: str) -> list[Cached]:
    """One entry for each of some images, at any level. One with boxes comes first, as it says more."""
    chance = random.Random(seed)
    best: dict[str, Cached] = {}
    priorities: dict[str, tuple[bool, float]] = {}
    for entry in entries:
        digest, priority = entry.shot.sample.digest, (len(entry.rows) > 0, chance.random())
        if digest not in best or priority > priorities[digest]:
            best[digest], priorities[digest] = entry, priority
    return chance.sample(list(best.values()), images_to_recheck(len(best)))
