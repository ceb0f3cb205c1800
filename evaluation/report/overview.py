"""Results -> the figures and tables that every format shows."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from statistics import fmean

from ...distortions import CLEAN, Distortion
from ..chart import Figure, Panel, Series, Table
from ..gate.results import Judged, LevelResult, Results
from ..metrics import AREA_METRICS, METRICS
from ..metrics.robustness import breaking_points, mean_performance

METRIC_NAMES = {
    "area_iou": "area IoU",
    "area_precision": "area precision",
    "area_recall": "area recall",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "ap50": "AP at IoU 0.5",
    "false_positives_per_image": "false positives per image",
    "aupr": "AUPR",
}


class Overview:
    def __init__(self, results: Results) -> None:
        self.results = results
        self.levels: dict[tuple[str, str], list[LevelResult]] = defaultdict(list)
        """By detector and distortion."""
        for level in results.levels:
            self.levels[level.detector, level.distortion].append(level)
        self.levels = dict(self.levels)
        self.curves = {(curve.detector, curve.distortion): curve for curve in results.curves}
        self.distortions: dict[str, Distortion] = {
            name: replace(CLEAN, name=name, **axis.model_dump()) for name, axis in results.distortions.items()
        }

    def values(self, key: tuple[str, str], metric: str, side: str = "metrics") -> dict[float, float]:
        """By level. `side` is "metrics" for the candidate's, or "baseline"."""
        return {
            level.level: getattr(level, side)[metric]
            for level in self.levels.get(key, [])
            if getattr(level, side)
        }

    def clean(self, detector: str, metric: str, side: str = "metrics") -> float | None:
        return self.values((detector, "clean"), metric, side).get(0)

    def breaking(self, key: tuple[str, str], side: str = "metrics") -> list[float] | None:
        """None where the whole curve and the clean recall are not there to tell."""
        recall, clean = self.values(key, "recall", side), self.clean(key[0], "recall", side)
        distortion = self.distortions[key[1]]
        if not clean or key[1] == "clean" or len(recall) < len(distortion.levels):
            return None
        return breaking_points(distortion, recall, clean)

    def verdict(self, key: tuple[str, str]) -> str:
        """Of the levels and the curve together."""
        judged: list[Judged] = [*self.levels[key], *filter(None, [self.curves.get(key)])]
        verdicts = {result.verdict for result in judged}
        order = (
            "error",
            "not_comparable",
            "no_baseline",
            "regressed",
            "skipped",
            "recorded",
            "improved",
            "pass",
        )
        return next(verdict for verdict in order if verdict in verdicts).replace("skipped", "partial")

    def _blamed(self, key: tuple[str, str]) -> bool:
        """Whether the detector's release failed on this curve, or on all."""
        detector, distortion = key
        return any(
            cause.distortion in (None, distortion)
            for release in self.results.releases
            if release.detector == detector
            for cause in (*release.findings, *release.doubts)
        )

    @cached_property
    def regressions(self) -> list[list[LevelResult]]:
        """Per curve that got worse, the levels with something to show, worst first."""
        found = []
        for key, levels in self.levels.items():
            whole = (key in self.curves and self.curves[key].worse) or self._blamed(key)
            shown = [level for level in levels if level.changes and (level.worse or level.unmet or whole)]
            found.append(sorted(shown, key=lambda level: (not level.worse, -level.lost, -level.new_false)))
        return list(filter(None, found))

    @cached_property
    def summary(self) -> Table:
        rows = []
        for key, levels in self.levels.items():
            curve, distortion = self.values(key, "ap50"), self.distortions[key[1]]
            clean = self.clean(key[0], "ap50")
            mpc = mean_performance(distortion, curve) if len(curve) == len(distortion.levels) else None
            mpc = clean if key[1] == "clean" else mpc
            failed = f"{sum(level.failed for level in levels)} of {len(levels)}"
            relative = mpc / clean if mpc is not None and clean else None
            points = (_points(self.breaking(key, side)) for side in ("metrics", "baseline"))
            rows.append([*key, self.verdict(key), failed, mpc, relative, *points])
        columns = [
            "Detector",
            "Distortion",
            "Verdict",
            "Levels failed",
            "mPC",
            "rPC",
            "Breaks at",
            "Baseline broke at",
        ]
        note = (
            "mPC: mean AP over the levels that change the image. rPC: mPC over the clean AP. "
            "Breaks at: the level from which recall stays under half of its clean value."
        )
        return Table("summary", "Detectors and distortions", columns, rows, note)

    @cached_property
    def detectors(self) -> Table:
        rows = []
        for name, info in self.results.detectors.items():
            times = [level.seconds_per_image for level in self.results.levels if level.detector == name]
            clean = [level.seconds_per_image for level in self.levels.get((name, "clean"), [])]
            seconds = [time for time in clean if time] or [time for time in times if time]
            compared = any(level.baseline for level in self.results.levels if level.detector == name)
            changes = "; ".join(info.changes) or ("nothing that facegate tracks" if compared else None)
            rows.append(
                [name, info.identity["kind"], f"{fmean(seconds) * 1000:.1f}" if seconds else None, changes]
            )
        columns = ["Detector", "Kind", "ms per image", "Changed since the baseline"]
        return Table(
            "detectors", "Detectors", columns, rows, "Times are of the detector alone, on clean images."
        )

    @cached_property
    def groups(self) -> Table:
        rows = [
            [
                curve.detector,
                curve.distortion,
                group.attribute,
                group.value,
                group.faces,
                group.baseline,
                group.recall,
            ]
            for curve in self.results.curves
            for group in curve.groups
        ]
        columns = ["Detector", "Distortion", "Attribute", "Value", "Faces", "Baseline recall", "Recall"]
        return Table("groups", "Recall by group, averaged over the levels", columns, rows)

    @cached_property
    def quality(self) -> tuple[list[Figure], list[Table]]:
        """Recall against NIQE, over the levels that every detector ran."""
        ran: dict[str, dict[tuple[str, float], list[tuple[float, int, int]]]] = defaultdict(dict)
        for level in self.results.levels:
            if level.quality:
                ran[level.detector][level.distortion, level.level] = level.quality
        shared = sorted(set.intersection(*map(set, ran.values()))) if ran else []
        if not shared:
            return [], []
        from ..study import recall_against_niqe

        rows = {name: [row for key in shared for row in levels[key]] for name, levels in ran.items()}
        niqe, _, faces = zip(*next(iter(rows.values())), strict=True)
        hits = {name: [row[1] for row in own] for name, own in rows.items()}
        clean = {name: recall for name in ran if (recall := self.clean(name, "recall")) is not None}
        figure, table = recall_against_niqe(
            niqe, hits, faces, clean_recall=clean, fitted=self.results.fitted_niqe
        )
        return [figure], [table]

    @property
    def study_figures(self) -> list[Figure]:
        return [*self.quality[0], *self.results.study_figures]

    @property
    def study_tables(self) -> list[Table]:
        return [*self.results.study_tables, *self.quality[1]]

    @property
    def tables(self) -> list[Table]:
        rows = [
            [level.detector, level.distortion, level.level, level.verdict]
            + [side.get(metric) for side in (level.metrics, level.baseline) for metric in METRICS]
            for level in self.results.levels
        ]
        columns = [
            "detector",
            "distortion",
            "level",
            "verdict",
            *METRICS,
            *(f"baseline_{name}" for name in METRICS),
        ]
        return [
            self.summary,
            Table("levels", "", columns, rows),
            self.groups,
            self.detectors,
            *self.study_tables,
        ]

    @cached_property
    def plotted(self) -> list[str]:
        return list(
            dict.fromkeys(key[1] for key in self.levels if key[1] != "clean" and self.values(key, "recall"))
        )

    @property
    def figures(self) -> list[Figure]:
        return [*(self.sensitivity(name, AREA_METRICS) for name in self.plotted), *self.study_figures]

    def sensitivity(self, distortion: str, metrics: tuple[str, ...]) -> Figure:
        """With the area metrics, a figure of the first paper."""
        axis, panels = self.distortions[distortion], []
        for metric in metrics:
            series = []
            for key in (key for key in self.levels if key[1] == distortion):
                levels = [level for level in self.levels[key] if level.metrics]
                now, before = self.values(key, metric), self.values(key, metric, "baseline")
                if before:
                    series.append(Series(key[0], [*before], [*before.values()], baseline=True))
                spread = [level.spread[metric] for level in levels if metric in level.spread]
                failed = [level.level for level in levels if level.verdict == "regressed"]
                series.append(Series(key[0], [*now], [*now.values()], spread, failed=failed))
            panels.append(Panel(axis.unit, METRIC_NAMES[metric], series, axis.logarithmic))
        return Figure(distortion, distortion, panels)


def _points(points: list[float] | None) -> str | None:
    return None if points is None else " and ".join(map(str, points)) or "never"
