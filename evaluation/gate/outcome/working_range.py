"""The levels and the face heights at which a detector surely meets its mark.

Levels are tested from mild to harsh, and the first that is in doubt ends the range. So a ladder's levels
share one chance of error, however many they are.
"""

import math
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from ...metrics.bounds import Ratio
from ..evidence import Hits, Survey, SurveyedCurve
from ..profiles import KEPT_SHARE, Edge, Level, Span

_TOO_FAR, _TOO_SMALL = 0.03, 0.015
"""The chances that any of a detector's ladders is stated too far, and that its face height is too small."""
_HEIGHTS = 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256


class WorkingRange(NamedTuple):
    spans: list[Span]
    least_face: int | None
    likely_face: int | None


def working_range(survey: Survey) -> WorkingRange:
    curves = {name: curve for name, curve in survey.curves.items() if curve.sides}
    chance = _TOO_FAR / max(sum(len(curve.sides) for curve in curves.values()), 1)
    spans = [_span(survey, name, curve, chance) for name, curve in curves.items()]
    return WorkingRange(spans, *((None, None) if survey.groups.disputes else _least_heights(survey)))


def height_bands(heights: np.ndarray) -> np.ndarray:
    """Per face, the number of its band. Each is about half an octave wide."""
    return np.searchsorted(_HEIGHTS, heights, side="right")


def kept(survey: Survey, hits: Hits) -> Ratio:
    """The faces found at a level, over those of the same faces that are found on the clean images."""
    counted = hits.counted & survey.clean.counted
    return survey.groups.ratios(hits.found, survey.clean.found, [np.flatnonzero(counted)])


def _span(survey: Survey, name: str, curve: SurveyedCurve, chance: float) -> Span:
    hits, mark = dict(curve.levels), survey.working_recall or KEPT_SHARE

    def ratio(level: Level) -> Ratio:
        own = survey.clean if level == curve.unchanged else hits[level]
        if survey.working_recall is None:
            return kept(survey, own)
        return survey.groups.ratios(own.found, own.counted, [np.flatnonzero(own.counted)])

    edges = []
    for side in curve.sides:
        # A named recall has to be met on the clean images too, since the range includes them.
        ladder = [curve.unchanged, *side] if survey.working_recall and curve.unchanged is not None else side
        likely = list(takewhile(lambda level: _may_meet(ratio(level), mark), ladder))
        sure = list(takewhile(lambda level: ratio(level).p_value(mark).item() <= chance, likely))
        fails = next(iter(ladder[len(likely) :]), None)
        edges.append(
            Edge(sure=sure[-1] if sure else None, likely=likely[-1] if likely else None, fails=fails)
        )
    ends = [
        end
        for side, edge in zip(curve.sides, edges, strict=True)
        if edge.sure is not None
        for end in (side[0] if curve.unchanged is None else curve.unchanged, edge.sure)
    ]
    return Span(distortion=name, low=min(ends, default=None), high=max(ends, default=None), edges=edges)


def _may_meet(ratio: Ratio, mark: float) -> bool:
    """A level with no face to go by has not failed."""
    return not ratio.below.any() or ratio.value.item() >= mark


def _least_heights(survey: Survey) -> tuple[int | None, int | None]:
    """The least at which it surely meets the mark, and the least at which the estimates do.

    Large faces must not carry small ones. So a band is proven by itself, or together with smaller ones.
    """
    clean, heights = survey.clean, survey.faces.heights
    mark = survey.working_recall or KEPT_SHARE * clean.found.sum() / max(clean.counted.sum(), 1)
    bands = np.where(clean.counted, height_bands(heights), -1)
    present = np.unique(bands[bands >= 0])[::-1]
    sure, likely = None, None
    for band in present:
        windows = [np.flatnonzero((bands >= low) & (bands <= band)) for low in present[present <= band]]
        recalls = survey.groups.ratios(clean.found, clean.counted, [*windows, np.flatnonzero(bands >= band)])
        if min(recalls.value[0], recalls.value[-1]) < mark:
            if sure is not None:
                break
            likely = None
            continue
        likely, is_sure = math.floor(heights[windows[0]].min()), recalls.p_value(mark) <= _TOO_SMALL
        if is_sure[:-1].any() and is_sure[-1]:
            sure = likely
    return sure, likely
