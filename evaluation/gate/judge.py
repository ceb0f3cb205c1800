"""Measurements -> the results of the level, curve and release tests, as a gate gives them."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from ..config import Case, Config, Curve
from ..config.gate import FALSE_BOXES
from .cause import explain
from .decide import Decision, decide_curve, decide_level
from .evidence import Evidence, difference, mean_evidence
from .groups import Groups, group_recalls
from .measurement import Measurement, Observation
from .messages import finding_line, paragraph, release_lines, worst_image_lines
from .ranking import pool
from .release import decide_release
from .results import FAILING, CurveResult, GroupRecall, Judged, LevelResult, ReleaseResult, Verdict
from .rules import ROUNDING, Rules, rules_for


def judge_level(config: Config, measurement: Measurement, groups: Groups | None) -> LevelResult:
    case, observation = measurement.case, measurement.observation
    fields: dict[str, Any] = {
        "detector": case.curve.detector,
        "distortion": case.curve.distortion,
        "level": case.level,
        "images": measurement.images,
    }
    if observation is None or groups is None:
        return LevelResult(**fields, verdict="error", message=measurement.error)

    verdict: Verdict
    fields |= {"metrics": observation.metrics}
    if comparison := measurement.comparison:
        decision = decide_level(rules_for(config, case.curve), case, comparison.evidence, groups)
        fields |= _decided(decision, case.curve, case.level) | _compared([comparison.evidence])
        fields |= {"new_false": comparison.new_false_boxes, "changes": comparison.worst_images}
        if case.curve.distortion == "clean" and (sides := comparison.evidence.boxes):
            pooled = [pool([(side, comparison.evidence.compared)], groups) for side in sides]
            faces_per_image = groups.faces_per_image[comparison.evidence.compared].mean()
            fields["precision_recall"] = [side.precision_recall(faces_per_image) for side in pooled]
        verdict, lines = decision.verdict, []
        if verdict == "regressed":
            lines = [f"{case} regressed", *map(finding_line, fields["findings"])]
            lines += worst_image_lines(comparison.worst_images)
    else:
        assert measurement.obstacle
        verdict, lines = measurement.obstacle.verdict, [measurement.obstacle.message]

    unmet = _unmet_requirements(config, case, observation, groups)
    if unmet and verdict in ("pass", "improved", "no_baseline"):
        verdict, lines = "regressed", [f"{case} misses a requirement"]
    return LevelResult(
        **fields,
        verdict=verdict,
        message=paragraph([*lines, *unmet]),
        unmet=unmet,
        groups=_group_recalls([measurement], groups) if case.curve.distortion == "clean" else [],
        spread=observation.spread,
        seconds_per_image=observation.seconds_per_image,
        quality=observation.quality,
    )


def judge_curve(
    config: Config,
    curve: Curve,
    measurements: Sequence[Measurement],
    levels: Sequence[LevelResult],
    groups: Groups | None,
) -> CurveResult:
    """Where the baseline lacks some levels, the mean is judged over the others."""
    fields: dict[str, Any] = {"detector": curve.detector, "distortion": curve.distortion}
    wanted = len(config.matrix[curve])
    if len(levels) < wanted:
        message = f"only part of the curve ran ({len(levels)} of {wanted} levels)"
        return CurveResult(**fields, verdict="skipped", message=message)

    outcomes: list[tuple[Verdict, str]] = [
        (level.verdict, f"{curve} was not judged: {level.message}")
        for level, measurement in zip(levels, measurements, strict=True)
        if not measurement.comparison
    ]
    if groups and all(level.metrics for level in levels):
        fields["metrics"] = {
            name: fmean(level.metrics[name] for level in levels) for name in levels[0].metrics
        }
        fields["groups"] = _group_recalls(measurements, groups)
    if groups and (evidence := evidence_of(measurements)):
        decision = decide_curve(rules_for(config, curve), evidence, groups)
        fields |= _decided(decision, curve, None) | _compared(list(evidence.values()))
        # Where the levels ran on samples, their faces together say more than the mean of their recalls.
        mean = mean_evidence(list(evidence.values()))
        if mean.counts and (pooled := difference(mean, groups, "recall")):
            fields["metrics"]["recall"] = _possible("recall", pooled.now)
        lines = [f"{curve} regressed on average over its levels", *map(finding_line, fields["findings"])]
        outcomes.insert(0, (decision.verdict, paragraph(lines) if fields["findings"] else ""))
    verdict = worst_verdict(verdict for verdict, _ in outcomes)
    message = next(message for own, message in outcomes if own == verdict)
    return CurveResult(**fields, verdict=verdict, message=message)


def judge_release(
    detector: str,
    rules: Rules,
    evidence: Mapping[Case, Evidence],
    groups: Groups | None,
    tests: Sequence[CurveResult],
    *,
    whole: bool,
) -> ReleaseResult:
    """`tests` are its levels' and curves' results. Unless the `whole` matrix ran, it fails or is skipped."""
    verdicts: list[Verdict] = [test.verdict for test in tests if test.verdict != "skipped"]
    fields: dict[str, Any] = {}
    if evidence and groups:
        levels = list(evidence.values())
        decision, mean = decide_release(rules, evidence, groups), mean_evidence(levels)
        assert mean.counts
        before, now = mean.counts
        fields = _compared(levels) | {
            "findings": decision.findings,
            "doubts": decision.doubts,
            "recall_bound": decision.recall_bound,
            "explanation": explain(levels, groups),
            "groups": group_recalls(groups, mean.compared, now.found, before.found),
        }
        if groups.disputes:
            fields["disputed"] = groups.disputes.only_before.sum(), groups.disputes.only_now.sum()
        if decision.findings:
            verdicts.append("regressed")
        if decision.doubts:
            verdicts.append("inconclusive")
    release = ReleaseResult(detector=detector, verdict=worst_verdict(verdicts), **fields)

    update: dict[str, Any] = {}
    findings = [*release.findings, *(finding for test in tests for finding in test.findings)]
    if release.verdict == "inconclusive" or (release.verdict == "regressed" and findings):
        update["message"] = paragraph(release_lines(release, findings))
        if release.explanation and release.explanation.threshold:
            update["cause"] = "threshold"
    elif release.failed:
        update["message"] = next(test.message for test in tests if test.verdict == release.verdict)
    elif not whole:
        update = {"verdict": "skipped", "message": "only part of the detector's matrix ran"}
    return release.model_copy(update=update)


def evidence_of(measurements: Iterable[Measurement]) -> dict[Case, Evidence]:
    return {one.case: one.comparison.evidence for one in measurements if one.comparison}


def worst_verdict(verdicts: Iterable[Verdict]) -> Verdict:
    present = set(verdicts)
    order: tuple[Verdict, ...] = (*FAILING, "skipped", "recorded", "improved", "pass")
    for verdict in order:
        if verdict in present:
            return verdict
    return "skipped"


def worst_result(results: Sequence[Judged]) -> Judged:
    verdict = worst_verdict(result.verdict for result in results)
    return next(result for result in results if result.verdict == verdict)


def _decided(decision: Decision, curve: Curve, level: float | None) -> dict[str, Any]:
    """The fields of a result that come from its decision."""
    whole = {check.difference.metric: check for check in decision.checks if not check.difference.group}
    failed = [check for check in decision.checks if check.failed]
    return {
        "allowed": {metric: check.allowed for metric, check in whole.items() if check.allowed is not None},
        "errors": {metric: check.difference.standard_error for metric, check in whole.items()},
        "limited": [metric for metric, check in whole.items() if check.reason == "limit"],
        "worse": list(dict.fromkeys(check.difference.metric for check in failed)),
        "better": [metric for metric, check in whole.items() if check.improved],
        "findings": [check.finding(curve.distortion, level) for check in failed],
    }


def _compared(levels: Sequence[Evidence]) -> dict[str, Any]:
    """The fields of a result that come straight from its evidence."""
    counts = [level.counts for level in levels if level.counts]
    return {
        "metrics": {
            name: _possible(name, fmean(level.now[name] for level in levels)) for name in levels[0].now
        },
        "baseline": {name: fmean(level.before[name] for level in levels) for name in levels[0].before},
        "lost": sum(int((before.found & ~now.found).sum()) for before, now in counts),
        "gained": sum(int((now.found & ~before.found).sum()) for before, now in counts),
    }


def _possible(metric: str, estimate: float) -> float:
    return max(estimate, 0) if metric == FALSE_BOXES else min(max(estimate, 0), 1)


def _group_recalls(measurements: Sequence[Measurement], groups: Groups) -> list[GroupRecall]:
    if measurements[0].case.curve.addon:
        return []
    evidence = evidence_of(measurements)
    if len(evidence) == len(measurements):
        mean = mean_evidence(list(evidence.values()))
        assert mean.counts
        before, now = mean.counts
        return group_recalls(groups, mean.compared, now.found, before.found)
    found = [
        one.observation.found for one in measurements if one.observation and one.observation.found is not None
    ]
    if len(found) < len(measurements):
        return []
    return group_recalls(groups, np.ones(len(groups.faces_per_image)), np.mean(found, axis=0), None)


def _unmet_requirements(config: Config, case: Case, observation: Observation, groups: Groups) -> list[str]:
    unmet = []
    for rule in config.gate.require:
        if not rule.covers(case) or rule.metric not in observation.metrics:
            continue
        name, value = rule.metric, observation.metrics[rule.metric]
        if rule.group:
            assert observation.found is not None
            name = f'recall in the group "{rule.group}"'
            value = observation.found[groups.by_name[rule.group].faces].mean()
        if rule.at_least is not None and not value >= rule.at_least - ROUNDING:
            unmet.append(f"{name} is {value:.3f}, and the config requires at least {rule.at_least:g}")
        if rule.at_most is not None and not value <= rule.at_most + ROUNDING:
            unmet.append(f"{name} is {value:.3f}, and the config requires at most {rule.at_most:g}")
    return unmet
