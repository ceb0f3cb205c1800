"""Results -> tables."""

from statistics import fmean

from ..chart import Table
from ..config import Curve
from ..config.metrics import EXCESS_COVER, FALSE_BOXES, metric_named
from ..metrics import METRICS
from ..metrics.robustness import mean_performance
from ..phrases import listed
from .overview import Overview
from .reasons import reason_of
from .units import percent, points


def main_table(overview: Overview) -> Table:
    """One row per curve, in the order of `Overview.levels`."""
    found = "Faces found" if overview.results.labelled else "Agreed faces found"
    rows, covers = [], EXCESS_COVER in overview.metric_names
    price = metric_named(EXCESS_COVER if covers else FALSE_BOXES)
    reasons = [reason_of(overview, curve) for curve in overview.levels]
    for curve, reason in zip(overview.levels, reasons, strict=True):
        before, now = (_mean(overview, curve, "recall", baseline=side) for side in (True, False))
        change = None if before is None or now is None else points(now - before)
        false = (_mean(overview, curve, price.name, baseline=side) for side in (True, False))
        rows.append(
            [
                curve.detector,
                curve.distortion,
                overview.verdict_word(overview.shown_verdict(curve)),
                percent(before),
                percent(now),
                change,
                " → ".join(price.text(value) for value in false if value is not None) or None,
                *([reason.text if reason else ""] if any(reasons) else []),
            ]
        )
    old = "Old" if overview.results.reference else "Baseline"
    columns = [
        "Detector",
        "Distortion",
        "Verdict",
        old,
        "Now",
        "Difference",
        "Excess cover" if covers else "False boxes",
        *(["Why"] if any(reasons) else []),
    ]
    unit = "excess cover is the image's share far from any face" if covers else "false boxes are per image"
    note = f"The difference is in percentage points, and {unit}."
    for name in dict.fromkeys(reason.metric for reason in reasons if reason and reason.metric):
        if name not in ("recall", price.name) and (metric := metric_named(name)).meaning:
            note += f" {metric.words[0].upper()}{metric.words[1:]} is {metric.meaning}."
    if any(overview.shown_verdict(curve) == "watched" for curve in overview.levels):
        note += ' A watched row has a loss that would fail, were its tolerance not "watch".'
    return Table("faces-found", f"{found}, on average over each distortion's levels", columns, rows, note)


def ranking_table(overview: Overview) -> Table:
    results, rows = overview.results, []
    timings = {timing.detector: timing for timing in results.timings}
    for place in results.ranking:
        row = [place.detector, percent(max(place.recall, 0)), listed(place.ahead_of) or "none"]
        if timing := timings.get(place.detector):
            low, high = timing.ratio_interval
            ratio = "1" if timing is results.timings[0] else f"{timing.ratio:.2f} ({low:.2f} to {high:.2f})"
            rows.append([*row, f"{timing.median_ms:.1f}", f"{timing.p95_ms:.1f}", ratio])
        else:
            rows.append([*row, None, None, None])
    found = "Faces found" if results.labelled else "Agreed faces found"
    columns = ["Model", found, "Surely ahead of", "Median ms", "95th pct ms", "Time ratio"]
    false_boxes = results.ranking[0].false_boxes if results.ranking else 0
    note = (
        f"Over all levels, with each model's threshold raised until it gives {false_boxes:.2f} false boxes "
        "per image. Any other lead could be chance. Times are on one thread, with the ratio's 95% interval."
    )
    return Table("ranking", "Ranking at equal false boxes", columns, rows, note)


def robustness_table(overview: Overview) -> Table:
    rows = []
    for curve, levels in overview.levels.items():
        now, before = (_performance(overview, curve, baseline=side) for side in (False, True))
        breaks = (_breaking_text(overview.breaking_points(curve, baseline=side)) for side in (False, True))
        failed = f"{sum(level.failed for level in levels)} of {len(levels)}"
        verdict = overview.verdict_word(overview.shown_verdict(curve))
        rows.append([curve.detector, curve.distortion, verdict, failed, *now, *breaks, *before])
    columns = ["Detector", "Distortion", "Verdict", "Levels failed", "mPC", "rPC", "Breaks at"]
    columns += ["Baseline broke at", "Baseline mPC", "Baseline rPC"]
    note = (
        "mPC is the mean AP over the levels that change the image, and rPC is mPC over the clean AP. A model "
        "breaks at the level from which its recall stays under half of the baseline's recall on clean images."
    )
    return Table("summary", "Mean performance and breaking points", columns, rows, note)


def detectors_table(overview: Overview) -> Table:
    rows = []
    for name, info in overview.results.detectors.items():
        levels = [level for level in overview.results.levels if level.detector == name]
        clean = overview.clean(name)
        changes = "; ".join(info.changes)
        if not changes and any(level.baseline for level in levels):
            changes = "nothing that facegate tracks"
        milliseconds = f"{clean.seconds_per_image * 1000:.1f}" if clean and clean.seconds_per_image else None
        rows.append([name, info.identity["kind"], milliseconds, changes or None])
    columns = ["Detector", "Kind", "ms per image", "Changed since the baseline"]
    note = "These times are rough: they are from the clean images, while the other workers were busy."
    if overview.results.reference:  # there is no baseline
        columns, rows = columns[:-1], [row[:-1] for row in rows]
    return Table("detectors", "Detectors", columns, rows, note)


def groups_table(overview: Overview) -> Table:
    rows = []
    for curve in overview.results.curves:
        for group in curve.groups:
            place = [curve.detector, curve.distortion, group.attribute, group.value]
            size = "yes" if group.too_small else "no"
            rows.append(
                [*place, group.faces, group.baseline, group.recall, *(group.interval or (None, None)), size]
            )
    columns = ["Detector", "Distortion", "Attribute", "Value", "Faces", "Baseline recall", "Recall"]
    columns += ["95% interval from", "95% interval to", "Too small to judge"]
    return Table("groups", "Recall by group, averaged over the levels", columns, rows)


def levels_table(overview: Overview) -> Table:
    rows, further = [], [name for name in overview.metric_names if name not in METRICS]
    for level in overview.results.levels:
        values = [side.get(metric) for side in (level.metrics, level.baseline) for metric in METRICS]
        more = [side.get(metric) for metric in further for side in (level.metrics, level.baseline)]
        rows.append(
            [level.detector, level.distortion, level.level, level.verdict, *values, level.images, *more]
        )
    columns = ["detector", "distortion", "level", "verdict", *METRICS]
    columns += [*(f"baseline_{name}" for name in METRICS), "images"]
    columns += [column for name in further for column in (name, f"baseline_{name}")]
    return Table("levels", "", columns, rows)


def _mean(overview: Overview, curve: Curve, metric: str, *, baseline: bool) -> float | None:
    """Over the levels that both sides have, if there are any."""
    if (whole := overview.curves.get(curve)) and whole.baseline:
        return (whole.baseline if baseline else whole.metrics)[metric]
    values = overview.values(curve, metric, baseline=baseline)
    shared = overview.values(curve, metric, baseline=True) or values
    return fmean(values[level] for level in shared) if values else None


def _performance(overview: Overview, curve: Curve, *, baseline: bool) -> tuple[float | None, float | None]:
    """mPC and rPC."""
    values = overview.values(curve, "ap50", baseline=baseline)
    distortion = overview.distortions[curve.distortion]
    if len(values) < len(distortion.levels):
        return None, None
    mean = values[0] if curve.distortion == "clean" else mean_performance(distortion, values)
    clean = overview.clean(curve.detector)
    clean_ap = clean and (clean.baseline if baseline else clean.metrics).get("ap50")
    return mean, mean / clean_ap if mean is not None and clean_ap else None


def _breaking_text(levels: list[float] | None) -> str | None:
    if levels is None:
        return None
    return listed(levels) or "never"
