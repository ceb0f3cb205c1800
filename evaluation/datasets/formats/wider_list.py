"""WIDER FACE in the lists of RetinaFace and SCRFD: a line "# name", then one row per box."""

import re
from itertools import batched
from pathlib import Path

from ...errors import FacegateError
from ..labels import Entry, Label, Labels, Points, from_corner, from_corners, stated_size
from ..text import read_lines, row_numbers
from .points import as_points

_HEADING = re.compile(r"#\s*(?P<name>.*?\S)(?:\s+(?P<width>\d{1,9})\s+(?P<height>\d{1,9}))?")
_LENGTHS_WITH_POINTS = (14, 15, 19, 20)
"""A box, five points with or without a flag each, and perhaps a score."""
_SLIVER = 4
"""WIDER has boxes at an image's edge whose width is a few pixels under zero."""


def read_list(path: Path) -> Labels:
    """RetinaFace gives x, y, width and height. SCRFD gives a size after the name, and then corners."""
    entries: list[Entry] = []
    labels: list[Label] = []
    has_sizes = False
    for where, line in read_lines(path):
        if heading := _HEADING.fullmatch(line):
            if entries and has_sizes != bool(heading["width"]):
                raise FacegateError(
                    f"{where}: only some names are followed by a size, so it is unclear whether boxes are "
                    "corners (SCRFD) or x, y, width and height (RetinaFace)"
                )
            has_sizes = bool(heading["width"])
            size = stated_size((int(heading["width"] or 0), int(heading["height"] or 0)))
            labels = []
            entries.append(Entry(where, heading["name"], labels, size))
        elif not entries:
            raise FacegateError(f"{where}: expected # and an image name; found {line[:60]!r}")
        elif has_sizes:
            labels.append(_scrfd_label(where, row_numbers(line.split(), where)))
        else:
            labels.append(_retinaface_label(where, row_numbers(line.split(), where)))
    return Labels(entries)


def _retinaface_label(where: str, values: list[float]) -> Label:
    if len(values) not in (4, *_LENGTHS_WITH_POINTS):
        raise FacegateError(
            f"{where}: expected x, y, width, height and five landmarks or none; found {len(values)} values"
        )
    x, y, width, height = values[:4]
    return Label(where, from_corner(x, y, max(width, 0), max(height, 0)), points=_points(values[4:]))


def _scrfd_label(where: str, values: list[float]) -> Label:
    if len(values) not in (4, 5, *_LENGTHS_WITH_POINTS):
        raise FacegateError(
            f"{where}: expected x1, y1, x2, y2, and then five landmarks, an ignore flag or nothing; "
            f"found {len(values)} values"
        )
    x1, y1, x2, y2, *more = values
    if x2 >= x1 - _SLIVER and y2 >= y1 - _SLIVER:
        x2, y2 = max(x1, x2), max(y1, y2)
    return Label(where, from_corners(x1, y1, x2, y2), ignore=more == [1], points=_points(more))


def _points(values: list[float]) -> Points:
    """A point's flag is 0 if it is visible, 1 if it is hidden, and -1 if it is not labelled."""
    width = len(values) // 5
    if not width:
        return ()
    points = batched(values[: 5 * width], width, strict=True)
    return as_points((None, None) if any(flag) else (x, y) for x, y, *flag in points)
