"""What a recording may replace, and the writing of it."""

from collections.abc import Sequence
from typing import TypeVar

from ..baselines import Baseline, ImageId, write
from ..config import Config
from ..errors import FacegateError
from ..runners.identity import same_model
from .measurement import Measurement
from .messages import paragraph
from .options import Options
from .results import CurveResult, Judged, LevelResult

Result = TypeVar("Result", bound=Judged)
HOW_TO_ACCEPT = (
    "To record it all the same, give a reason: `facegate record --accept REASON`, or --facegate-accept."
)


def as_recording(result: Result, measurements: Sequence[Measurement], options: Options) -> Result:
    """A test's result in a run that records. `measurements` are of the levels that the test covers.

    It is "recorded" unless it stands in the way. Whether its curve is written is settled when the run ends.
    """
    if options.mode == "gate" or result.verdict == "skipped":
        return result
    if options.mode == "record new":
        unrecorded = [one for one in measurements if not one.comparison]
        if result.verdict != "no_baseline" or any(one.baseline for one in unrecorded):
            return result
    elif result.failed and result.verdict != "no_baseline":
        if any(map(_cannot_be_recorded, measurements)) or (isinstance(result, LevelResult) and result.unmet):
            return result
        if not options.accept:
            return result.model_copy(update={"message": paragraph([result.message, HOW_TO_ACCEPT])})
    return result.model_copy(update={"verdict": "recorded", "message": ""})


def reason_to_record_nothing(
    config: Config, tests: Sequence[Judged], measurements: Sequence[Measurement], options: Options
) -> str:
    """Of one detector, given its results from `as_recording`. Empty if its whole curves may be written."""
    if options.accept:
        return ""
    verdicts = {test.verdict for test in tests}
    if "regressed" in verdicts:
        return "it regressed"
    if "inconclusive" in verdicts:
        return "its verdict is inconclusive"
    replaces = any((config.gate.baselines / one.case.curve.file).exists() for one in measurements)
    if replaces and verdicts & {"not_comparable", "error"}:
        return "it could not be compared with its old baseline"
    if any(map(_starts_out_blind, measurements)):
        return f"it finds no face on clean images; `facegate check` may tell why. {HOW_TO_ACCEPT}"
    if options.mode == "record" and _drops_levels_of_another_model(config, measurements):
        return (
            f"the model changed, and levels of its old baseline were dropped from the config. {HOW_TO_ACCEPT}"
        )
    return ""


def record_curve(
    config: Config,
    result: CurveResult,
    measurements: Sequence[Measurement],
    images: list[ImageId],
    reason: str,
) -> CurveResult:
    curve = measurements[0].case.curve
    observations = {one.case.level: one.observation for one in measurements if one.observation}
    baseline = Baseline(
        header=next(iter(observations.values())).header,
        images=images,
        levels={level: observation.line(level) for level, observation in observations.items()},
        details={level: observation.details for level, observation in observations.items()},
        damage=[one.damage.round(3).tolist() for one in observations.values() if one.damage is not None],
        accepted=reason,
    )
    try:
        changed = write(config.gate.baselines / curve.file, baseline)
    except (FacegateError, OSError) as error:
        return result.model_copy(
            update={"verdict": "error", "message": f"cannot record {curve.file}: {error}"}
        )
    return result.model_copy(update={"message": "" if changed else "unchanged"})


def not_recorded(result: Result) -> Result:
    if result.verdict != "recorded":
        return result
    return result.model_copy(update={"verdict": "skipped", "message": "measured, but not recorded"})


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
