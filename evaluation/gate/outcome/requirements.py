"""The config's absolute requirements that a detector misses, in words."""

from collections.abc import Iterator

from ...config import Case, Config
from ...config.gate import Requirement
from ...config.metrics import SPEED
from ..evidence import Groups
from ..measure import Observation
from ..results import Timing
from ..rule import ROUNDING


def unmet_at_level(config: Config, case: Case, observation: Observation, groups: Groups) -> list[str]:
    unmet = []
    for rule in config.gate.require:
        if not rule.covers(case) or rule.metric not in config.metrics(case.curve):
            continue
        if rule.metric not in observation.metrics:
            unmet.append(
                f"the config requires {rule.metric}, and no face with points was found to measure it on"
            )
            continue
        name, value = rule.metric, observation.metrics[rule.metric]
        if rule.group:
            assert observation.found is not None
            name = f'recall in the group "{rule.group}"'
            faces = groups.by_name[rule.group].faces
            faces = faces[observation.counted_faces()[faces]]
            if not len(faces):  # a close-up has left them all out
                continue
            value = observation.found[faces].mean()
        unmet += _unmet(rule, value, f"{name} is {value:.3f}")
    return unmet


def speed_requirements(config: Config, detector: str) -> list[Requirement]:
    return [
        rule for rule in config.gate.require if rule.metric == SPEED and rule.detector in (None, detector)
    ]


def unmet_speed(config: Config, timing: Timing) -> list[str]:
    took = f"{timing.detector} takes {timing.median_ms:.1f} ms per image"
    rules = speed_requirements(config, timing.detector)
    return [line for rule in rules for line in _unmet(rule, timing.median_ms, took)]


def _unmet(rule: Requirement, value: float, fact: str) -> Iterator[str]:
    if rule.at_least is not None and not value >= rule.at_least - ROUNDING:
        yield f"{fact}, and the config requires at least {rule.at_least:g}"
    if rule.at_most is not None and not value <= rule.at_most + ROUNDING:
        yield f"{fact}, and the config requires at most {rule.at_most:g}"
