"""The end of a recording, for one detector or one model of an add-on: its plan is carried out."""

from collections.abc import Sequence
from typing import NamedTuple

from ...baselines import Baseline, parse, read_files, write
from ...config import Config, Curve
from ...errors import FacegateError
from ...runners.identity import differences
from ..measure import Measurement
from ..options import Options
from ..outcome import Wording, anchor_move, new_baseline, plan_recording, review_page
from ..results import Judged
from .verdicts import Verdicts


class Recorded(NamedTuple):
    changed: dict[Curve, bool]
    """For each curve that was recorded, whether its files changed."""
    refusal: str = ""


def record(config: Config, options: Options, verdicts: Verdicts, curves: Sequence[Curve]) -> Recorded:
    detector, measurements = curves[0].detector, verdicts.measurements(*curves)
    tests: list[Judged] = [*verdicts.tests(*curves)]
    if not curves[0].addon:
        tests.append(verdicts.release(detector))
    plan = plan_recording(config, options, measurements, tests)
    sides = verdicts.sides(*curves)
    if not plan.curves or sides is None:
        return Recorded({}, plan.refusal)

    move = anchor_move(verdicts.rules(curves[0]), sides, accepted=bool(options.accept))
    changes = [f"Changed: {change}." for change in changes_of(measurements)]
    changes += dict.fromkeys(note for one in measurements for note in one.dataset_changes)
    wording = Wording(labelled=sides.baseline.groups.disputes is None)
    page = review_page(
        tests, [verdicts.curve(curve) for curve in curves], changes, move, options.accept, wording
    )
    paths = {curve: config.gate.baselines / curve.file for curve in plan.curves}
    try:
        baselines = {
            path: new_baseline(
                verdicts.measurements(curve),
                verdicts.datasets[detector].images,
                _stored(config, curve) if move == "stays" else None,
            )
            for curve, path in paths.items()
        }
        changed = write(baselines, page)
    except (FacegateError, OSError) as error:
        return Recorded({}, f"its baselines could not be written: {error}")
    return Recorded({curve: path in changed for curve, path in paths.items()})


def changes_of(measurements: Sequence[Measurement]) -> list[str]:
    """To a detector since its baselines. Each curve is held to its own, as their libraries differ."""
    changes: set[str] = set()
    for one in measurements:
        if one.baseline and one.observation:
            changes.update(differences(one.baseline.detector, one.observation.header.detector))
    return sorted(changes)


def _stored(config: Config, curve: Curve) -> Baseline | None:
    files = read_files(config.gate.baselines / curve.file)
    return parse(files, curve.file) if files else None
