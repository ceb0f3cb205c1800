"""A reviewer's questions, answered per detector: may I ship, how bad is it, why, and what do I do next?"""

from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from ..config import Curve
from ..gate.outcome import bound_sentence, doubt_sentences
from ..gate.results import CurveResult, ReleaseResult, Verdict
from ..phrases import counted, listed
from .facts import Fact, allowances, causes, face_facts, how_bad, largest_gap, next_steps, point_facts, speed
from .headlines import pass_headline, regression_headline
from .overview import Overview
from .places import where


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
        headline = regression_headline(overview, release)
        facts += how_bad(overview, release)
    elif release.verdict == "inconclusive":
        headline, *rest = doubt_sentences(release, overview.wording)
        headline += "."
        facts.append(Fact("Doubt", " ".join(rest)))
    else:
        headline = pass_headline(overview, release)
        if release.recall_bound is not None:
            sampled = any(
                overview.is_estimate(level) for level in overview.results.levels if level.detector == detector
            )
            facts.append(Fact("Bound", bound_sentence(release, overview.wording, sampled=sampled)))
    facts += allowances(overview, release)
    facts += [
        *face_facts(overview, release),
        *point_facts(overview, release),
        *causes(overview, release),
        *speed(overview, detector),
        *largest_gap(overview, detector),
    ]
    if release.failed:
        facts += next_steps(overview, release)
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
        return headline + ".", [*facts, *largest_gap(overview, release.detector)]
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
        *allowances(overview, release),
        *face_facts(overview, release),
        *causes(overview, release),
        *largest_gap(overview, release.detector),
    ]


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
