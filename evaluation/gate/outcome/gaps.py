"""Differences in recall between the groups of one attribute."""

from collections.abc import Sequence

import numpy as np

from ...metrics.bounds import Ratio, difference_bounds
from ..evidence import Groups, Hits, Survey, mean_hits
from ..evidence.groups import HEIGHT, Group
from ..profiles import Difference, Gap, GroupShare
from .working_range import height_bands

_FALSE_CLAIMS = 0.05
"""The chance of naming any gap between equal groups, over all of a detector's attributes and curves."""
_LEAST_OVERLAP = 0.2
"""Of the weight that two groups would have if their heights were alike. Less says little of either."""


def comparable(groups: Groups) -> dict[str, list[Group]]:
    """By attribute, as the labels spell it."""
    shown = ([group for group in own if group.shown] for own in groups.by_attribute.values())
    return {own[0].attribute: own for own in shown if len(own) > 1}


def sure_gaps(survey: Survey) -> list[Gap]:
    """At most one for each attribute and curve."""
    attributes = comparable(survey.groups)
    means = {name: mean_hits([hits for _, hits in curve.levels]) for name, curve in survey.curves.items()}
    gaps = []
    for members in attributes.values():
        claims = len(attributes) * len(means) * len(members) * (len(members) - 1)
        for distortion, hits in means.items():
            if gap := _largest(survey, distortion, hits, members, 1 - _FALSE_CLAIMS / claims):
                gaps.append(gap)
    return gaps


def _largest(
    survey: Survey, distortion: str, hits: Hits, members: Sequence[Group], confidence: float
) -> Gap | None:
    members = [group for group in members if hits.counted[group.faces].any()]
    recalls = survey.groups.ratios(hits.found, hits.counted, [group.faces for group in members])
    is_sure = difference_bounds(recalls, confidence) > 0
    if not is_sure.any():
        return None
    values = recalls.value
    pair = list(np.unravel_index(((values[:, None] - values) * is_sure).argmax(), is_sure.shape))
    high, low = (members[place] for place in pair)
    return Gap(
        attribute=high.attribute,
        distortion=distortion,
        high=GroupShare(value=high.value, recall=values[pair[0]]),
        low=GroupShare(value=low.value, recall=values[pair[1]]),
        gap=_difference(Ratio(recalls.above[pair], recalls.below[pair])),
        like_size=None if high.attribute == HEIGHT else _among_like_sizes(survey, hits, high, low),
    )


def _difference(pair: Ratio) -> Difference:
    bounds, (first, second) = difference_bounds(pair, 0.975), pair.value
    return Difference(value=first - second, interval=(bounds[0, 1], -bounds[1, 0]))


def _among_like_sizes(survey: Survey, hits: Hits, high: Group, low: Group) -> Difference | None:
    """Mantel and Haenszel's difference: both groups are weighted to one mix of heights."""
    bands = height_bands(survey.faces.heights)
    first, second = (
        np.bincount(bands[group.faces], hits.counted[group.faces], bands.max() + 1) for group in (high, low)
    )
    mix = first * second / np.maximum(first + second, 1e-9)
    if mix.sum() < _LEAST_OVERLAP * first.sum() * second.sum() / (first.sum() + second.sum()):
        return None
    weights = np.zeros(len(bands))
    for group, faces in (high, first), (low, second):
        weights[group.faces] = (mix / np.maximum(faces, 1e-9))[bands[group.faces]]
    return _difference(
        survey.groups.ratios(weights * hits.found, weights * hits.counted, [high.faces, low.faces])
    )
