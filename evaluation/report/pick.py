"""Of three or more models, the one to take, and its price."""

from collections.abc import Iterator

from ..config.metrics import FALSE_BOXES, metric_named
from ..gate.results import Place
from ..phrases import listed
from .overview import Overview
from .places import where


def pick_sentence(overview: Overview) -> str:
    results = overview.results
    pick = next((place for place in results.ranking if place.picked), None)
    if pick is None or len(results.ranking) < 3:
        return ""
    if pick.detector == results.reference:
        if leaders := [place.detector for place in results.ranking if pick.detector in place.ahead_of]:
            return f"The pick is {pick.detector}, until the doubt about {listed(leaders)} is settled."
        return f"The pick is {pick.detector}: at equal false boxes, no other model surely finds more faces."
    [first] = [place for place in results.ranking if place.detector == results.reference]
    lead = f"at equal false boxes it finds {pick.recall:.1%}, and {first.detector} {first.recall:.1%}"
    prices = listed(_prices(overview, pick))
    return f"The pick is {pick.detector}: {lead}. " + (
        f"Its price: {prices}." if prices else "No price shows."
    )


def _prices(overview: Overview, pick: Place) -> Iterator[str]:
    for timing in overview.results.timings:
        if timing.detector == pick.detector and timing.ratio_interval[0] > 1:
            yield f"{timing.ratio:.2f} times the time"
    release, text = overview.releases[pick.detector], metric_named(FALSE_BOXES).text
    if any(finding.metric == FALSE_BOXES for finding in release.findings if finding.distortion is None):
        before, now = release.baseline[FALSE_BOXES], release.metrics[FALSE_BOXES]
        yield f"{text(now)} false boxes per image against {text(before)}"
    if regressed := overview.regressed(pick.detector):
        yield f"losses {where(overview, regressed)}"
    elif release.failed:
        yield "a failed verdict"
