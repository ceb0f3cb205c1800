"""A level's or a curve's metrics, each with the reason that it passed or failed."""

from typing import NamedTuple

from ..config.metrics import Metric, metric_named
from ..gate.outcome import WHY
from ..gate.results import CurveResult, Finding
from .overview import Overview
from .places import JUDGED_LEVELS, is_of_judged_levels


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
    drop = metric.drop(test.baseline[name], test.metrics[name]) if name in test.baseline else 0
    if drop < 0.0005 or any(finding.metric == name and not finding.group for finding in test.findings):
        return ""
    if name in test.allowed:
        limit = "your limit of" if name in test.limited else "the allowed"
        where = JUDGED_LEVELS if drop > test.allowed[name] else ""
        return f"Within {limit} {metric.amount_text(test.allowed[name])}{where}."
    return "Not gated here."


def _scope(test: CurveResult, finding: Finding) -> str:
    scope = f" ({finding.group})" if finding.group else ""
    if finding.anchor:
        return f"{scope} against the anchor"
    return JUDGED_LEVELS if is_of_judged_levels(finding, test) else scope
