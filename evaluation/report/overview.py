"""Results, looked up by detector and distortion."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial

from ...distortions import CLEAN
from ..config import Case, Curve
from ..config.metrics import metric_named
from ..gate.outcome import Wording, main_findings, worst_result
from ..gate.results import CurveResult, Finding, LevelResult, ReleaseResult, Results, Verdict, worst_verdict
from ..metrics.robustness import breaking_points
from .units import level_text

_VERDICT_WORDS = {"no_baseline": "no baseline", "not_comparable": "not comparable"}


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
        return worst_verdict(row.verdict for row in self.rows(curve))

    def shown_verdict(self, subject: Curve | LevelResult) -> str:
        """As above, but a pass that has a watched loss is called "watched"."""
        rows = self.rows(subject)
        verdict = worst_verdict(row.verdict for row in rows)
        return "watched" if verdict in ("pass", "improved") and any(row.watched for row in rows) else verdict

    def verdict_word(self, verdict: str) -> str:
        if verdict == "skipped" and self.results.updating:
            return "not recorded"
        return _VERDICT_WORDS.get(verdict, verdict)

    def regressed(self, detector: str) -> list[Curve]:
        return [curve for curve in self.curves_of(detector) if self.verdict(curve) == "regressed"]

    def improved(self, detector: str) -> list[Curve]:
        """Without those that gained at one level or in one metric, and find fewer faces on average."""
        return [
            curve
            for curve, whole in self.curves.items()
            if curve.detector == detector
            and self.shown_verdict(curve) == "improved"
            and whole.metrics.get("recall", 0) >= whole.baseline.get("recall", 0)
        ]

    def main_finding(self, curve: Curve) -> Finding | None:
        whole, groups = main_findings([finding for row in self.rows(curve) for finding in row.findings])
        return next(iter([*whole, *groups]), None)

    def lead_curve(self, detector: str) -> Curve | None:
        """The first that its verdict names."""
        whole, groups = main_findings(self.findings(detector))
        names = [finding.distortion for finding in (*whole, *groups[:1])]
        names += [level.distortion for level in self.tests(detector) if level.unmet]
        return next((Curve(detector, name) for name in names if name), None)

    def watched(self, detector: str) -> list[Finding]:
        return [
            finding for row in (self.releases[detector], *self.tests(detector)) for finding in row.watched
        ]

    def failed_metrics(self, level: LevelResult) -> list[str]:
        return level.worse if level.verdict == "regressed" else []

    def rows(self, subject: Curve | LevelResult) -> list[CurveResult]:
        """The tests that it stands for. A curve's only level stands for the curve too."""
        curve = subject if isinstance(subject, Curve) else subject.case.curve
        if isinstance(subject, LevelResult) and len(self.distortions[curve.distortion].levels) > 1:
            return [subject]
        return [*self.levels[curve], *([self.curves[curve]] if curve in self.curves else [])]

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

        The curve that a verdict leads with comes first, then those that regressed, and among equals `clean`.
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
                finding = self.main_finding(curve)
                harm = partial(_harm, metric=finding.metric if finding else "recall")
                found[curve] = sorted(shown, key=harm, reverse=True)
        leads = set(map(self.lead_curve, self.releases))

        def urgency(curve: Curve) -> tuple[bool, bool, bool, tuple[bool, bool, float]]:
            regressed, harm = self.verdict(curve) == "regressed", _harm(found[curve][0], "recall")
            return curve in leads, regressed, curve.distortion == "clean", harm

        return {curve: found[curve] for curve in sorted(found, key=urgency, reverse=True)}

    @cached_property
    def worst_levels(self) -> list[LevelResult]:
        """Of each of those curves, if it has a face or a box to crop."""
        return [
            levels[0]
            for levels in self.worse_levels.values()
            if any(one.lost_faces or one.false_boxes or one.moved_faces for one in levels[0].changes)
        ]

    @cached_property
    def plotted(self) -> list[str]:
        """The distortions that have a curve to draw."""
        names = (curve.distortion for curve in self.levels if self.values(curve, "recall"))
        return [name for name in dict.fromkeys(names) if name != "clean"]


def _harm(level: LevelResult, metric: str) -> tuple[bool, bool, float]:
    """A level that shows what the metric counts goes before one that does not."""
    traits = metric_named(metric)
    shown = {
        "score": level.lost,
        "price": level.new_false,
        "error": sum(len(image.moved_faces) for image in level.changes),
    }
    drop = traits.drop(level.baseline[metric], level.metrics[metric]) if metric in level.baseline else 0
    return shown[traits.kind] > 0, metric in level.worse, drop
