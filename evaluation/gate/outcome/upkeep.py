"""What is amiss with the baselines folder as a whole."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ...baselines import stored_curves
from ...config import Config
from ...files import fingerprint
from ...phrases import listed
from ..measure import Measurement


def stale_files(config: Config) -> Iterator[str]:
    folder = config.gate.baselines
    wanted = {(folder / curve.file).as_posix().lower() for curve in config.matrix}
    stale = sorted(path for path in stored_curves(folder) if path.as_posix().lower() not in wanted)
    if stale:
        names = listed(os.path.relpath(path, config.folder) for path in stale)
        yield (
            f"Stale baselines, which the config no longer checks, fail a whole run: {names}. "
            "Put their detector or distortion back, or delete them and their .xz files if that is meant."
        )


def dropped_levels(config: Config, measurements: Iterable[Measurement]) -> Iterator[str]:
    dropped = {}
    for one in measurements:
        curve = one.case.curve
        if one.baseline and (levels := sorted(set(one.baseline.levels) - set(config.matrix[curve]))):
            dropped[curve] = f"{curve} {listed(levels)}"
    if dropped:
        yield (
            f"Stale baselines: the config no longer checks {'; '.join(dropped.values())}. "
            "Put those levels back, or record again if that is meant."
        )


def mixed_models(measurements: Iterable[Measurement]) -> Iterator[str]:
    """As after a merge of two branches that each recorded some curves, or after a partial recording."""
    curves: dict[str, dict[str, dict[str, None]]] = defaultdict(lambda: defaultdict(dict))
    for one in measurements:
        if one.baseline:
            model = fingerprint(one.baseline.detector | {"libraries": None})
            curves[one.case.curve.detector][model][one.case.curve.distortion] = None
    for detector, by_model in curves.items():
        if len(by_model) > 1:
            sets = "; ".join(f"one for {listed(names)}" for names in by_model.values())
            yield (
                f"The baselines of {detector} come from different models: {sets}. "
                "Record them all from the accepted model."
            )
