"""Scores -> verdict. The method and its measured error rates are in docs/verdicts.md."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean

import numpy as np

from ..config import Config
from ..metrics import GATED_METRICS
from ..metrics.ranking import standard_error
from .cases import Case, Curve
from .results import Judged, Verdict

LEVEL_FLOOR = 0.02
CURVE_FLOOR = 0.01
CURVE_SHARE = 0.025
"""A curve that lies mostly near zero has this share of its mean as its floor, where that is less."""
CEILING = 0.10
FALSE_ALARMS = 0.05
"""Per detector and run. The level tests and the curve tests get half each."""
ARRAYS = ("before", "now", "influence", "lost")
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Paired:
    """A candidate and its baseline on the same images. Arrays have one row per metric."""

    metrics: tuple[str, ...]
    before: np.ndarray
    now: np.ndarray
    influence: np.ndarray
    """(metrics, images): each image's influence on the difference."""
    lost: np.ndarray
    """Per image, how many fewer faces the candidate finds."""

    @staticmethod
    def mean(levels: Sequence["Paired"]) -> "Paired":
        """Averaging before the error is taken accounts for an image's levels moving together."""
        parts = ([getattr(level, part) for level in levels] for part in ARRAYS)
        return Paired(levels[0].metrics, *(np.mean(part, axis=0) for part in parts))


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    allowed: dict[str, float]
    """The drop that each metric may have."""
    errors: dict[str, float]
    worse: list[str]
    better: list[str]

    def fill(self, result: Judged) -> None:
        result.allowed, result.errors = self.allowed, self.errors
        result.worse, result.better = self.worse, self.better


def critical_z(config: Config, curve: Curve, *, whole_curve: bool) -> float:
    """One-sided, and Bonferroni-corrected over the detector's configured matrix, whatever was selected."""
    own = [levels for other, levels in config.matrix.items() if other[::2] == curve[::2]]
    tests = (len(own) if whole_curve else sum(map(len, own))) * (1 if curve.study else len(GATED_METRICS) + 1)
    return NormalDist().inv_cdf(1 - FALSE_ALARMS / 2 / tests)


def judge(config: Config, curve: Curve, paired: Paired, *, whole_curve: bool = False) -> Judgement:
    z = critical_z(config, curve, whole_curve=whole_curve)
    errors = standard_error(paired.influence)
    chance = np.where(np.isin(paired.metrics, "recall") & _widespread(paired.lost, z), 0, z * errors)
    automatic = np.clip(chance, _curve_floor(paired) if whole_curve else LEVEL_FLOOR, CEILING)
    if curve.distortion == "clean":  # a weak baseline must not let a detector pass that finds nothing
        automatic = np.where(paired.before > 0, np.minimum(automatic, paired.before / 2), automatic)
    allowed = {}
    for metric, allowance in zip(paired.metrics, automatic.tolist(), strict=True):
        tolerance = config.gate.tolerance_for(curve.detector, curve.distortion, metric)
        allowed[metric] = allowance if tolerance == "auto" else tolerance
    drops = dict(zip(paired.metrics, (paired.before - paired.now).tolist(), strict=True))
    worse = [metric for metric, drop in drops.items() if not drop <= allowed[metric] + _ROUNDING]  # NaN fails
    better = [metric for metric, drop in drops.items() if -drop > allowed[metric] + _ROUNDING]
    verdict = "regressed" if worse else "improved" if better else "pass"
    return Judgement(verdict, allowed, dict(zip(paired.metrics, errors.tolist(), strict=True)), worse, better)


def _widespread(lost: np.ndarray, z: float) -> bool:
    """A second test of recall. A few crowds make most of its standard error, and roots tame them."""
    roots = np.sign(lost) * np.sqrt(np.abs(lost))
    return bool(roots.sum() > z * standard_error(roots - roots.mean()))


def _curve_floor(paired: Paired) -> np.ndarray:
    """AP keeps the whole floor: it moves in steps of 0.01, which its standard error does not show."""
    lowered = np.minimum(CURVE_FLOOR, CURVE_SHARE * paired.before)
    return np.where(np.isin(paired.metrics, ("ap50", "aupr")), CURVE_FLOOR, lowered)


def unmet_requirements(config: Config, case: Case, metrics: Mapping[str, float]) -> list[str]:
    unmet = []
    for rule in config.requirements(case):
        value = metrics[rule.metric]
        if rule.at_least is not None and not value >= rule.at_least - _ROUNDING:
            unmet.append(f"{rule.metric} is {value:.3f}, and the config requires at least {rule.at_least:g}")
        if rule.at_most is not None and not value <= rule.at_most + _ROUNDING:
            unmet.append(f"{rule.metric} is {value:.3f}, and the config requires at most {rule.at_most:g}")
    return unmet


def drop_lines(result: Judged) -> list[str]:
    before, now, allowed = result.baseline, result.metrics, result.allowed
    return [
        f"{metric:<15} baseline {before[metric]:.3f}  now {now[metric]:.3f}  "
        f"drop {before[metric] - now[metric]:.3f}  allowed drop {allowed[metric]:.3f}"
        for metric in result.worse
    ]


def mean_metrics(levels: Sequence[Mapping[str, float]]) -> dict[str, float]:
    return {metric: fmean(level[metric] for level in levels) for metric in levels[0]}
