"""Where a detector got worse or better, as the end of a sentence."""

from ..config import Curve
from ..gate.results import Finding, Judged
from ..phrases import listed
from .overview import Overview

JUDGED_LEVELS = " at the judged levels"
_NEXT_TO_NOTHING = 0.1


def is_of_judged_levels(finding: Finding, whole: Judged | None) -> bool:
    """Whether it is a mean over only some levels, so that its figures are not those of the `whole`."""
    if whole is None or finding.level is not None or finding.group or finding.anchor:
        return False
    figures = whole.baseline.get(finding.metric, 0), whole.metrics.get(finding.metric, 0)
    return max(abs(finding.baseline - figures[0]), abs(max(finding.now, 0) - figures[1])) > 0.0005


def where(overview: Overview, curves: list[Curve]) -> str:
    """A loss that shows everywhere is said once."""
    names = [curve.distortion for curve in curves if curve.distortion != "clean"]
    configured = len(overview.curves_of(curves[0].detector)) - 1
    parts = ["on clean images"] if len(names) < len(curves) else []
    if len(names) >= max(configured, 2):
        parts.append("under every distortion")
    elif len(names) > 4:
        parts.append(f"under {len(names)} of the {configured} distortions")
    elif names:
        parts.append(f"under {listed(names)}")
    return " and ".join(parts)


def failed_levels(overview: Overview, curve: Curve) -> str:
    """Levels at which the baseline had next to nothing to lose do not end a run of failures."""
    levels = overview.levels[curve]
    failed = {level.level for level in levels if level.verdict == "regressed"}
    alive = failed | {level.level for level in levels if level.baseline.get("recall", 1) > _NEXT_TO_NOTHING}

    def text(level: float) -> str:
        return overview.wording.level(curve.distortion, level)

    for side in overview.distortions[curve.distortion].sides(level.level for level in levels):
        first = next((place for place, level in enumerate(side) if level in failed), len(side))
        if len(side) - first > 1 and alive.intersection(side[first:]) == failed:
            return f", from {text(side[first])} {'down' if side[-1] < side[first] else 'up'}"
    if len(failed) > 3:
        return f", at {len(failed)} levels between {text(min(failed))} and {text(max(failed))}"
    return f", at {listed(map(text, sorted(failed)))}" if failed else ""
