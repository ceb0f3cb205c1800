"""Measurements and their checks -> the level, curve and release tests' results, as a gate gives them."""

from collections.abc import Sequence

from ...config import Config
from ...config.metrics import metric_named
from ..evidence import (
    DISPUTED,
    Evidence,
    Groups,
    Hits,
    Side,
    Sides,
    group_recalls,
    mean_evidence,
    mean_hits,
    mean_metrics,
)
from ..measure import DatasetInfo, Measurement
from ..results import (
    CurveResult,
    Finding,
    GroupRecall,
    Judged,
    LevelResult,
    Overall,
    ReleaseResult,
    Verdict,
    worst_verdict,
)
from ..rule import (
    Check,
    Rules,
    applied_margin,
    check_release,
    find_doubts,
    findings_of,
    margin_of_error,
    recall_bound,
    verdict_of,
)
from .cause import explain
from .messages import finding_line, paragraph, release_lines, worst_image_lines
from .ranking import pool
from .requirements import unmet_at_level

_LEAST_GAIN = 0.0005
"""A smaller one would be written as zero."""


def sides_of(measurements: Sequence[Measurement], dataset: DatasetInfo) -> Sides:
    comparisons = {one.case: one.comparison for one in measurements if one.comparison}
    return Sides(
        baseline=Side({case: one.evidence for case, one in comparisons.items()}, dataset.groups),
        anchor=Side(
            {case: one.anchor for case, one in comparisons.items() if one.anchor},
            dataset.anchor_groups or dataset.groups,
        ),
    )


def is_unchanged(measurement: Measurement) -> bool:
    """Whether the candidate gave its baseline's detections, and no anchor could ask for more."""
    comparison = measurement.comparison
    return comparison is not None and comparison.evidence.same_boxes and comparison.anchor is None


def judge_level(
    config: Config, measurement: Measurement, dataset: DatasetInfo | None, checks: Sequence[Check]
) -> LevelResult:
    """`checks` may hold those of the curve's other levels too."""
    case, observation = measurement.case, measurement.observation
    result = LevelResult(
        detector=case.curve.detector,
        distortion=case.curve.distortion,
        level=case.level,
        images=measurement.images,
        verdict="error",
        message=measurement.error,
    )
    if observation is None or dataset is None:
        return result

    is_clean = case.curve.distortion == "clean"
    result = result.replace(
        metrics=observation.metrics,
        unmet=unmet_at_level(config, case, observation, dataset.groups),
        groups=_group_recalls([measurement], dataset.groups) if is_clean else [],
        spread=observation.spread,
        seconds_per_image=observation.seconds_per_image,
        quality=observation.quality,
    )
    if comparison := measurement.comparison:
        result = _with_figures(result, sides_of([measurement], dataset))
        result = _with_checks(result, [check for check in checks if check.scope.level == case.level])
        result = result.replace(
            new_false=comparison.new_false_boxes,
            changes=comparison.worst_images,
            unlabelled=comparison.unlabelled,
        )
        if is_clean:
            result = result.replace(precision_recall=_precision_recall(comparison.evidence, dataset.groups))
        lines = []
        if result.findings:
            lines = [f"{case} regressed", *map(finding_line, result.findings)]
            lines += worst_image_lines(comparison.worst_images)
    else:
        assert measurement.obstacle
        result = result.replace(verdict=measurement.obstacle.verdict, advice=measurement.obstacle.advice)
        lines = [measurement.obstacle.cause]
    if result.unmet and result.verdict in ("pass", "improved", "no_baseline"):
        result, lines = result.replace(verdict="regressed", advice=""), [f"{case} misses a requirement"]
    return result.replace(message=paragraph([*lines, *result.unmet, result.advice]))


def judge_curve(
    config: Config,
    measurements: Sequence[Measurement],
    levels: Sequence[LevelResult],
    dataset: DatasetInfo | None,
    checks: Sequence[Check],
) -> CurveResult:
    """Where the baseline lacks some levels, the mean is judged over the others."""
    curve = measurements[0].case.curve
    result = CurveResult(detector=curve.detector, distortion=curve.distortion, verdict="skipped")
    wanted = len(config.matrix[curve])
    if len(levels) < wanted:
        return result.replace(message=f"only part of the curve ran ({len(levels)} of {wanted} levels)")

    if dataset and all(level.metrics for level in levels):
        means = mean_metrics([level.metrics for level in levels])
        result = result.replace(metrics=means, groups=_group_recalls(measurements, dataset.groups))
    if dataset and (sides := sides_of(measurements, dataset)).baseline.evidence:
        result = _with_checks(
            _with_figures(result, sides), [one for one in checks if one.scope.level is None]
        )
        # Where the levels ran on samples, their faces together say more than the mean of their recalls.
        if not curve.addon and (pooled := sides.baseline.difference(list(sides.baseline.evidence), "recall")):
            result = result.replace(metrics=result.metrics | {"recall": pooled.metric.clip(pooled.now)})
        if result.findings:
            heading = f"{curve} regressed on average over its levels"
            result = result.replace(message=paragraph([heading, *map(finding_line, result.findings)]))
    if uncompared := [level for level, one in zip(levels, measurements, strict=True) if not one.comparison]:
        worst = worst_result(uncompared)
        if worst_verdict([result.verdict, worst.verdict]) != result.verdict:
            return result.replace(verdict=worst.verdict, message=f"{curve} was not judged: {worst.message}")
    return result


def judge_release(
    detector: str,
    rules: Rules,
    sides: Sides | None,
    tests: Sequence[CurveResult],
    *,
    unmet: list[str],
    whole: bool,
) -> ReleaseResult:
    """`tests` are its levels' and curves' results. Unless the `whole` matrix ran, it fails or is skipped."""
    release = ReleaseResult(detector=detector, verdict="skipped", unmet=unmet)
    verdicts: list[Verdict] = [test.verdict for test in tests if test.verdict != "skipped"]
    if sides and sides.baseline.evidence:
        checks = check_release(rules, sides)
        release = _described(_with_figures(release, sides), rules, sides.baseline).replace(
            findings=_without_repeats(
                findings_of(checks), sides.baseline.groups, [test.findings for test in tests]
            ),
            watched=_without_repeats(
                findings_of(checks, watched=True), sides.baseline.groups, [test.watched for test in tests]
            ),
        )
        release = _with_overall(release, sides.baseline)
        verdicts.append(verdict_of(checks))
    if unmet:
        verdicts.append("regressed")
    if release.doubts:
        verdicts.append("inconclusive")
    release = release.replace(verdict=worst_verdict(verdicts))

    findings = [*release.findings, *(finding for test in tests for finding in test.findings)]
    if release.verdict == "inconclusive" or (release.verdict == "regressed" and findings):
        is_threshold = release.explanation and release.explanation.threshold
        message = paragraph([*release_lines(release, findings), *unmet])
        return release.replace(message=message, cause="threshold" if is_threshold else None)
    if release.verdict == "regressed" and unmet:
        return release.replace(message=paragraph([f"{detector} misses a requirement", *unmet]))
    if release.failed:
        first = next(test for test in tests if test.verdict == release.verdict)
        return release.replace(message=first.message, advice=first.advice)
    if not whole:
        return release.replace(verdict="skipped", message="only part of the detector's matrix ran")
    return release


def worst_result[Result: Judged](results: Sequence[Result]) -> Result:
    verdict = worst_verdict(result.verdict for result in results)
    return next(result for result in results if result.verdict == verdict)


def _with_checks[Row: CurveResult](result: Row, checks: Sequence[Check]) -> Row:
    whole = {
        check.difference.metric.name: check
        for check in checks
        if not (check.difference.group or check.anchor or check.watched)
    }
    findings = findings_of(checks)
    return result.replace(
        verdict=verdict_of(checks),
        findings=findings,
        watched=findings_of(checks, watched=True),
        allowed={metric: check.allowed for metric, check in whole.items() if check.allowed is not None},
        limited=[metric for metric, check in whole.items() if check.reason == "limit"],
        worse=list(dict.fromkeys(finding.metric for finding in findings)),
        better=[metric for metric, check in whole.items() if check.improved],
    )


def _with_figures[Result: Judged](result: Result, sides: Sides) -> Result:
    """Those that come straight from the evidence."""
    levels, anchored = sides.baseline.evidence.values(), sides.anchor.evidence.values()
    before, now = mean_metrics([one.before for one in levels]), mean_metrics([one.now for one in levels])
    changes = [sides.baseline.difference(list(sides.baseline.evidence), name) for name in now]
    for change in changes:
        if change and change.metric.kind == "error":  # a level with few faces says little of their points
            before[change.metric.name], now[change.metric.name] = change.before, change.now
    result = result.replace(
        metrics=result.metrics | {name: metric_named(name).clip(value) for name, value in now.items()},
        baseline=before,
        lost=sum(level.lost for level in levels),
        gained=sum(level.gained for level in levels),
    )
    if anchored:
        drifts = [{name: one.now[name] - one.before[name] for name in one.now} for one in anchored]
        result = result.replace(drift=mean_metrics(drifts))
    if isinstance(result, CurveResult):
        result = result.replace(errors={one.metric.name: one.standard_error for one in changes if one})
    return result


def _described(release: ReleaseResult, rules: Rules, side: Side) -> ReleaseResult:
    mean, disputes = side.mean(list(side.evidence)), side.groups.disputes
    assert mean.counts
    before, now = mean.counts
    gaps = [level.point_gap for level in side.evidence.values() if level.point_gap]
    return release.replace(
        point_gap=max((gap.distance for gap in gaps), default=None),
        doubts=find_doubts(rules, side),
        recall_bound=recall_bound(rules, side),
        margin=applied_margin(rules, side),
        explanation=explain(list(side.evidence.values()), side.groups),
        groups=group_recalls(side.groups, mean.faces_compared(side.groups), now.found, before.found),
        disputed=(int(disputes.only_before.sum()), int(disputes.only_now.sum())) if disputes else None,
    )


def _without_repeats(findings: list[Finding], groups: Groups, others: list[list[Finding]]) -> list[Finding]:
    """A group that holds every face is no group. Its loss is that of all faces, if nothing else says so."""

    def subject(finding: Finding) -> tuple[str | None, float | None, str, str]:
        return finding.distortion, finding.level, finding.metric, finding.group

    known = {subject(one) for own in (findings, *others) for one in own}
    kept = []
    for finding in findings:
        if groups.holds_everyone(finding.group):
            finding = finding.replace(group="")
            if subject(finding) in known:
                continue
            known.add(subject(finding))
        kept.append(finding)
    return kept


def _with_overall(release: ReleaseResult, side: Side) -> ReleaseResult:
    if not (change := side.difference(list(side.evidence), "recall")):
        return release
    rise, reach = 0 - change.drop, margin_of_error(change.shares, 0.975)
    interval = (rise - reach, rise + reach) if len(change.shares) > 1 else None
    is_bought = bool(release.explanation and release.explanation.threshold) or any(
        one.group == DISPUTED or (one.distortion is None and metric_named(one.metric).is_price)
        for one in release.findings
    )
    better = interval is not None and interval[0] > _LEAST_GAIN and not is_bought
    return release.replace(
        metrics=release.metrics | {"recall": change.metric.clip(change.now)},
        overall=Overall(change=rise, interval=interval, better=better),
    )


def _precision_recall(evidence: Evidence, groups: Groups) -> list[list[tuple[float, float]]] | None:
    if not evidence.boxes:
        return None
    faces_per_image = groups.faces_per_image[evidence.compared].mean()
    return [pool([(side, evidence)], groups).precision_recall(faces_per_image) for side in evidence.boxes]


def _group_recalls(measurements: Sequence[Measurement], groups: Groups) -> list[GroupRecall]:
    if measurements[0].case.curve.addon:
        return []
    evidence = [one.comparison.evidence for one in measurements if one.comparison]
    if len(evidence) == len(measurements):
        mean = mean_evidence(evidence, groups)
        assert mean.counts
        before, now = mean.counts
        return group_recalls(groups, mean.faces_compared(groups), now.found, before.found)
    levels = []
    for one in measurements:
        if one.observation is None or one.observation.found is None:
            return []
        levels.append(Hits(found=one.observation.found, counted=one.observation.counted_faces()))
    hits = mean_hits(levels)
    return group_recalls(groups, hits.counted, hits.found, None)
