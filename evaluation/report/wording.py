"""The verdict in sentences that a person would say."""

from collections import Counter

from ..gate.messages import bound_sentence, explanation_sentences
from ..gate.results import CurveResult, LevelResult
from ..phrases import listed
from .overview import METRIC_NAMES, Overview

MOST_SENTENCES = 8
_NEXT_TO_NOTHING = 0.1
_LEVEL_WORDS = {"jpeg": "quality ", "gaussian_blur": "σ ", "gaussian_noise": "variance "}


def title(overview: Overview) -> str:
    results = overview.results
    if not results.passed:
        return "Failed"
    verdicts = {result.verdict for result in results.judged}
    if "recorded" in verdicts:
        return "Recorded"
    if results.updating:
        return "Nothing recorded"
    return "Passed" if len(results.levels) + len(results.aupr) == results.tests else "Passed, in part"


def verdict_sentences(overview: Overview) -> list[str]:
    """The most important first."""
    results = overview.results
    sentences = list(results.problems)
    levels = [*results.levels, *results.aupr]
    for verdict in "error", "not_comparable", "no_baseline":
        causes = [level for level in levels if level.verdict == verdict] or [
            curve for curve in results.judged if curve.verdict == verdict
        ]
        for detector, count in Counter(cause.detector for cause in causes).items():
            message = next(cause.message for cause in causes if cause.detector == detector).replace(
                "\n  ", ". "
            )
            sentences.append(message + f" ({count} tests of {detector})" * (count > 1))
    for release in results.releases:
        if release.verdict in ("regressed", "inconclusive"):
            heading, *rest = release.message.split("\n  ")
            sentences.append(" ".join([f"{heading}.", *rest]))
    regressed = [key for key in overview.levels if overview.verdict(key) == "regressed"]
    regressed.sort(key=lambda key: (key[1] != "clean", -_largest_drop(overview.levels[key])))
    sentences += [_regression(overview, key) for key in regressed]
    for model in dict.fromkeys(
        row.detector for row in (*results.aupr, *results.aupr_curves) if row.verdict == "regressed"
    ):
        names = (
            row.distortion
            for row in (*results.aupr, *results.aupr_curves)
            if row.detector == model and row.failed
        )
        sentences.append(f"The AUPR of {model} regressed under {listed(list(dict.fromkeys(names)))}.")
    sentences = list(dict.fromkeys(sentences))
    if len(sentences) > MOST_SENTENCES:
        sentences[MOST_SENTENCES:] = [f"There are {len(sentences) - MOST_SENTENCES} more; see the table."]
    sentences = sentences + _update(overview) or [_all_well(overview)]
    for release in results.releases:
        if release.verdict in ("pass", "improved"):
            sentences.append(bound_sentence(release, results.dataset["images"]))
            if release.explanation:
                sentences += explanation_sentences(release.explanation)
    return sentences


def _all_well(overview: Overview) -> str:
    results = overview.results
    ran = len(results.levels) + len(results.aupr)
    if not ran:
        return "No test of the gate ran."
    names = list(dict.fromkeys(level.detector for level in results.levels)) or ["the study"]
    scope = f"any of the {ran}" if ran == results.tests else f"the {ran} of {results.tests}"
    sentence = f"{listed(names)} did not regress in {scope} level tests" + " that ran" * (ran < results.tests)
    better = [key for key in overview.levels if overview.verdict(key) == "improved"]
    for name in dict.fromkeys(key[0] for key in better):
        sentence += f"; {name} improved under {listed([key[1] for key in better if key[0] == name])}"
    return sentence + "."


def _regression(overview: Overview, key: tuple[str, str]) -> str:
    (detector, distortion), levels = key, overview.levels[key]
    dropped = [level for level in levels if level.worse and level.failed]
    if not dropped and (unmet := next((level for level in levels if level.unmet), None)):
        return f"{unmet.case} misses a requirement: {unmet.unmet[0]}."
    if distortion == "clean":
        return (
            f"{detector} regressed on clean images; {_move(dropped[0] if dropped else overview.curves[key])}."
        )
    start = f"{detector} regressed under {distortion}"
    if not dropped:
        return f"{start} on average over its levels; {_move(overview.curves[key])}."
    start += f" {_extent(overview, key, {level.level for level in dropped})}"
    now, before = overview.breaking(key), overview.breaking(key, "baseline")
    if now and before is not None and now != before:
        then = f"before at {listed(before)}" if before else "which it did not before"
        return f"{start}; recall now halves at {listed(now)}, {then}."
    worst = max(dropped, key=lambda level: _largest_drop([level]))
    return f"{start}; {f'at {worst.level}, ' * (len(dropped) > 1)}{_move(worst)}."


def _extent(overview: Overview, key: tuple[str, str], failed: set[float]) -> str:
    """Levels at which the baseline had next to nothing to lose do not end a run of failures."""
    word = _LEVEL_WORDS.get(key[1], "")
    alive = {
        level.level for level in overview.levels[key] if level.baseline.get("recall", 1) > _NEXT_TO_NOTHING
    } | failed
    if failed == alive and len(failed) > 1:
        return "at every level" + " where the baseline found faces" * (len(alive) < len(overview.levels[key]))
    parts, rest = [], set(failed)
    for side in overview.distortions[key[1]].sides(level.level for level in overview.levels[key]):
        first = next((index for index, level in enumerate(side) if level in failed), len(side))
        if len(side) - first > 1 and alive.intersection(side[first:]) <= failed:
            parts.append(f"from {word}{side[first]} {'down' if side[-1] < side[first] else 'up'}")
            rest -= set(side)
    if len(rest) > 4:
        parts.append(f"at {len(rest)} levels between {word}{min(rest)} and {max(rest)}")
    elif rest:
        parts.append(f"at {word}{listed(sorted(rest))}")
    return " and ".join(parts)


def _move(result: CurveResult, metrics: list[str] | None = None) -> str:
    metrics = metrics or result.worse
    if not metrics:
        return result.message
    before, now = result.baseline, result.metrics
    metric = "recall" if "recall" in metrics else max(metrics, key=lambda name: abs(before[name] - now[name]))
    way = "fell" if now[metric] < before[metric] else "rose"
    return f"{METRIC_NAMES[metric]} {way} from {before[metric]:.3f} to {now[metric]:.3f}"


def _largest_drop(levels: list[LevelResult]) -> float:
    return max(
        (level.baseline[name] - level.metrics[name] for level in levels for name in level.worse), default=0
    )


def _update(overview: Overview) -> list[str]:
    results = overview.results
    curves = [*results.curves, *results.aupr_curves]
    recorded = [curve for curve in curves if curve.verdict == "recorded"]
    if not recorded and not results.updating:
        return []
    unchanged = sum(curve.message == "unchanged" for curve in recorded)
    lines = [
        f"{len(recorded)} of {len(curves)} curves recorded"
        + f", {unchanged} of them unchanged" * bool(unchanged)
        + "."
    ]
    for side in "worse", "better":
        for curve in recorded:
            moved = [
                level
                for level in (*overview.levels.get((curve.detector, curve.distortion), []), *results.aupr)
                if getattr(level, side)
                and (level.detector, level.distortion) == (curve.detector, curve.distortion)
            ]
            name = f"{side.capitalize()}: {curve.detector} under {curve.distortion}"
            if getattr(curve, side):
                lines.append(f"{name}; on average, {_move(curve, getattr(curve, side))}.")
            elif moved:
                lines.append(f"{name}; at {moved[0].level}, {_move(moved[0], getattr(moved[0], side))}.")
    return lines


def blindness_sentences(overview: Overview) -> list[str]:
    return [
        f"{name} finds none of the faces on clean images; run `facegate check`."
        for name in overview.results.detectors
        if overview.clean(name, "recall") == 0
    ]
