"""Why a row of the main table did not pass, in a few words, and where the page has more."""

from typing import NamedTuple

from ..config import Case, Curve
from ..config.metrics import metric_named
from ..gate.evidence import DISPUTED, SURE
from ..gate.outcome import main_findings, sure_loss
from ..gate.results import Finding
from .overview import Overview
from .places import JUDGED_LEVELS, is_of_judged_levels

_DOUBTS = {
    "few images": "too few images to rule out a loss",
    "few units": "too few images to rule out a loss",
    "left out": "the dataset changed too",
    "points apart": "the models' points lie apart",
    "other points": "the models give other points",
}
_NOT_JUDGED = {"error": "an error", "not_comparable": "the set-up changed", "no_baseline": "not recorded"}


class Reason(NamedTuple):
    text: str
    place: Curve | Case
    metric: str = ""


def reason_of(overview: Overview, curve: Curve) -> Reason | None:
    """Every row that fails or is watched has one, and so has a loss that a recording accepted."""
    verdict, levels = overview.verdict(curve), overview.levels[curve]
    if verdict in _NOT_JUDGED:
        hit = [level for level in levels if level.verdict == verdict]
        where = f" at {len(hit)} of {len(levels)} levels" if 0 < len(hit) < len(levels) else ""
        return Reason(_NOT_JUDGED[verdict] + where, (hit or levels)[0].case)
    if finding := overview.main_finding(curve):
        return _of_finding(overview, curve, finding)
    for level in levels:
        if level.unmet:
            return Reason(f"a requirement is missed{_at(overview, curve, level.level)}", level.case)
    if verdict == "inconclusive":
        doubts = [
            one for one in overview.releases[curve.detector].doubts if one.distortion == curve.distortion
        ]
        return Reason(_DOUBTS.get(doubts[0].cause if doubts else "", "the models agree too little"), curve)
    if verdict == "regressed":  # stored results may have no findings
        for level in levels:
            if metrics := overview.failed_metrics(level):
                text = f"{overview.wording.metric(metrics[0])} got worse{_at(overview, curve, level.level)}"
                return Reason(text, level.case, metrics[0])
        return Reason("it is worse on average", curve)
    whole, groups = main_findings([one for row in overview.rows(curve) for one in row.watched])
    if whole or groups:
        return _of_finding(overview, curve, [*whole, *groups][0])
    return _of_hidden_gain(overview, curve) if verdict == "improved" else None


def _of_hidden_gain(overview: Overview, curve: Curve) -> Reason | None:
    """A row that is called improved, and finds no more faces on average."""
    whole = overview.curves.get(curve)
    if not whole or not whole.baseline or whole.metrics["recall"] > whole.baseline["recall"]:
        return None
    for level in overview.levels[curve]:
        for metric in level.better:
            text = f"better {overview.wording.metric(metric)}{_at(overview, curve, level.level)}"
            return Reason(text, level.case, metric)
    for metric in whole.better:
        return Reason(f"better {overview.wording.metric(metric)}", curve, metric)
    return None


def _of_finding(overview: Overview, curve: Curve, finding: Finding) -> Reason:
    disputed = overview.releases[curve.detector].disputed
    if finding.group == DISPUTED and disputed:
        return Reason(f"of the disputed faces, it lacks {disputed[0]:,} and adds {disputed[1]:,}", curve)
    if finding.group == SURE:
        return Reason(f"it loses {sure_loss(finding):.1%} of the sure faces", curve, finding.metric)
    figure = metric_named(finding.metric).text
    text = f"{overview.wording.metric(finding.metric)} {figure(finding.baseline)} → {figure(finding.now)}"
    text += _at(overview, curve, finding.level)
    text += JUDGED_LEVELS if is_of_judged_levels(finding, overview.curves.get(curve)) else ""
    text += f" ({finding.group})" if finding.group else ""
    text += " since the anchor" if finding.anchor else ""
    return Reason(text, curve if finding.level is None else Case(curve, finding.level), finding.metric)


def _at(overview: Overview, curve: Curve, level: float | None) -> str:
    if level is None or curve.distortion == "clean":
        return ""
    return f" at {overview.wording.level(curve.distortion, level)}"
