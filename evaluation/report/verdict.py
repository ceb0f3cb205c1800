"""A reviewer's questions, answered per detector: may I ship, how bad is it, why, and what do I do next?"""

from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from ..config import Curve
from ..config.metrics import LANDMARK_ERROR, metric_named
from ..gate.evidence.groups import HEIGHT
from ..gate.outcome import (
    DRIFT,
    bound_sentence,
    change_sentence,
    doubt_sentences,
    explanation_sentences,
    main_findings,
    margin_sentence,
)
from ..gate.results import CurveResult, Finding, ReleaseResult, Verdict
from ..phrases import counted, listed
from .overview import Overview
from .people import gap_sentences
from .places import JUDGED_LEVELS, failed_levels, is_of_judged_levels, where

_MOST_CHANGES = 4


class Fact(NamedTuple):
    label: str
    text: str
    command: str = ""
    minor: bool = False
    """The page keeps it off its first screen."""


class Answer(NamedTuple):
    verdict: Verdict
    headline: str
    facts: list[Fact]


def title(overview: Overview) -> str:
    results = overview.results
    if not results.passed:
        return "Failed"
    if any(result.verdict == "recorded" for result in results.judged):
        return "Recorded"
    return "Passed" if results.levels_run == results.tests else "Passed, in part"


def answers(overview: Overview) -> list[Answer]:
    """Problems of the run as a whole come first, then the detectors that failed."""
    results = overview.results
    found = [
        _answer(overview, release)
        for release in sorted(overview.releases.values(), key=lambda one: not one.failed)
    ]
    said = {fact.text for answer in found for fact in answer.facts}
    problems = [Answer("error", problem, []) for problem in results.problems if problem not in said]
    if any(release.failed for release in overview.releases.values()):
        return found + problems + list(_of_the_study(overview))
    return problems + list(_of_the_study(overview)) + found or [
        Answer("skipped", "No test of the gate ran.", [])
    ]


def _answer(overview: Overview, release: ReleaseResult) -> Answer:
    detector = release.detector
    if release.verdict in ("error", "not_comparable", "no_baseline"):
        return _not_judged(overview, release)
    curves = [overview.curves[curve] for curve in overview.curves_of(detector) if curve in overview.curves]
    if any(curve.verdict == "recorded" for curve in curves):
        return Answer("recorded", *_recording(overview, release, curves))

    facts: list[Fact] = []
    if release.verdict == "regressed":
        headline = _regression_headline(overview, release)
        facts += _how_bad(overview, release)
    elif release.verdict == "inconclusive":
        headline, *rest = doubt_sentences(release, overview.wording)
        headline += "."
        facts.append(Fact("Doubt", " ".join(rest)))
    else:
        headline = _pass_headline(overview, release)
        if release.recall_bound is not None:
            sampled = any(
                overview.is_estimate(level) for level in overview.results.levels if level.detector == detector
            )
            facts.append(Fact("Bound", bound_sentence(release, overview.wording, sampled=sampled)))
    facts += _allowances(overview, release)
    facts += [
        *_faces(overview, release),
        *_points(overview, release),
        *_why(overview, release),
        *_speed(overview, detector),
        *_gap(overview, detector),
    ]
    if release.failed:
        facts += _next_steps(overview, release)
    return Answer(release.verdict, headline, facts)


def _not_judged(overview: Overview, release: ReleaseResult) -> Answer:
    headlines = {
        "error": "could not be judged, because of an error",
        "not_comparable": "cannot be compared with its baseline",
        "no_baseline": "has no baseline to be compared with",
    }
    levels = [row for row in overview.results.levels if row.detector == release.detector]
    failed = [level for level in levels if level.verdict == release.verdict]
    first = failed[0] if failed else release
    facts = [Fact("Cause", first.message.removesuffix(first.advice).strip())]
    if 0 < len(failed) < len(levels):
        names = listed(dict.fromkeys(level.distortion for level in failed))
        facts.append(
            Fact("Extent", f"This affects {len(failed)} of its {len(levels)} levels, under {names}.")
        )
    if regressed := overview.regressed(release.detector):
        facts.append(Fact("Also", f"It regressed {where(overview, regressed)}."))
    facts += [Fact("Next", first.advice)] if first.advice else []
    return Answer(release.verdict, f"{release.detector} {headlines[release.verdict]}.", facts)


def _recording(
    overview: Overview, release: ReleaseResult, curves: list[CurveResult]
) -> tuple[str, list[Fact]]:
    recorded = [curve for curve in curves if curve.verdict == "recorded"]
    headline = f"{release.detector}: {len(recorded)} of {counted(len(curves), 'curve')} recorded"
    if unchanged := sum(curve.message == "unchanged" for curve in recorded):
        headline += f", {unchanged} of them unchanged"
    if not any(curve.baseline for curve in curves):
        facts = [
            Fact("First", "Nothing was compared, because there was no usable baseline. Commit the new files.")
        ]
        if (clean := overview.clean(release.detector)) and overview.results.labelled:
            facts.append(
                Fact("Faces", f"It finds {clean.metrics['recall']:.1%} of the faces on clean images.")
            )
        return headline + ".", [*facts, *_gap(overview, release.detector)]
    facts = []
    worse = {finding.distortion for finding in overview.findings(release.detector)}
    for label, names in (
        ("Worse", [curve.distortion for curve in recorded if curve.distortion in worse]),
        ("Better", [curve.distortion for curve in recorded if curve.better]),
    ):
        if names:
            place = where(overview, [Curve(release.detector, name) for name in names])
            facts.append(Fact(label, f"It is {label.lower()} than the old baseline {place}."))
    return headline + ".", [
        *facts,
        *_allowances(overview, release),
        *_faces(overview, release),
        *_why(overview, release),
        *_gap(overview, release.detector),
    ]


def _regression_headline(overview: Overview, release: ReleaseResult) -> str:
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


def _pass_headline(overview: Overview, release: ReleaseResult) -> str:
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


def _how_bad(overview: Overview, release: ReleaseResult) -> Iterator[Fact]:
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


def _allowances(overview: Overview, release: ReleaseResult) -> Iterator[Fact]:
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


def _points(overview: Overview, release: ReleaseResult) -> Iterator[Fact]:
    if not release.baseline.get(LANDMARK_ERROR) or release.metrics == release.baseline:
        return
    before, now = release.baseline[LANDMARK_ERROR], release.metrics[LANDMARK_ERROR]
    text = f"Their error over all levels went from {before:.3f} to {now:.3f}"
    if release.point_gap is not None:
        text += (
            f", against each model's own clean points. On clean images they lie {release.point_gap:.3f} apart"
        )
    yield Fact("Points", text + ".", minor=True)


def _faces(overview: Overview, release: ReleaseResult) -> Iterator[Fact]:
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


def _gap(overview: Overview, detector: str) -> Iterator[Fact]:
    """The largest by an attribute of the labels."""
    for profile in overview.results.profiles:
        if profile.detector == detector and any(gap.attribute != HEIGHT for gap in profile.gaps):
            yield Fact("Gap", gap_sentences(overview, profile)[0], minor=True)


def _why(overview: Overview, release: ReleaseResult) -> Iterator[Fact]:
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


def _speed(overview: Overview, detector: str) -> Iterator[Fact]:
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


def _next_steps(overview: Overview, release: ReleaseResult) -> Iterator[Fact]:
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


def _of_the_study(overview: Overview) -> Iterator[Answer]:
    rows = [*overview.results.aupr, *overview.results.aupr_curves]
    for model in dict.fromkeys(row.detector for row in rows if row.failed):
        failed = [row for row in rows if row.detector == model and row.failed]
        if failed[0].verdict != "regressed":
            yield Answer(
                failed[0].verdict, f"The study was not judged: {failed[0].message.splitlines()[0]}", []
            )
            return
        names = listed(dict.fromkeys(row.distortion for row in failed))
        before, now = (
            fmean(side.get("aupr", 0) for side in sides)
            for sides in zip(*((row.baseline, row.metrics) for row in failed), strict=True)
        )
        fact = Fact("How bad", f"At the levels that failed, it fell from {before:.3f} to {now:.3f}.")
        yield Answer("regressed", f"The AUPR of {model} regressed under {names}.", [fact])
