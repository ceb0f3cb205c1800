"""The page that a recording leaves beside its baselines, for the reviewer of the pull request."""

from collections.abc import Sequence
from textwrap import indent

from ...config.metrics import EXCESS_COVER, FALSE_BOXES, LANDMARK_ERROR, metric_named
from ...markup import markdown
from ...phrases import one_line
from ..results import CurveResult, Judged, worst_verdict
from .anchoring import AnchorMove
from .messages import Wording, main_findings

_VERDICTS = {
    "pass": "It is no worse than the last model.",
    "improved": "It is better than the last model.",
    "regressed": "It **regressed**.",
    "inconclusive": "Its verdict is **inconclusive**.",
    "not_comparable": "It **could not be compared** with the last model.",
    "error": "It **could not be compared** with the last model, whose baseline was damaged.",
    "no_baseline": "Some or all of its levels had no baseline, and were compared with nothing.",
}
_ANCHORS = {
    "first": "It is the anchor, to which later models are held too.",
    "same": "It gives the anchor's detections, so it is the anchor.",
    "better": "It is surely better than the anchor, and is now the anchor itself.",
    "accepted": "It is now the anchor, because it was accepted with this reason:",
    "stays": "It is not surely better than the anchor, which stays as it is.",
}


def review_page(
    tests: Sequence[Judged],
    curves: Sequence[CurveResult],
    changes: Sequence[str],
    move: AnchorMove,
    reason: str | None,
    wording: Wording,
) -> str:
    """`tests` are all of the detector's results as a gate gives them, and `changes` is what else is new."""
    verdict = worst_verdict(test.verdict for test in tests)
    lines = ["", f"# The last recording of {markdown(curves[0].detector)}", ""]
    lines += [f"{_VERDICTS[verdict]} {_ANCHORS[move]}", ""]
    if reason:  # as a block of code, in which nothing has a meaning
        lines += [indent("\n".join(map(one_line, reason.strip().splitlines())), "    "), ""]
    lines += _table(curves, wording)
    failed = main_findings([finding for test in tests for finding in test.findings])
    watched = main_findings([finding for test in tests for finding in test.watched])
    notes = [wording.finding(finding) for finding in failed.whole + failed.groups]
    notes += [f"Watched: {wording.finding(finding)}" for finding in watched.whole + watched.groups]
    return "\n".join([*lines, *(f"- {markdown(note)}" for note in [*notes, *changes])]).rstrip() + "\n"


def _table(curves: Sequence[CurveResult], wording: Wording) -> list[str]:
    shown = "recall", EXCESS_COVER if EXCESS_COVER in curves[0].metrics else FALSE_BOXES, LANDMARK_ERROR
    metrics = [name for name in shown if name in curves[0].metrics] or list(curves[0].metrics)
    rows = [["Distortion"], ["---"]]
    for metric in metrics:
        name = wording.metric(metric)
        rows[0] += [name[0].upper() + name[1:], "Against the last model", "Against the anchor"]
        rows[1] += ["---"] * 3
    for curve in curves:
        rows.append(
            [markdown(curve.distortion), *(cell for metric in metrics for cell in _cells(curve, metric))]
        )
    return [
        *(f"| {' | '.join(row)} |" for row in rows),
        "",
        "Each figure is a mean over the distortion's levels. A percentage changes in points.",
        "",
    ]


def _cells(curve: CurveResult, metric: str) -> list[str]:
    if metric not in curve.metrics:
        return ["–"] * 3
    traits = metric_named(metric)
    now = traits.text(curve.metrics[metric])
    if metric not in curve.baseline:
        return [now, "–", "–"]
    change = curve.metrics[metric] - curve.baseline[metric]
    return [now, traits.change_text(change), traits.change_text(curve.drift.get(metric, change))]
