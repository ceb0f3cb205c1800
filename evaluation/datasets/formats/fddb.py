"""FDDB's ellipse lists: one fold, or a folder of them. Each ellipse becomes the upright box around it."""

import math
from pathlib import Path

from ...errors import FacegateError
from ..labels import Entry, Label, Labels
from ..text import files_at
from .blocks import read_blocks
from .shapes import around_ellipse


def read(path: Path) -> Labels:
    return Labels(
        [
            Entry(where, name, [_label(*row) for row in rows])
            for file in files_at(path, "ellipselist.txt")
            for where, name, rows in read_blocks(file, (5, 6), "two radii, an angle, x and y")
        ]
    )


def _label(where: str, values: list[float]) -> Label:
    major, minor, angle, x, y = values[:5]
    if abs(angle) > 2 * math.pi:
        raise FacegateError(f"{where}: the angle {angle:g} is not in radians; is this an FDDB ellipse list?")
    return Label(where, around_ellipse(x, y, major, minor, angle))
