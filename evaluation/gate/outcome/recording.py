"""What a recording may write. A detector is recorded whole or not at all, and nothing here writes a file."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ...baselines import Baseline, ImageId, align
from ...config import Config, Curve
from ...runners.identity import same_model
from ..measure import Measurement, holds_as_anchor
from ..options import Options
from ..results import Judged
from .messages import paragraph

HOW_TO_ACCEPT = (
    "To record it all the same, give a reason: `facegate record --accept REASON`, or --facegate-accept."
)


class Plan(NamedTuple):
    """For one detector."""

    curves: list[Curve]
    """Those to write."""
    refusal: str = ""
    """Why there are none, as the end of a sentence."""


def as_recording[Result: Judged](
    result: Result, measurements: Sequence[Measurement], options: Options
) -> Result:
    """A test's result in a run that records. `measurements` are of the levels that the test covers.

    It is "recorded" unless it stands in the way. Whether anything is written is settled when the run ends.
    """
    if options.mode == "gate" or result.verdict == "skipped" or result.unmet:
        return result
    if options.mode == "record new":
        unrecorded = [one for one in measurements if not one.comparison]
        if result.verdict != "no_baseline" or any(one.baseline for one in unrecorded):
            return result
    elif result.failed and result.verdict != "no_baseline":
        if any(map(_cannot_be_recorded, measurements)):
            return result
        if not options.accept:
            return result.replace(message=paragraph([result.message, HOW_TO_ACCEPT]))
    return result.replace(verdict="recorded", message="", advice="")


def not_recorded[Result: Judged](result: Result) -> Result:
    if result.verdict != "recorded":
        return result
    return result.replace(verdict="skipped", message="measured, but not recorded")


def plan_recording(
    config: Config, options: Options, measurements: Sequence[Measurement], tests: Sequence[Judged]
) -> Plan:
    """`tests` are all of one detector's results, as a gate gives them."""
    first = measurements[0].case.curve
    curves = config.curves(first.detector, first.addon)
    whole = len(measurements) == len(config.cases(*curves))
    if options.mode == "record new":
        unrecorded = {one.case.curve for one in measurements if one.obstacle and not one.baseline}
        curves = [curve for curve in curves if curve in unrecorded]
        if not curves:
            return Plan([])
    refusal = _obstacle(measurements, tests, whole=whole)
    if not refusal and not options.accept:
        refusal = _want_of_a_reason(config, options, measurements, tests)
    return Plan([], refusal) if refusal else Plan(curves)


def new_baseline(
    measurements: Sequence[Measurement], images: list[ImageId], old: Baseline | None
) -> Baseline:
    """Of one curve. `old` is what it replaces, unless the anchor moves to the new model."""
    observations = {one.case.level: one.observation for one in measurements if one.observation}
    anchor = _anchor_after(old) if old else None
    if anchor and not holds_as_anchor(
        measurements[0].case.curve, align(anchor.images, images, same_labels=False)
    ):
        anchor = replace(old, anchor=None) if old and old.anchor else None
    return Baseline(
        header=next(iter(observations.values())).header,
        images=images,
        levels={level: observation.line(level) for level, observation in observations.items()},
        details={level: observation.details for level, observation in observations.items()},
        damage=[one.damage.round(3).tolist() for one in observations.values() if one.damage is not None],
        anchor=anchor,
        focus=next(iter(observations.values())).focus,
    )


def _anchor_after(old: Baseline) -> Baseline:
    """At a level that was added after the anchor, the first model to be recorded there stands in for it."""
    if old.anchor is None:
        return old
    if old.levels.keys() <= old.anchor.levels.keys() or old.images != old.anchor.images:
        return old.anchor
    levels, details = {**old.levels, **old.anchor.levels}, {**old.details, **old.anchor.details}
    return replace(old.anchor, levels=levels, details=details, damage=[])


def _obstacle(measurements: Sequence[Measurement], tests: Sequence[Judged], *, whole: bool) -> str:
    """One that no reason overrides."""
    if any(one.error for one in measurements):
        return "it ended in an error"
    if any(map(_cannot_be_recorded, measurements)):
        return "a newer facegate wrote its baseline"
    if any(test.unmet for test in tests):
        return "it misses a requirement"
    if not whole:
        return "only part of it ran. A detector is recorded whole, so select all of its tests"
    return ""


def _want_of_a_reason(
    config: Config, options: Options, measurements: Sequence[Measurement], tests: Sequence[Judged]
) -> str:
    verdicts = {test.verdict for test in tests}
    if "regressed" in verdicts:
        return "it regressed"
    if "inconclusive" in verdicts:
        return "its verdict is inconclusive"
    lacks_a_level = any(one.baseline and one.obstacle for one in measurements)
    if verdicts & {"not_comparable", "error"} or (options.mode == "record new" and lacks_a_level):
        return "it could not be compared with its old baseline"
    if any(map(_starts_out_blind, measurements)):
        return f"it finds no face on clean images; `facegate check` may tell why. {HOW_TO_ACCEPT}"
    if options.mode == "record" and _drops_levels_of_another_model(config, measurements):
        return (
            f"the model changed, and levels of its old baseline were dropped from the config. {HOW_TO_ACCEPT}"
        )
    return ""


def _cannot_be_recorded(measurement: Measurement) -> bool:
    return bool(measurement.error or (measurement.obstacle and not measurement.obstacle.replaceable))


def _starts_out_blind(measurement: Measurement) -> bool:
    """Any later model would pass against such a first baseline."""
    first = measurement.case.curve.distortion == "clean" and not measurement.comparison
    return (
        first and measurement.observation is not None and measurement.observation.metrics.get("recall") == 0
    )


def _drops_levels_of_another_model(config: Config, measurements: Sequence[Measurement]) -> bool:
    """Such a recording would throw away levels that the new model was never compared at."""
    dropped, changed = False, False
    for one in measurements:
        if one.baseline and one.observation:
            dropped |= not set(one.baseline.levels) <= set(config.matrix[one.case.curve])
            changed |= not same_model(one.baseline.detector, one.observation.header.detector)
        if one.comparison:
            changed |= one.comparison.evidence.before != one.comparison.evidence.now
    return dropped and changed
