"""A level's metrics, each with the reason that it passed or failed."""

from typing import NamedTuple

from ..config.gate import FALSE_BOXES
from ..gate.results import Finding, LevelResult
from ..gate.rules import LEVEL_FLOOR
from .overview import Overview

_WHY_IT_FAILED = {
    "limit": "Fails: over your limit of {:g}.",
    "beyond chance": "Fails: too many images got worse for it to be chance.",
    "collapse": "Fails: no drop over {:.2f} passes.",
    "one-sided": "Fails the release: the model gained next to nothing, so this is not chance.",
}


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
            _why(level, metric, overview.level_findings(level)),
        )
        for metric, now in level.metrics.items()
    ]


def _why(level: LevelResult, metric: str, findings: list[Finding]) -> str:
    for finding in findings:
        if finding.metric == metric:
            why = _WHY_IT_FAILED[finding.reason].format(finding.allowed)
            return f"{why} ({finding.group})" if finding.group else why
    if metric in level.worse:
        return "Fails."
    if not level.baseline:
        return ""
    drop = level.baseline[metric] - level.metrics[metric]
    if metric == FALSE_BOXES:
        drop = -drop
    if drop < 0.0005:
        return ""
    if metric not in level.errors:
        return "Not gated."
    if metric in level.limited:
        return f"Within your limit of {level.allowed[metric]:g}."
    if metric == FALSE_BOXES:
        return "Too small a rise, or on too few images."
    return "Too small to fail one level." if drop <= LEVEL_FLOOR else "On too few images to rule out chance."
