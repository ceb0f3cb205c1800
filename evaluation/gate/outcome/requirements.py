"""The config's absolute requirements that a detector misses, in words."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...config import Case, Config
from ...config.gate import Requirement
from ...config.metrics import RECALL_GAP, SPEED, metric_named
from ...metrics.bounds import Ratio, difference_bounds
from ..evidence import Groups
from ..measure import Observation
from ..results import Timing
from ..rule import ROUNDING


class _Measured(NamedTuple):
    fact: str
    value: float
    bounds: tuple[float, float] | None = None
    """Each one-sided, if the requirement has a confidence."""


def unmet_at_level(config: Config, case: Case, observation: Observation, groups: Groups) -> list[str]:
    is_clean = config.distortion(case.curve.distortion).is_identity(case.level)
    unmet = []
    for rule in config.gate.require:
        if not rule.covers(case) or rule.measured not in config.metrics(case.curve):
            continue
        if rule.measured not in observation.metrics:
            outcome = "no face with points was found to measure it on"
        elif groups.disputes and is_clean and (rule.confidence or rule.attribute):
            outcome = "without labels, nothing measures that on clean images"
        elif rule.attribute:
            outcome = _gap(rule, observation, groups)
        elif rule.group:
            outcome = _of_group(rule, observation, groups)
        else:
            outcome = _of_all_faces(rule, observation, groups)
        if isinstance(outcome, str):
            unmet.append(f"the config requires {rule.metric}, and {outcome}")
        elif outcome:
            unmet += _unmet(rule, outcome)
    return unmet


def speed_requirements(config: Config, detector: str) -> list[Requirement]:
    return [
        rule for rule in config.gate.require if rule.metric == SPEED and rule.detector in (None, detector)
    ]


def unmet_speed(config: Config, timing: Timing) -> list[str]:
    took = f"{timing.detector} takes {timing.median_ms:.1f} ms per image"
    rules = speed_requirements(config, timing.detector)
    return [line for rule in rules for line in _unmet(rule, _Measured(took, timing.median_ms))]


def _of_all_faces(rule: Requirement, observation: Observation, groups: Groups) -> _Measured | str:
    """Here and below, a string is why it cannot be measured."""
    value = observation.metrics[rule.metric]
    fact = f"{rule.metric} is {metric_named(rule.metric).text(value)}"
    if not rule.confidence:
        return _Measured(fact, value)
    ratio = Ratio(*map(groups.per_unit, observation.ratios[rule.metric]))
    if not ratio.below.any():
        return "there is nothing to measure it on"
    return _Measured(fact, value, _bounds(rule, ratio, value))


def _of_group(rule: Requirement, observation: Observation, groups: Groups) -> _Measured | str | None:
    assert observation.found is not None
    assert rule.group
    ratio = groups.ratios(observation.found, observation.counted_faces(), [groups.by_name[rule.group].faces])
    if not ratio.below.any():  # a close-up has left them all out
        return f'no face of the group "{rule.group}" is in view' if rule.confidence else None
    value = ratio.value.item()
    return _Measured(f'recall in the group "{rule.group}" is {value:.1%}', value, _bounds(rule, ratio, value))


def _gap(rule: Requirement, observation: Observation, groups: Groups) -> _Measured | str:
    assert observation.found is not None
    assert rule.attribute
    members = groups.by_attribute[rule.attribute]
    if len(members) < 2:
        return f'the attribute "{rule.attribute}" has only one group'
    recalls = groups.ratios(observation.found, observation.counted_faces(), [one.faces for one in members])
    for group, faces in zip(members, recalls.below, strict=True):
        if not faces.any():
            return f'no face of the group "{group.name}" is in view'
    values = recalls.value
    order = np.argsort(values, kind="stable")
    low, high = (f'{values[place]:.1%} in "{members[place].name}"' for place in (order[0], order[-1]))
    gap, bounds = float(np.ptp(values)), None
    if rule.confidence:  # every pair has to meet it, so their number takes nothing from the confidence
        bounds = 0, -difference_bounds(recalls, rule.confidence)[~np.eye(len(members), dtype=bool)].min()
    return _Measured(f"{RECALL_GAP} is {_text(rule, gap)}, from {low} to {high}", gap, bounds)


def _bounds(rule: Requirement, ratio: Ratio, value: float) -> tuple[float, float] | None:
    """About `value`, which for AP and the area metrics is not quite the ratio."""
    if not rule.confidence:
        return None
    most = 1.0
    if metric_named(rule.metric).is_count:  # it has no end, so the worst image so far stands for one
        most = max((ratio.above / np.maximum(ratio.below, 1)).max(), most)
    shift = value - ratio.value.item()
    low, high = ratio.lower_bound(rule.confidence), ratio.upper_bound(rule.confidence, most=most)
    return low.item() + shift, high.item() + shift


def _unmet(rule: Requirement, measured: _Measured) -> Iterator[str]:
    low, high = measured.bounds or (measured.value, measured.value)
    for way, limit, bound, sign in ("least", rule.at_least, low, 1), ("most", rule.at_most, high, -1):
        if limit is None or sign * (bound - limit) >= -ROUNDING:
            continue
        line = f"{measured.fact}, and the config requires at {way} {_text(rule, limit, exact=True)}"
        if rule.confidence:
            line += f" with {100 * rule.confidence:g}% confidence"
            if sign * (measured.value - limit) >= -ROUNDING:
                line += f"; these images show only that it is at {way} {_text(rule, bound)}"
        yield line


def _text(rule: Requirement, value: float, *, exact: bool = False) -> str:
    """The config's own numbers are `exact`."""
    metric = metric_named(rule.measured)
    if metric.decimals is not None:
        return f"{value:g}" if exact else metric.text(value)
    number = f"{100 * value:g}" if exact else f"{100 * max(value, 0):.1f}"
    return f"{number} points" if rule.metric == RECALL_GAP else f"{number}%"
