"""The results of a run's tests, each worked out once from the measurements."""

from collections.abc import Mapping

from ...config import Case, Config, Curve
from ..evidence import Sides
from ..measure import DatasetInfo, Measurement
from ..options import Options
from ..outcome import is_unchanged, judge_curve, judge_level, judge_release, sides_of, unmet_speed
from ..results import CurveResult, LevelResult, ReleaseResult, Timing
from ..rule import Check, Margins, Rules, check_curve, rules_for
from .stored_margins import margins_of


class Verdicts:
    """They are those of a run that gates. `as_recording` turns them into a recording's."""

    def __init__(
        self,
        config: Config,
        options: Options,
        measurements: Mapping[Case, Measurement],
        margins: Mapping[str, Margins],
    ) -> None:
        self._config, self._options, self._measurements = config, options, measurements
        self._margins = margins
        self.datasets: dict[str, DatasetInfo] = {}
        """Per detector, since without labels each has faces of its own."""
        self.timings: dict[str, Timing] = {}
        self._levels: dict[Case, LevelResult] = {}
        self._curves: dict[Curve, CurveResult] = {}
        self._checks: dict[Curve, list[Check]] = {}
        self._releases: dict[str, ReleaseResult] = {}

    def rules(self, curve: Curve) -> Rules:
        return rules_for(self._config, curve, margins_of(self._margins, curve.detector))

    def measurements(self, *curves: Curve) -> list[Measurement]:
        """Of these curves, or of all, in the matrix's order."""
        return [
            self._measurements[case] for case in self._config.cases(*curves) if case in self._measurements
        ]

    def sides(self, *curves: Curve) -> Sides | None:
        """Of one model's curves. None if nothing of it could be measured."""
        dataset = self.datasets.get(curves[0].detector)
        return sides_of(self.measurements(*curves), dataset) if dataset else None

    def level(self, case: Case) -> LevelResult:
        if case not in self._levels:
            measurement, dataset = self._measurements[case], self.datasets.get(case.curve.detector)
            if is_unchanged(measurement) and dataset:  # then the curve's other levels make no difference
                checks = check_curve(self.rules(case.curve), sides_of([measurement], dataset))
            else:
                checks = self._checks_of(case.curve)
            self._levels[case] = judge_level(self._config, measurement, dataset, checks)
        return self._levels[case]

    def curve(self, curve: Curve) -> CurveResult:
        if curve not in self._curves:
            measurements, dataset = self.measurements(curve), self.datasets.get(curve.detector)
            levels = [self.level(one.case) for one in measurements]
            self._curves[curve] = judge_curve(
                self._config, measurements, levels, dataset, self._checks_of(curve)
            )
        return self._curves[curve]

    def tests(self, *curves: Curve) -> list[CurveResult]:
        """The results of those of their levels that ran, and then their own."""
        cases = [one.case for one in self.measurements(*curves)]
        return [*map(self.level, cases), *map(self.curve, dict.fromkeys(case.curve for case in cases))]

    def release(self, detector: str) -> ReleaseResult:
        if detector not in self._releases:
            curves = self._config.curves(detector)
            rules, sides = self.rules(curves[0]), self.sides(*curves)
            whole = len(self.measurements(*curves)) == rules.levels
            if self._options.shard and not whole:
                sides = None  # `facegate report` judges it, from all the shards
            unmet = unmet_speed(self._config, self.timings[detector]) if detector in self.timings else []
            self._releases[detector] = judge_release(
                detector, rules, sides, self.tests(*curves), unmet=unmet, whole=whole
            )
        return self._releases[detector]

    def forget(self, curve: Curve) -> None:
        """What rests on this curve's measurements, when those change."""
        for case in self._config.cases(curve):
            self._levels.pop(case, None)
        self._curves.pop(curve, None)
        self._checks.pop(curve, None)
        self._releases.pop(curve.detector, None)

    def _checks_of(self, curve: Curve) -> list[Check]:
        if curve not in self._checks:
            sides = self.sides(curve)
            self._checks[curve] = check_curve(self.rules(curve), sides) if sides else []
        return self._checks[curve]
