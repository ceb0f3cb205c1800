"""FDDB's ellipse lists: one fold, or a folder of them. Each ellipse becomes the upright box around it."""

import math
from pathlib import Path

from ...errors import FacegateError
from ..labels import Entry, Label, Labels, from_centre
from ..text import files_at
from .blocks import read_blocks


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
    cosine, sine = math.cos(angle), math.sin(angle)
    width, height = 2 * math.hypot(major * cosine, minor * sine), 2 * math.hypot(major * sine, minor * cosine)
    return Label(where, from_centre(x, y, width, height))
