"""What stands under a detector's headline: how bad it is, why, and what to do next."""

from collections.abc import Iterator
from typing import NamedTuple

from ..config import Curve
from ..config.metrics import LANDMARK_ERROR, metric_named
from ..gate.evidence.groups import HEIGHT
from ..gate.outcome import (
    DRIFT,
    change_sentence,
    explanation_sentences,
    main_findings,
    margin_sentence,
)
from ..gate.results import ReleaseResult
from ..phrases import counted, listed
from .overview import Overview
from .people import gap_sentences
from .places import JUDGED_LEVELS, is_of_judged_levels

_MOST_CHANGES = 4


class Fact(NamedTuple):
    label: str
    text: str
    command: str = ""
    minor: bool = False
    """The page keeps it off its first screen."""


def how_bad(overview: Overview, release: ReleaseResult) -> Iterator[Fact]:
    wording, detector = overview.wording, release.detector
    whole, groups = main_findings(overview.findings(detector))
    sentences = []
    for finding in whole:
        row = overview.curves.get(Curve(detector, finding.distortion)) if finding.distortion else release
        aside = JUDGED_LEVELS if is_of_judged_levels(finding, row) else ""
        sentences.append(f"{wording.finding(finding).removesuffix('.')}{aside}.")
    if whole and whole[0].distortion:
        curve = Curve(detector, whole[0].distortion)
        if whole[0].level is None:
            sentences[1:1] = _worst_level(overview, curve, whole[0].metric)
        sentences += _earlier_breaking_point(overview, curve)
    if sentences:
        yield Fact("How bad", " ".join(sentences))
    if groups:
        others = [f'"{one.group}" ({one.baseline:.1%} to {max(one.now, 0):.1%})' for one in groups[1:]]
        also = f" It also fell in {listed(others)}." if others else ""
        yield Fact("Groups", wording.finding(groups[0]) + also)
    unmet = [level for level in overview.results.levels if level.detector == detector and level.unmet]
    if unmet:
        more = f" So do {len(unmet) - 1} more levels." if unmet[1:] else ""
        place = wording.place(unmet[0].distortion, unmet[0].level)
        yield Fact("Required", f"{place}, {unmet[0].unmet[0]}.{more}")
    for line in release.unmet:
        yield Fact("Required", f"{line}.")
    if not (sentences or groups or unmet or release.unmet):  # stored results may have no findings
        yield Fact("How bad", release.message)


def allowances(overview: Overview, release: ReleaseResult) -> Iterator[Fact]:
    """What was let through, and what was not."""
    findings = overview.findings(release.detector)
    if findings and all(finding.anchor for finding in findings):
        yield Fact("Drift", DRIFT)
    whole, groups = main_findings(overview.watched(release.detector))
    if whole or groups:
        yield Fact("Watched", " ".join(map(overview.wording.finding, whole + groups[:1])))
    if release.margin:
        yield Fact("Margin", margin_sentence(release.margin), minor=True)


def _worst_level(overview: Overview, curve: Curve, metric: str) -> Iterator[str]:
    """A curve's mean hides how deep a loss is where it happens."""
    for worst in overview.worse_levels.get(curve, [])[:1]:
        if metric in overview.failed_metrics(worst) and curve.distortion != "clean":
            place, text = overview.wording.level(curve.distortion, worst.level), metric_named(metric).text
            about = "about " if overview.is_estimate(worst) else ""
            before, now = text(worst.baseline[metric]), text(worst.metrics[metric])
            yield f"At {place}, it went from {about}{before} to {now}."


def _earlier_breaking_point(overview: Overview, curve: Curve) -> Iterator[str]:
    now, before = overview.breaking_points(curve), overview.breaking_points(curve, baseline=True)
    if not now or before is None or any(map(overview.is_estimate, overview.levels[curve])):
        return
    for side in overview.distortions[curve.distortion].sides(overview.values(curve, "recall")):
        new, old = ([level for level in side if level in points] for points in (now, before))
        if new and (not old or side.index(new[0]) < side.index(old[0])):
            then = f"until {overview.wording.level(curve.distortion, old[0])}" if old else "at every level"
            yield (
                f"Half of the faces are now gone at {overview.wording.level(curve.distortion, new[0])}; "
                f"{overview.results.reference or 'the baseline'} held out {then}."
            )


def point_facts(overview: Overview, release: ReleaseResult) -> Iterator[Fact]:
    if not release.baseline.get(LANDMARK_ERROR) or release.metrics == release.baseline:
        return
    before, now = release.baseline[LANDMARK_ERROR], release.metrics[LANDMARK_ERROR]
    text = f"Their error over all levels went from {before:.3f} to {now:.3f}"
    if release.point_gap is not None:
        text += (
            f", against each model's own clean points. On clean images they lie {release.point_gap:.3f} apart"
        )
    yield Fact("Points", text + ".", minor=True)


def face_facts(overview: Overview, release: ReleaseResult) -> Iterator[Fact]:
    if release.disputed and any(release.disputed):
        only_before, only_now = release.disputed
        old = overview.results.reference or "the baseline"
        yield Fact(
            "Disputed",
            f"On clean images, only {old} finds {counted(only_before, 'face')}, and only {release.detector} "
            f"finds {only_now:,}. Without labels, nothing tells whether those are faces.",
        )
    if not (release.lost or release.gained):
        return
    text = f"{release.lost:,} lost and {release.gained:,} gained, summed over all levels"
    if overview.results.quick:
        text += " on the images that ran"
    if (clean := overview.clean(release.detector)) and overview.results.labelled:
        text += f"; on clean images, {clean.lost:,} lost and {clean.gained:,} gained"
    if release.overall and not (release.overall.better and release.verdict == "regressed"):
        text = f"{change_sentence(release.overall.change, release.overall.interval)} overall: {text}"
    yield Fact("Faces", text + ".")


def largest_gap(overview: Overview, detector: str) -> Iterator[Fact]:
    """The largest by an attribute of the labels."""
    for profile in overview.results.profiles:
        if profile.detector == detector and any(gap.attribute != HEIGHT for gap in profile.gaps):
            yield Fact("Gap", gap_sentences(overview, profile)[0], minor=True)


def causes(overview: Overview, release: ReleaseResult) -> Iterator[Fact]:
    info = overview.results.detectors.get(release.detector)
    if info and not overview.results.reference:
        # Libraries change all the time, and are seldom the cause.
        changes = sorted(info.changes, key=lambda change: change.startswith("library"))
        if len(changes) > _MOST_CHANGES:
            changes[_MOST_CHANGES:] = [f"and {len(changes) - _MOST_CHANGES} more"]
        if changes:
            yield Fact("Changed", "; ".join(changes) + ".")
        elif release.failed and release.explanation:
            yield Fact(
                "Changed", "Nothing that facegate tracks. Does it read a file that `files` does not list?"
            )
    if sentences := " ".join(explanation_sentences(release, overview.wording)):
        yield Fact("Cause" if release.verdict == "regressed" else "Scores", sentences)


def speed(overview: Overview, detector: str) -> Iterator[Fact]:
    timings = overview.results.timings
    for timing in timings:
        if timing.detector == detector:
            text = f"{timing.median_ms:.1f} ms per image"
            if overview.results.reference:
                low, high = timing.ratio_interval
                text += (
                    f", {timing.ratio:.2f} times the {timings[0].median_ms:.1f} ms of {timings[0].detector}"
                )
                text += f" (between {low:.2f} and {high:.2f})"
            yield Fact("Speed", text + ".")


def next_steps(overview: Overview, release: ReleaseResult) -> Iterator[Fact]:
    lead = overview.lead_curve(release.detector)
    for curve, levels in overview.worse_levels.items():
        is_meant = curve == lead if lead else curve.detector == release.detector
        if is_meant and (command := levels[0].changes[0].command):
            yield Fact("Look closer", "", command)
            break
    misses_a_requirement = any(row.unmet for row in (release, *overview.tests(release.detector)))
    if (
        not overview.results.reference
        and not misses_a_requirement
        and (release.doubts or overview.findings(release.detector))
    ):
        yield Fact("To accept", "", f'facegate record{overview.results.config_option} --accept "REASON"')
