"""A run's timings, and its requirements on them."""

from collections.abc import Sequence

from ..config import Config
from ..config.gate import SPEED, Requirement
from ..errors import USER_ERRORS
from .messages import paragraph
from .results import ReleaseResult, Timing
from .timing import time_detectors


class Speed:
    """Of those `detectors` that are compared with a live model, or that have a requirement on their speed."""

    def __init__(self, config: Config, detectors: Sequence[str]) -> None:
        self._config = config
        self.timings: list[Timing] = []
        self.problems: list[str] = []
        if config.reference and detectors:
            names = [config.reference, *detectors]
        else:
            names = [name for name in detectors if self._requirements(name)]
        try:
            self.timings = time_detectors(config, names) if names else []
        except USER_ERRORS as error:
            self.problems.append(str(error))
        self.problems += [problem for name in detectors for problem in self.unmet(name)]

    def unmet(self, detector: str) -> list[str]:
        problems = []
        for timing in self.timings:
            for rule in self._requirements(detector) if timing.detector == detector else []:
                took = f"{detector} takes {timing.median_ms:.1f} ms per image, and the config requires"
                if rule.at_most is not None and timing.median_ms > rule.at_most:
                    problems.append(f"{took} at most {rule.at_most:g}.")
                if rule.at_least is not None and timing.median_ms < rule.at_least:
                    problems.append(f"{took} at least {rule.at_least:g}.")
        return problems

    def applied_to(self, release: ReleaseResult) -> ReleaseResult:
        unmet = self.unmet(release.detector)
        if release.failed or not unmet:
            return release
        message = paragraph([f"{release.detector} misses a requirement", *unmet])
        return release.model_copy(update={"verdict": "regressed", "message": message})

    def _requirements(self, detector: str) -> list[Requirement]:
        rules = self._config.gate.require
        return [rule for rule in rules if rule.metric == SPEED and rule.detector in (None, detector)]
