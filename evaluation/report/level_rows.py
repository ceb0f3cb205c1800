"""A level's metrics, each with the reason that it passed or failed."""

from typing import NamedTuple

from ..config.metrics import metric_named
from ..gate.outcome import WHY
from ..gate.results import Finding, LevelResult
from .overview import Overview


class MetricRow(NamedTuple):
    name: str
    baseline: float | None
    now: float
    failed: bool
    why: str


def metric_rows(overview: Overview, level: LevelResult) -> list[MetricRow]:
    return [
        MetricRow(
            overview.wording.metric(metric),
            level.baseline.get(metric),
            now,
            metric in overview.failed_metrics(level),
            _why(level, metric),
        )
        for metric, now in level.metrics.items()
    ]


def _why(level: LevelResult, metric: str) -> str:
    for start, findings in ("Fails", level.findings), ("Watched", level.watched):
        for finding in findings:
            if finding.metric == metric:
                return f"{start}{_scope(finding)}: {WHY[finding.reason]}; {finding.allowed:.3f} is allowed."
    if metric in level.worse:
        return "Fails."
    if (
        metric not in level.baseline
        or metric_named(metric).drop(level.baseline[metric], level.metrics[metric]) < 0.0005
    ):
        return ""
    if metric in level.limited:
        return f"Within your limit of {level.allowed[metric]:g}."
    if metric in level.allowed:
        return f"Within the {level.allowed[metric]:.3f} that is allowed here."
    return "Not gated at this level."


def _scope(finding: Finding) -> str:
    group = f" ({finding.group})" if finding.group else ""
    return f"{group} against the anchor" if finding.anchor else group
