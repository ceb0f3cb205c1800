"""How fast the models are: timed in turns on the same clean images, on one thread, with no cache."""

import math
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing

import numpy as np

from ....detectors import DetectorError
from ...errors import FacegateError
from ...inference import DistortedImages
from ...runners import Runner, open_runner
from ...threads import one_thread
from ..results import Timing

_MOST_IMAGES = 32
_FEWEST_TURNS = 12
_ENOUGH_TURNS = 32
_MOST_TURNS = 200
_MOST_SECONDS = 4
"""Per model. Timing stops sooner if every ratio is known to within `_PRECISION`."""
_PRECISION = 0.02


def time_detectors(source: DistortedImages, names: Sequence[str]) -> list[Timing]:
    """Ratios are to the first. Nothing else of the run may be running meanwhile."""
    config = source.config
    samples = sorted(source.dataset.samples, key=lambda sample: sample.digest)[:_MOST_IMAGES]
    seconds: dict[str, list[float]] = {name: [] for name in names}
    with ExitStack() as stack:
        stack.enter_context(one_thread())
        runners = {name: stack.enter_context(closing(open_runner(config, name, threads=1))) for name in names}
        per_turn = max(runner.batch for runner in runners.values())

        def take_turn(turn: int) -> dict[str, float]:
            places = range(turn * per_turn, (turn + 1) * per_turn)
            images = [source.image(samples[place % len(samples)]) for place in places]
            first = turn % len(names)  # whoever goes first finds the image outside the processor's cache
            order = [*names[first:], *names[:first]]
            return {name: _seconds_per_image(name, runners[name], images) for name in order}

        take_turn(-2)  # loading and warming up do not count
        take_turn(-1)
        deadline = time.monotonic() + _MOST_SECONDS * len(names)
        for turn in range(_MOST_TURNS):
            if turn >= _FEWEST_TURNS and (time.monotonic() > deadline or _precise(seconds)):
                break
            for name, value in take_turn(turn).items():
                seconds[name].append(value)
    return [_timing(name, seconds[name], seconds[names[0]]) for name in names]


def _seconds_per_image(name: str, runner: Runner, images: Sequence[np.ndarray]) -> float:
    try:
        batches = [
            runner.detect(images[at : at + runner.batch]) for at in range(0, len(images), runner.batch)
        ]
    except DetectorError as error:
        raise FacegateError(f"detector {name}, while it was timed: {error}") from error
    return max(sum(inference.seconds for batch in batches for inference in batch) / len(images), 1e-9)


def _precise(seconds: dict[str, list[float]]) -> bool:
    first = next(iter(seconds.values()))
    if len(first) < _ENOUGH_TURNS:
        return False
    intervals = (_median_interval(np.divide(own, first)) for own in seconds.values())
    return all(high / low <= 1 + 2 * _PRECISION for low, high in intervals)


def _timing(name: str, own: list[float], first: list[float]) -> Timing:
    ratios = np.divide(own, first)
    return Timing(
        detector=name,
        median_ms=1000 * float(np.median(own)),
        p95_ms=1000 * float(np.percentile(own, 95)),
        ratio=float(np.median(ratios)),
        ratio_interval=_median_interval(ratios),
    )


def _median_interval(values: np.ndarray) -> tuple[float, float]:
    """With 95% confidence, from the order of the values alone."""
    ordered = np.sort(values)
    outside = max(math.floor((len(ordered) - 1.96 * math.sqrt(len(ordered))) / 2), 0)
    return float(ordered[outside]), float(ordered[-1 - outside])
