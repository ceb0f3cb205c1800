"""labelme: one JSON file per image."""

import math
from pathlib import Path
from typing import Any

from ...errors import FacegateError
from ..labels import Box, Entry, Labels, from_centre, stated_size
from ..oddities import Oddities
from ..text import files_at
from .attributes import as_attributes, described_label
from .json_file import Number, Record, read_json
from .label_files import labels_of_files
from .shapes import WITHOUT_AREA, around_points

_FEWEST_POINTS = {
    "rectangle": 2,
    "mask": 2,
    "circle": 2,
    "polygon": 3,
    "oriented_rectangle": 4,
    "rotation": 4,
}
_SHAPES_WITHOUT_AREA = ("point", "points", "line", "linestrip")


class _Shape(Record):
    label: str
    points: list[tuple[Number, Number]]
    shape_type: str | None = None
    flags: Any = None
    attributes: Any = None
    difficult: bool | None = None
    """This and `attributes` come from editors that extend the format."""


class _File(Record):
    shapes: list[_Shape]
    imagePath: str = ""
    imageWidth: Number | None = None
    imageHeight: Number | None = None
    flags: Any = None


def read(path: Path) -> Labels:
    root = path if path.is_dir() else path.parent
    oddities = Oddities()
    entries = {file: _entry(file, oddities) for file in files_at(path, ".json")}
    return labels_of_files(entries, root, oddities)


def _entry(file: Path, oddities: Oddities) -> Entry:
    record: _File = read_json(file, _File, "a labelme file")
    labels = []
    for index, shape in enumerate(record.shapes):
        if shape.shape_type in _SHAPES_WITHOUT_AREA:
            oddities.add(WITHOUT_AREA, file.stem)
            continue
        where = f"{file}, shapes[{index}]"
        attributes = (
            as_attributes(record.flags) | as_attributes(shape.flags) | as_attributes(shape.attributes)
        )
        if shape.difficult:
            attributes["difficult"] = "true"
        labels.append(described_label(where, _box(shape, where), shape.label, attributes))
    size = stated_size((record.imageWidth, record.imageHeight))
    return Entry(str(file), file.stem, labels, size, other_name=record.imagePath or None)


def _box(shape: _Shape, where: str) -> Box:
    kind = shape.shape_type or "polygon"
    if kind not in _FEWEST_POINTS:
        raise FacegateError(f"{where}: the shape_type {kind!r} is not known")
    if len(shape.points) < _FEWEST_POINTS[kind]:
        raise FacegateError(
            f"{where}: a {kind} needs {_FEWEST_POINTS[kind]} points, and has {len(shape.points)}"
        )
    if kind == "circle":
        centre, on_edge = shape.points[:2]
        diameter = 2 * math.dist(centre, on_edge)
        return from_centre(*centre, diameter, diameter)
    return around_points(shape.points)
