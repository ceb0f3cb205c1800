"""Polygons, ellipses and rotated boxes -> the upright box around them."""

import math
from collections.abc import Iterable, Sequence

from ..labels import Box, from_centre

ROTATED = "Rotated boxes, replaced by the upright box around them"
WITHOUT_AREA = "Points, lines and other shapes that outline no area, left out"


def around_points(points: Iterable[Sequence[float]]) -> Box:
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def around_ellipse(x: float, y: float, radius_x: float, radius_y: float, radians: float) -> Box:
    cosine, sine = math.cos(radians), math.sin(radians)
    width = 2 * math.hypot(radius_x * cosine, radius_y * sine)
    height = 2 * math.hypot(radius_x * sine, radius_y * cosine)
    return from_centre(x, y, width, height)


def around_rotated(box: Box, degrees: float, pivot: tuple[float, float] | None = None) -> Box:
    """`box` turned clockwise about `pivot`, or else about its centre."""
    x1, y1, x2, y2 = box
    if x2 < x1 or y2 < y1:
        return box  # to be refused like any other box that ends before it starts
    pivot_x, pivot_y = pivot or ((x1 + x2) / 2, (y1 + y2) / 2)
    cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return around_points(
        (pivot_x + x * cosine - y * sine, pivot_y + x * sine + y * cosine)
        for x in (x1 - pivot_x, x2 - pivot_x)
        for y in (y1 - pivot_y, y2 - pivot_y)
    )
