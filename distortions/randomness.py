"""Randomness that depends only on the image, the distortion and the suite's seed."""

import hashlib
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from statistics import NormalDist
from threading import Lock

import numpy as np

NORMAL_SCALE = 4096
"""A normal field holds int16 values; this is its standard deviation."""


class ArrayStore:
    """Keeps arrays for reuse until `limit` bytes are taken.

    Nothing is evicted. A sweep passes over its images in a cycle, where a least-recently-used
    store that is too small would never hit. An array of over half the limit would crowd out all the others.
    """

    def __init__(self, limit: int) -> None:
        self._room, self._largest = limit, limit / 2
        self._arrays: dict[object, np.ndarray] = {}
        self._making: dict[object, Lock] = {}

    def get(self, key: object, make: Callable[[], np.ndarray]) -> np.ndarray:
        """Threads that want the same array wait for one of them to make it."""
        with self._making.setdefault(key, Lock()):
            array = self._arrays.get(key)
            if array is None:
                array = make()
                array.flags.writeable = False
                if array.nbytes <= min(self._room, self._largest):
                    self._room -= array.nbytes
                    self._arrays[key] = array
        return array


@cache
def _normal_quantiles() -> np.ndarray:
    quantile = NormalDist(sigma=NORMAL_SCALE).inv_cdf
    return np.array([round(quantile((rank + 0.5) / 65536)) for rank in range(65536)], np.int16)


@dataclass(frozen=True)
class Randomness:
    """The draws of one distortion on one image. Every level gets the same ones, so curves are smooth.

    Fields come from the bit generator's raw output, which numpy keeps the same in every release.
    """

    key: str
    store: ArrayStore = field(default_factory=lambda: ArrayStore(0))

    def generator(self) -> np.random.Generator:
        seed = int.from_bytes(hashlib.sha256(self.key.encode()).digest())
        return np.random.Generator(np.random.SFC64(seed))

    def _raw(self, dtype: str, shape: tuple[int, ...]) -> np.ndarray:
        count = math.prod(shape)
        words = self.generator().bit_generator.random_raw(count * np.dtype(dtype).itemsize // 8 + 1)
        return np.asarray(words).view(dtype)[:count].reshape(shape)

    def uniform(self, shape: tuple[int, ...]) -> np.ndarray:
        """uint8, evenly over 0..255."""
        return self._raw("u1", shape)

    def normal(self, shape: tuple[int, ...]) -> np.ndarray:
        """int16, normal with standard deviation `NORMAL_SCALE`."""

        def draw() -> np.ndarray:
            ranks = self._raw("u2", shape).ravel()
            values = ranks.view(np.int16)
            # In pieces, so that the indices stay in the CPU cache.
            for start in range(0, ranks.size, 1 << 15):
                piece = slice(start, start + (1 << 15))
                _normal_quantiles().take(ranks[piece], out=values[piece], mode="wrap")
            return values.reshape(shape)

        return self.store.get((self.key, shape), draw)
