"""Summaries of a whole curve."""

from collections.abc import Mapping
from statistics import fmean

from ...distortions import Distortion


def mean_performance(distortion: Distortion, curve: Mapping[float, float]) -> float | None:
    """mPC: the mean over the levels that change the image. Dividing by the clean value gives rPC."""
    values = [value for level, value in curve.items() if not distortion.is_identity(level)]
    return fmean(values) if values else None


def breaking_points(distortion: Distortion, recall: Mapping[float, float], clean: float) -> list[float]:
    """The level from which recall stays under half of its clean value, on each side where there is one."""
    points = []
    for side in distortion.sides(recall):
        point = None
        for level in reversed(side):
            if recall[level] >= clean / 2:
                break
            point = level
        if point is not None:
            points.append(point)
    return points
