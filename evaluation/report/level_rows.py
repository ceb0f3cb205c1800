"""A level's or a curve's metrics, each with the reason that it passed or failed."""

from typing import NamedTuple

from ..config.metrics import Metric, metric_named
from ..gate.outcome import WHY
from ..gate.results import CurveResult, Finding
from .overview import Overview


class MetricRow(NamedTuple):
    name: str
    baseline: str | None
    now: str
    change: str | None
    failed: bool
    why: str


def metric_rows(overview: Overview, tests: list[CurveResult]) -> list[MetricRow]:
    """The figures are the first test's. Each finding that is not about just those gets a row of its own."""
    first, rows = tests[0], {}
    for name, now in first.metrics.items():
        metric, failed = metric_named(name), first.verdict == "regressed" and name in first.worse
        why = "Fails." if failed and not first.findings else _why_it_passes(first, name)
        rows[name, ""] = _row(overview.wording.metric(name), metric, first.baseline.get(name), now, why)
        rows[name, ""] = rows[name, ""]._replace(failed=why == "Fails.")
    findings = [(finding, "Watched") for test in tests for finding in test.watched]
    findings += [(finding, "Fails") for test in reversed(tests) for finding in test.findings]
    for finding, start in findings:
        metric, scope = metric_named(finding.metric), _scope(first, finding)
        why = f"{start}: {WHY[finding.reason]}; {metric.amount_text(finding.allowed)} is allowed."
        name = overview.wording.metric(finding.metric) + scope
        row = _row(name, metric, finding.baseline, finding.now, why)
        rows[finding.metric, scope] = row._replace(failed=start == "Fails")
    return sorted(rows.values(), key=lambda row: not row.failed)


def _row(name: str, metric: Metric, before: float | None, now: float, why: str) -> MetricRow:
    if before is None:
        return MetricRow(name, None, metric.text(now), None, False, why)
    return MetricRow(
        name, metric.text(before), metric.text(now), metric.change_text(now - before), False, why
    )


def _why_it_passes(test: CurveResult, name: str) -> str:
    metric = metric_named(name)
    if name not in test.baseline or metric.drop(test.baseline[name], test.metrics[name]) < 0.0005:
        return ""
    if name in test.limited:
        return f"Within your limit of {metric.amount_text(test.allowed[name])}."
    if name in test.allowed:
        return f"Within the allowed {metric.amount_text(test.allowed[name])}."
    return "Not gated here."


def _scope(test: CurveResult, finding: Finding) -> str:
    scope = f" ({finding.group})" if finding.group else ""
    if finding.anchor:
        return f"{scope} against the anchor"
    if not scope and abs(finding.baseline - test.baseline.get(finding.metric, 0)) > 0.0005:
        return " at the levels that are judged"
    return scope
