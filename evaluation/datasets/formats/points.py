"""The numbers that label files give for a face's points."""

from collections.abc import Collection, Iterable, Sequence

from ..labels import Points

_VISIBLE_IN_COCO = 2

type Triple = Sequence[float | None]
"""x, y and a visibility."""


def as_points(pairs: Iterable[Sequence[float | None]]) -> Points:
    """Tools write a missing point as 0, 0 or as -1, -1. A face that has only those has no points."""
    points = tuple(None if x is None or y is None or max(x, y) <= 0 else (x, y) for x, y in pairs)
    return points if any(points) else ()


def visible_points(triples: Iterable[Triple], marks: Collection[float | None]) -> Points:
    """`marks` are the visibilities that the whole set uses.

    In COCO, 2 is visible and 1 is hidden. A set without a 2 has 1 or a confidence for what is visible.
    """
    least = _VISIBLE_IN_COCO if _VISIBLE_IN_COCO in marks else 0.5
    return as_points((x, y) if (mark or 0) >= least else (None, None) for x, y, mark in triples)
