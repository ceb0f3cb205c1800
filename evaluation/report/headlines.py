"""The one sentence that says whether a detector may ship."""

from ..gate.evidence.groups import HEIGHT
from ..gate.outcome import main_findings
from ..gate.results import Finding, ReleaseResult
from ..phrases import counted
from .overview import Overview
from .places import failed_levels, where


def regression_headline(overview: Overview, release: ReleaseResult) -> str:
    """A mixed result leads with both sides."""
    detector, reference = release.detector, overview.results.reference
    curves = overview.regressed(detector)
    if not overview.findings(detector) and not any(row.worse for row in overview.tests(detector)):
        return f"{detector} misses a requirement."
    loss = where(overview, curves) if curves else "over the matrix as a whole"
    better = overview.improved(detector)
    if len(curves) == 1 and curves[0].distortion != "clean" and not better:  # How bad has its levels too
        loss += failed_levels(overview, curves[0])
    worse = f"worse than {reference}" if reference else "worse"
    if release.overall and release.overall.better and release.overall.interval:
        change, (low, high) = release.overall.change, release.overall.interval
        gain = f"better overall, by {100 * change:.1f} points ({100 * low:.1f} to {100 * high:.1f})"
        if not curves:
            return f"{detector} is {gain}, and {worse} in {_subjects(overview, release.findings)}."
        return f"{detector} is {gain}, and {worse} {loss}{_worst_group(overview, detector)}."
    if any(place.detector == detector and reference in place.ahead_of for place in overview.results.ranking):
        return f"{detector} is ahead at equal false boxes, and at its own threshold {worse} {loss}."
    headline = f"{detector} {f'is {worse}' if reference else 'regressed'} {loss}"
    return f"{headline}, and is better {where(overview, better)}." if better else f"{headline}."


def _subjects(overview: Overview, findings: list[Finding]) -> str:
    whole, groups = main_findings(findings)
    return overview.wording.subject([*whole, *groups][0]).removesuffix(",")


def _worst_group(overview: Overview, detector: str) -> str:
    _, groups = main_findings(overview.findings(detector))
    if not groups:
        return ""
    attribute, _, value = groups[0].group.partition(": ")
    return f", most on faces {value} tall" if attribute == HEIGHT else f', most on "{groups[0].group}"'


def pass_headline(overview: Overview, release: ReleaseResult) -> str:
    results, curves = overview.results, overview.curves_of(release.detector)
    if results.updating:
        return f"{release.detector} was measured, and not recorded."
    if release.verdict == "skipped":
        ran = counted(sum(len(overview.levels[curve]) for curve in curves), "level")
        return f"{release.detector} did not regress at the {ran} that ran. That is no verdict on its release."
    headline = f"{release.detector} is no worse than {results.reference or 'its baseline'}"
    if overview.watched(release.detector):
        headline += " where it is gated"
    if better := overview.improved(release.detector):
        headline += f", and better {where(overview, better)}"
    elif release.verdict == "improved" and release.overall and release.overall.better:
        headline += ", and better over the matrix as a whole"
    return headline + "."
