"""Results -> figures."""

from ..chart import Figure, Panel, Series
from ..config import Curve
from ..config.metrics import (
    EXCESS_COVER,
    FALSE_BOXES,
    IMAGES_COVERED,
    LANDMARK_ERROR,
    LANDMARK_FAILURES,
    metric_named,
)
from ..gate.results import LevelResult
from ..metrics import AREA_METRICS
from .overview import Overview

_PANELS = ("recall", "ap50", FALSE_BOXES, *AREA_METRICS)
_PANELS_OF_COVER = ("recall", IMAGES_COVERED, EXCESS_COVER)
_Z_95 = 1.96


def sensitivity_figure(overview: Overview, distortion: str) -> Figure:
    """Its second row is a figure of the first paper."""
    axis, panels = overview.distortions[distortion], []
    curves = [curve for curve in overview.levels if curve.distortion == distortion]
    metrics = _PANELS_OF_COVER if EXCESS_COVER in overview.metric_names else _PANELS
    if any(overview.values(curve, LANDMARK_ERROR) for curve in curves):
        metrics += LANDMARK_ERROR, LANDMARK_FAILURES
    for metric in metrics:
        series = [line for curve in curves for line in _lines(overview, curve, metric)]
        if overview.results.reference:  # it is the baseline of every curve
            series = [line for place, line in enumerate(series) if not line.baseline or place == 0]
        y_range = (0, 1) if metric_named(metric).kind == "score" else None
        label, percent = overview.wording.metric(metric), (False, metric_named(metric).decimals is None)
        panels.append(Panel(axis.unit, label, series, axis.logarithmic, y_range, percent=percent))
    if any(overview.is_estimate(level) for curve in curves for level in overview.levels[curve]):
        note = "The curves are estimates. A band is the 95% interval of the change from the baseline."
    elif EXCESS_COVER in metrics:
        note = "Excess cover is the share of the image that is covered far from any face."
    else:
        note = "A band is the standard deviation over five folds of the images."
    return Figure(distortion, distortion, panels, note)


def precision_recall_figures(overview: Overview) -> list[Figure]:
    """On clean images. Each curve ends at the model's operating point."""
    series = []
    for detector in overview.releases:
        clean = overview.clean(detector)
        if not (clean and clean.precision_recall and overview.results.labelled):
            continue
        before, now = clean.precision_recall
        if before and not (overview.results.reference and series):
            series.append(_ending_in_a_point(overview.results.reference or detector, before, baseline=True))
        if now:
            series.append(_ending_in_a_point(detector, now, baseline=False))
    note = "A curve ends at the model's own threshold. A higher threshold moves along it to the left."
    panel = Panel("recall", "precision", series, x_range=(0, 1), percent=(True, True))
    return (
        [Figure("precision-recall", "Precision and recall on clean images", [panel], note)] if series else []
    )


def _ending_in_a_point(label: str, points: list[tuple[float, float]], *, baseline: bool) -> Series:
    recall, precision = zip(*points, strict=True)
    return Series(label, recall, precision, baseline=baseline, operating_point=True)


def _lines(overview: Overview, curve: Curve, metric: str) -> list[Series]:
    def breaks(*, baseline: bool) -> list[float]:
        points = overview.breaking_points(curve, baseline=baseline) if metric == "recall" else None
        return points or []

    lines, levels = [], [level for level in overview.levels[curve] if metric in level.metrics]
    if before := overview.values(curve, metric, baseline=True):
        label = overview.results.reference or curve.detector
        lines.append(
            Series(label, [*before], [*before.values()], baseline=True, breaks=breaks(baseline=True))
        )
    if levels:
        now = overview.values(curve, metric)
        failed = [level.level for level in levels if metric in overview.failed_metrics(level)]
        spread = _spread(overview, levels, metric)
        lines.append(
            Series(
                curve.detector, [*now], [*now.values()], spread, failed=failed, breaks=breaks(baseline=False)
            )
        )
    return lines


def _spread(overview: Overview, levels: list[LevelResult], metric: str) -> list[float]:
    if any(map(overview.is_estimate, levels)):
        return [_Z_95 * level.errors.get(metric, 0) if overview.is_estimate(level) else 0 for level in levels]
    return [level.spread[metric] for level in levels] if metric in AREA_METRICS else []
