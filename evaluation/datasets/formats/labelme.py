"""labelme: one JSON file per image."""

import math
import os
import posixpath
from pathlib import Path
from typing import Any

from ...errors import FacegateError
from ..labels import Box, Entry, Labels, from_centre, stated_size
from ..names import clean_name
from ..oddities import Oddities
from ..text import files_at
from .attributes import as_attributes, described_label
from .json_file import Number, Record, read_json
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
    labels = Labels([])
    image_folders = set()
    for file in files_at(path, ".json"):
        record: _File = read_json(file, _File, "a labelme file")
        labels.entries.append(_entry(file, file.relative_to(root), record, labels.oddities))
        image_folders.add(os.path.abspath(file.parent / posixpath.dirname(clean_name(record.imagePath))))
    if len(image_folders) == 1:
        folder = Path(image_folders.pop())
        if os.path.isdir(folder) and not folder.is_relative_to(os.path.abspath(root)):
            labels.images_folder = folder
    return labels


def _entry(file: Path, relative: Path, record: _File, oddities: Oddities) -> Entry:
    name = relative.with_suffix("").as_posix()
    labels = []
    for index, shape in enumerate(record.shapes):
        if shape.shape_type in _SHAPES_WITHOUT_AREA:
            oddities.add(WITHOUT_AREA, name)
            continue
        where = f"{file}, shapes[{index}]"
        attributes = (
            as_attributes(record.flags) | as_attributes(shape.flags) | as_attributes(shape.attributes)
        )
        if shape.difficult:
            attributes["difficult"] = "true"
        labels.append(described_label(where, _box(shape, where), shape.label, attributes))
    entry = Entry(str(file), name, labels, stated_size((record.imageWidth, record.imageHeight)))
    if record.imagePath:
        entry.other_name = (relative.parent / posixpath.basename(clean_name(record.imagePath))).as_posix()
    return entry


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
