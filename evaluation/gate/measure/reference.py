"""What a candidate is compared with: its recorded baseline, or another live model."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ...baselines import (
    Alignment,
    Baseline,
    ImageId,
    NewerFormatError,
    RecordedSource,
    StoredFiles,
    align,
    parse,
)
from ...baselines.align import LEAST_SHARE
from ...config import Case, Config, Curve
from ...errors import FacegateError
from ...inference import LiveSource
from ...inference.detections import Source
from ...phrases import counted
from ...runners.identity import same_model
from .measurement import BaselineInfo, Observation, Obstacle

_DAMAGE_TOLERANCE = 0.02
"""Grey levels. Processors round a few pixels differently; another formula moves the means further."""
_ENOUGH_FOR_AN_ANCHOR = 40
"""Images, which is the fewest that the manual advises for any verdict."""
_RECORD = "Record it from the accepted model with `facegate record`, or `pytest --snapshot-update`."


@dataclass(frozen=True)
class Reference:
    source: Source
    alignment: Alignment
    info: BaselineInfo
    baseline: Baseline | None
    """None for a live model."""
    anchor: Reference | None = None


class RecordedReferences:
    """`read` gets a curve's files, which need not be on this machine."""

    def __init__(self, config: Config, read: Callable[[Curve], StoredFiles | None]) -> None:
        self._config, self._read = config, read
        self._baseline = lru_cache(maxsize=2)(self._parse)

    def find(self, case: Case, images: Sequence[ImageId]) -> Reference | Obstacle:
        try:
            baseline = self._baseline(case.curve)
        except FacegateError as error:
            return Obstacle(
                verdict="error", cause=str(error), replaceable=not isinstance(error, NewerFormatError)
            )
        if baseline is None:
            cause = f"no baseline for {case}: {baseline_name(self._config, case.curve)} does not exist"
            return Obstacle(verdict="no_baseline", cause=cause, advice=_RECORD)
        same_labels = self._config.distortion(case.curve.distortion).uses_labels(case.level)
        reference = _recorded(baseline, images, same_labels=same_labels)
        if baseline.anchor and case.level in baseline.anchor.levels:
            anchor = _recorded(baseline.anchor, images, same_labels=same_labels)
            if holds_as_anchor(case.curve, anchor.alignment):
                return replace(reference, anchor=anchor)
        return reference

    def _parse(self, curve: Curve) -> Baseline | None:
        files = self._read(curve)
        return parse(files, baseline_name(self._config, curve)) if files else None


def holds_as_anchor(curve: Curve, alignment: Alignment) -> bool:
    """Whether enough of its images are left. An add-on's figures cannot be scored anew on others."""
    if curve.addon:
        return not alignment.changes
    return alignment.enough or len(alignment.places) >= _ENOUGH_FOR_AN_ANCHOR


def _recorded(baseline: Baseline, images: Sequence[ImageId], *, same_labels: bool) -> Reference:
    alignment = align(baseline.images, images, same_labels=same_labels)
    info = BaselineInfo(detector=baseline.header.detector, levels=list(baseline.levels))
    return Reference(RecordedSource(baseline, alignment), alignment, info, baseline)


def live_reference(source: LiveSource, info: BaselineInfo, images: Sequence[ImageId]) -> Reference:
    return Reference(source, align(images, images, same_labels=False), info, None)


def baseline_name(config: Config, curve: Curve) -> str:
    """Its path as messages give it."""
    return os.path.relpath(config.gate.baselines / curve.file, config.folder)


def find_obstacle(
    config: Config, case: Case, reference: Reference, observation: Observation, names: Sequence[str]
) -> Obstacle | None:
    """Whether the baseline measured something else. `names` are the images of the observation."""
    baseline = reference.baseline
    if baseline is None:
        return None
    name = baseline_name(config, case.curve)
    changes = _other_set_up(case, baseline, reference.alignment, observation)
    if not changes and _other_pixels(case, baseline, reference.alignment, observation, names):
        changes = [
            f"the definition of {case.curve.distortion} changed, or it is not seeded: it gives other pixels"
        ]
    if changes:
        advice = (
            f"If that is meant, {name} is out of date. Record it from the last accepted model, "
            "not from a new one, with `facegate record --accept REASON`."
        )
        return Obstacle(verdict="not_comparable", cause="; ".join(changes), advice=advice)
    if case.level not in baseline.levels:
        cause = f"no baseline for {case}: {name} lacks this level"
        return Obstacle(verdict="no_baseline", cause=cause, advice=_RECORD)
    return None


def left_out_note(config: Config, case: Case, alignment: Alignment, images: int) -> str:
    note = f"Since the baseline of {case.curve.detector}, {'; '.join(alignment.changes)}. "
    if case.curve.addon:
        return note + "Its figures cannot be rescored, and pass because it is the same model. Record again."
    note += (
        f"The verdicts use today's labels and the {counted(len(alignment.places), 'image')} that both have"
    )
    if config.distortion(case.curve.distortion).uses_labels(case.level):
        note += f" with the same labels, under {case.curve.distortion}"
    if new := images - len(alignment.places):
        note += f"; {new} of today's are left out until you record again"
    return note + "."


def _other_set_up(
    case: Case, baseline: Baseline, alignment: Alignment, observation: Observation
) -> list[str]:
    """What changed besides the detector, in words."""
    old, new, changes = baseline.header, observation.header, []
    if not alignment.enough:
        left = f"only {len(alignment.places)} of the baseline's {alignment.recorded} images are left"
        changes += [*alignment.changes, f"{left}, and {LEAST_SHARE:.0%} are needed"]
    elif case.curve.addon and alignment.changes and not same_model(old.detector, new.detector):
        changes += [*alignment.changes, "the model changed too, and its baseline cannot be rescored"]
    if old.seed != new.seed:
        changes.append(f"the seed changed from {old.seed} to {new.seed}")
    parts = {"definition": f"the definition of {case.curve.distortion}"}
    if case.curve.addon:
        parts[case.curve.addon] = f"the {case.curve.addon}'s set-up"
    for part, what in parts.items():
        if old.distortion.get(part) != new.distortion.get(part):
            changes.append(
                f"{what} changed from {old.distortion.get(part)!r} to {new.distortion.get(part)!r}"
            )
    return changes


def _other_pixels(
    case: Case, baseline: Baseline, alignment: Alignment, observation: Observation, names: Sequence[str]
) -> bool:
    """Whether a user's distortion does other damage than it did."""
    if observation.damage is None or case.level not in baseline.levels:
        return False
    shared = {index: alignment.places[name] for index, name in enumerate(names) if name in alignment.places}
    now = observation.damage[list(shared)].mean(axis=0)
    if baseline.damage:
        per_image = np.array(baseline.damage[sorted(baseline.levels).index(case.level)])
        before = per_image[list(shared.values())].mean(axis=0)
    elif len(shared) == alignment.recorded:
        before = baseline.levels[case.level]["damage"]
    else:  # the first release kept only the mean over all its images
        return False
    return not np.allclose(before, now, rtol=0, atol=_DAMAGE_TOLERANCE)
