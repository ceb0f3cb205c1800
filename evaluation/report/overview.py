"""Results, looked up by detector and distortion."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from ...distortions import CLEAN
from ..config import Case, Curve
from ..gate.outcome import Wording, worst_result
from ..gate.results import CurveResult, Finding, LevelResult, ReleaseResult, Results, Verdict, worst_verdict
from ..metrics.robustness import breaking_points
from .units import level_text


class Overview:
    def __init__(self, results: Results) -> None:
        self.results = results
        levels: dict[Curve, list[LevelResult]] = defaultdict(list)
        for level in results.levels:
            levels[level.case.curve].append(level)
        self.levels = dict(levels)
        self.curves = {Curve(curve.detector, curve.distortion): curve for curve in results.curves}
        self.distortions = {
            name: replace(CLEAN, name=name, **axis.model_dump()) for name, axis in results.distortions.items()
        }
        self.wording = Wording(
            labelled=results.labelled,
            level=lambda distortion, level: level_text(results.distortions[distortion], level),
        )

    @cached_property
    def releases(self) -> dict[str, ReleaseResult]:
        """By detector. The first release of facegate wrote none, and its worst test then stands in."""
        releases = {release.detector: release for release in self.results.releases}
        for detector in dict.fromkeys(curve.detector for curve in self.levels):
            if detector not in releases:
                worst = worst_result(list(self.tests(detector)))
                releases[detector] = ReleaseResult(
                    detector=detector, verdict=worst.verdict, message=worst.message
                )
        return releases

    @property
    def baseline_name(self) -> str:
        return self.results.reference or "baseline"

    @cached_property
    def metric_names(self) -> list[str]:
        """Those that some level has."""
        return list(dict.fromkeys(name for level in self.results.levels for name in level.metrics))

    def curves_of(self, detector: str) -> list[Curve]:
        return [curve for curve in self.levels if curve.detector == detector]

    def tests(self, detector: str) -> Iterator[CurveResult]:
        """Its levels and curves."""
        return (row for row in (*self.results.levels, *self.results.curves) if row.detector == detector)

    def findings(self, detector: str) -> list[Finding]:
        return [
            finding for row in (self.releases[detector], *self.tests(detector)) for finding in row.findings
        ]

    def clean(self, detector: str) -> LevelResult | None:
        levels = self.levels.get(Curve(detector, "clean"))
        return levels[0] if levels and levels[0].metrics else None

    def values(self, curve: Curve, metric: str, *, baseline: bool = False) -> dict[float, float]:
        """By level."""
        sides = {level.level: level.baseline if baseline else level.metrics for level in self.levels[curve]}
        return {level: metrics[metric] for level, metrics in sides.items() if metric in metrics}

    def breaking_points(self, curve: Curve, *, baseline: bool = False) -> list[float] | None:
        """Both models are held to half of the baseline's clean recall. None where that cannot be told."""
        clean, recall = self.clean(curve.detector), self.values(curve, "recall", baseline=baseline)
        distortion = self.distortions[curve.distortion]
        if clean is None or curve.distortion == "clean" or len(recall) < len(distortion.levels):
            return None
        full = (clean.baseline or clean.metrics)["recall"]
        return breaking_points(distortion, recall, full) if full else None

    def verdict(self, curve: Curve) -> Verdict:
        """The worst of its levels' and its own."""
        return worst_verdict(row.verdict for row in self._rows(curve))

    def shown_verdict(self, subject: Curve | LevelResult) -> str:
        """As above, but a pass that has a watched loss is called "watched"."""
        rows = self._rows(subject) if isinstance(subject, Curve) else [subject]
        verdict = worst_verdict(row.verdict for row in rows)
        return "watched" if verdict in ("pass", "improved") and any(row.watched for row in rows) else verdict

    def watched(self, detector: str) -> list[Finding]:
        return [
            finding for row in (self.releases[detector], *self.tests(detector)) for finding in row.watched
        ]

    def failed_metrics(self, level: LevelResult) -> list[str]:
        return level.worse if level.verdict == "regressed" else []

    def _rows(self, curve: Curve) -> list[CurveResult]:
        own = [self.curves[curve]] if curve in self.curves else []
        return [*self.levels[curve], *own]

    def is_estimate(self, level: LevelResult) -> bool:
        return level.images is not None and 0 < level.images < self.results.dataset["images"]

    def changes_the_image(self, case: Case) -> bool:
        """`clean` counts. A level that only repeats it does not."""
        return case.curve.distortion == "clean" or not self.distortions[case.curve.distortion].is_identity(
            case.level
        )

    @cached_property
    def worse_levels(self) -> dict[Curve, list[LevelResult]]:
        """Per curve that got worse, the levels with something to show, worst first.

        Curves that regressed come first, and among equals `clean` does.
        """
        found = {}
        for curve, levels in self.levels.items():
            release, own = self.releases[curve.detector], self.curves.get(curve)
            blamed = any(
                one.distortion in (None, curve.distortion) for one in (*release.findings, *release.doubts)
            )
            disputed = curve.distortion == "clean" and not self.results.labelled
            whole = blamed or disputed or bool(own and own.worse)
            shown = [
                level
                for level in levels
                if level.changes
                and self.changes_the_image(level.case)
                and (whole or level.worse or level.unmet)
            ]
            if shown:
                found[curve] = sorted(shown, key=_harm, reverse=True)

        def urgency(curve: Curve) -> tuple[bool, bool, tuple[bool, float, int]]:
            return self.verdict(curve) == "regressed", curve.distortion == "clean", _harm(found[curve][0])

        return {curve: found[curve] for curve in sorted(found, key=urgency, reverse=True)}

    @cached_property
    def plotted(self) -> list[str]:
        """The distortions that have a curve to draw."""
        names = (curve.distortion for curve in self.levels if self.values(curve, "recall"))
        return [name for name in dict.fromkeys(names) if name != "clean"]


def _harm(level: LevelResult) -> tuple[bool, float, int]:
    return bool(level.worse), (level.lost - level.gained) / (level.images or 1), level.new_false
