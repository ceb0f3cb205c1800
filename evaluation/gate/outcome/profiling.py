"""Measurements -> a survey of one model -> its profile. Nothing here decides a verdict."""

import math
from collections.abc import Sequence

from ...config import Config
from ...config.metrics import FALSE_BOXES
from ..evidence import Groups, Hits, Survey, SurveyedCurve
from ..measure import DatasetInfo, Measurement
from ..profiles import Profile
from .gaps import comparable, sure_gaps
from .hard_faces import hard_faces
from .working_range import working_range


def survey_of(
    config: Config, measurements: Sequence[Measurement], dataset: DatasetInfo, *, of_reference: bool
) -> Survey | None:
    """From one detector's measurements: its own, or that of the live model that it was compared with."""
    hits = {one.case: own for one in measurements if (own := _hits(one, dataset.groups, of_reference))}
    curves = {}
    for curve in dict.fromkeys(case.curve for case in hits):
        cases, distortion = config.cases(curve), config.distortion(curve.distortion)
        if all(case in hits for case in cases):
            curves[curve.distortion] = SurveyedCurve(
                levels=[(case.level, hits[case]) for case in cases],
                sides=distortion.sides(distortion.levels),
                unchanged=distortion.neutral if distortion.lossless else None,
            )
    if not curves or dataset.faces is None:
        return None
    first = next(one for one in measurements if one.case in hits)  # the clean level, if it is among them
    assert first.observation
    detector, identity = first.case.curve.detector, first.observation.header.detector
    metrics = first.comparison.evidence.now if first.comparison else first.observation.metrics
    lowest = first.observation.lowest_score
    if of_reference:
        assert config.reference
        assert first.baseline
        assert first.comparison
        assert first.comparison.evidence.boxes
        detector, identity = config.reference, first.baseline.detector
        metrics = first.comparison.evidence.before
        lowest = min(first.comparison.evidence.boxes[0].scores.tolist(), default=None)
    return Survey(
        detector=detector,
        identity=identity,
        groups=dataset.groups,
        faces=dataset.faces,
        curves=curves,
        working_recall=config.gate.working_recall,
        false_boxes=metrics[FALSE_BOXES],
        lowest_score=lowest,
    )


def profile_of(survey: Survey) -> Profile | None:
    """None without faces on clean images, by which all the rest is measured."""
    if "clean" not in survey.curves or not survey.clean.counted.any():
        return None
    spans, least_face, likely_face = working_range(survey)
    hard = hard_faces(survey)
    return Profile(
        detector=survey.detector,
        identity=survey.identity,
        clean_recall=survey.clean.found.sum() / survey.clean.counted.sum(),
        false_boxes=survey.false_boxes,
        lowest_score=survey.lowest_score,
        named_recall=survey.working_recall,
        spans=spans,
        least_face=least_face,
        likely_face=likely_face,
        smallest_face=None if survey.groups.disputes else math.floor(survey.faces.heights.min()),
        attributes=list(comparable(survey.groups)),
        gaps=sure_gaps(survey),
        hard_faces=hard.listed,
        never_found=hard.never_found,
    )


def _hits(measurement: Measurement, groups: Groups, of_reference: bool) -> Hits | None:
    """On the images that were compared, if any were, so that the figures are those of the verdict."""
    if measurement.comparison and (evidence := measurement.comparison.evidence).counts:
        return Hits(
            found=evidence.counts[0 if of_reference else 1].found,
            counted=evidence.faces_compared(groups),
            share_run=evidence.compared.mean(),
        )
    observation = measurement.observation
    if of_reference or observation is None or observation.found is None:
        return None
    return Hits(found=observation.found, counted=observation.counted_faces())
