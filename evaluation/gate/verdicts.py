"""The results of a run's tests, each worked out once from the measurements."""

from collections.abc import Mapping

from ..config import Case, Config, Curve
from .groups import Groups
from .judge import evidence_of, judge_curve, judge_level, judge_release
from .measurement import DatasetInfo, Measurement
from .options import Options
from .recording import as_recording
from .results import CurveResult, LevelResult, ReleaseResult
from .rules import rules_for


class Verdicts:
    def __init__(self, config: Config, options: Options, measurements: Mapping[Case, Measurement]) -> None:
        self._config, self._options, self._measurements = config, options, measurements
        self.datasets: dict[str, DatasetInfo] = {}
        """Per detector, since without labels each has faces of its own."""
        self._levels: dict[Case, LevelResult] = {}
        self._curves: dict[Curve, CurveResult] = {}
        self._releases: dict[str, ReleaseResult] = {}

    def groups(self, detector: str) -> Groups | None:
        return self.datasets[detector].groups if detector in self.datasets else None

    def measurements(self, *curves: Curve) -> list[Measurement]:
        """Of these curves, or of all, in the matrix's order."""
        return [
            self._measurements[case] for case in self._config.cases(*curves) if case in self._measurements
        ]

    def level(self, case: Case) -> LevelResult:
        return as_recording(self._gated_level(case), [self._measurements[case]], self._options)

    def curve(self, curve: Curve) -> CurveResult:
        return as_recording(self._gated_curve(curve), self.measurements(curve), self._options)

    def release(self, detector: str) -> ReleaseResult:
        curves = self._config.curves(detector)
        measurements = self.measurements(*curves)
        if detector not in self._releases:
            rules = rules_for(self._config, curves[0])
            whole = len(measurements) == rules.levels
            tests: list[CurveResult] = [self._gated_level(one.case) for one in measurements]
            tests += map(self._gated_curve, dict.fromkeys(one.case.curve for one in measurements))
            evidence = evidence_of(measurements)
            if self._options.shard and self._options.mode == "gate" and not whole:
                evidence = {}  # `facegate report` judges it, from all the shards
            self._releases[detector] = judge_release(
                detector, rules, evidence, self.groups(detector), tests, whole=whole
            )
        if any(self._gated_level(one.case).unmet for one in measurements):
            return self._releases[detector]
        return as_recording(self._releases[detector], measurements, self._options)

    def forget(self) -> None:
        for results in self._levels, self._curves, self._releases:
            results.clear()

    def _gated_level(self, case: Case) -> LevelResult:
        if case not in self._levels:
            self._levels[case] = judge_level(
                self._config, self._measurements[case], self.groups(case.curve.detector)
            )
        return self._levels[case]

    def _gated_curve(self, curve: Curve) -> CurveResult:
        if curve not in self._curves:
            measurements = self.measurements(curve)
            levels = [self._gated_level(one.case) for one in measurements]
            self._curves[curve] = judge_curve(
                self._config, curve, measurements, levels, self.groups(curve.detector)
            )
        return self._curves[curve]
