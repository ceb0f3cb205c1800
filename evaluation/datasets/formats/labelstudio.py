"""Label Studio's export "JSON": a list of tasks, with shapes in percent of the image's sides."""

import math
from collections import defaultdict
from pathlib import Path
from typing import Any

from msgspec import field

from ...errors import FacegateError
from ..images import SUFFIXES
from ..labels import SKIPPED, Box, Entry, Label, Labels, from_corner, stated_size
from ..names import unwrap_address
from ..oddities import Oddities
from .attributes import described_label
from .json_file import Identifier, Number, Record, read_json
from .shapes import ROTATED, WITHOUT_AREA, around_ellipse, around_points, around_rotated


class _Value(Record):
    x: Number | None = None
    y: Number | None = None
    width: Number | None = None
    height: Number | None = None
    radiusX: Number | None = None
    radiusY: Number | None = None
    rotation: Number | None = None
    points: list[tuple[Number, Number]] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    rectanglelabels: list[str] = field(default_factory=list)
    polygonlabels: list[str] = field(default_factory=list)
    ellipselabels: list[str] = field(default_factory=list)
    choices: list[str | list[str]] = field(default_factory=list)
    rating: Number | None = None
    number: Number | None = None


class _Result(Record):
    """A shape, or something said about the shape with the same id or about the whole image."""

    type: str
    id: Identifier | None = None
    from_name: str = ""
    value: _Value = field(default_factory=_Value)
    original_width: Number | None = None
    original_height: Number | None = None


class _Annotation(Record):
    result: list[_Result]
    was_cancelled: bool = False
    ground_truth: bool = False


class _Task(Record):
    data: dict[str, Any] | None = None
    annotations: list[_Annotation] = field(default_factory=list)
    completions: list[_Annotation] = field(default_factory=list)
    """The name of `annotations` before version 1."""


_OUTLINES = ("rectangle", "rectanglelabels", "polygon", "polygonlabels", "ellipse", "ellipselabels")
_MASKS = ("brush", "brushlabels", "bitmask", "bitmasklabels", "vector", "vectorlabels")


def read(path: Path) -> Labels:
    labels = Labels([])
    tasks: list[_Task] = read_json(path, list[_Task], "Label Studio's JSON export")
    for index, task in enumerate(tasks):
        where = f"{path}, [{index}]"
        name = _image_name(task, where)
        done = [each for each in task.annotations + task.completions if not each.was_cancelled]
        done = [each for each in done if each.ground_truth] or done
        if not done:
            labels.oddities.add(SKIPPED, name)
            continue
        entry, *others = (_entry(where, name, annotation, labels.oddities) for annotation in done)
        if any(other != entry for other in others):
            raise FacegateError(
                f"{where}: {name} has {len(done)} annotations that differ; "
                "mark one as the ground truth, or delete the others"
            )
        labels.entries.append(entry)
    return labels


def _image_name(task: _Task, where: str) -> str:
    """The labelling setup chooses the key, which is usually `image`."""
    if task.data is None:
        raise FacegateError(f'{where}: the task has no "data"; in Label Studio export JSON, not JSON-MIN')
    if isinstance(task.data.get("image"), str):
        return task.data["image"]
    texts = [value for value in task.data.values() if isinstance(value, str)]
    names = [text for text in texts if unwrap_address(text).lower().endswith(SUFFIXES)]
    if len(names) != 1:
        raise FacegateError(f'{where}: "data" names {len(names)} images, and must name one')
    return names[0]


def _entry(where: str, name: str, annotation: _Annotation, oddities: Oddities) -> Entry:
    regions: dict[object, list[_Result]] = defaultdict(list)
    for index, result in enumerate(annotation.result):
        if result.type in _MASKS:
            raise FacegateError(f"{where}: {name} has a {result.type} region, which is not read; draw boxes")
        regions[result.id or index].append(result)
    outlined, of_image = [], {}
    for results in regions.values():
        if any(result.type in _OUTLINES for result in results):
            outlined.append(results)
        elif any(result.type in ("keypoint", "keypointlabels") for result in results):
            oddities.add(WITHOUT_AREA, name)
        elif any(result.value.x is not None or result.value.points for result in results):
            raise FacegateError(f"{where}: {name} has a region of the unknown type {results[0].type!r}")
        else:
            of_image |= _attributes(results)
    labels: list[Label] = []
    sizes = set()
    for results in outlined:
        category, attributes = _category(results), of_image | _attributes(results)
        for shape in results:
            if shape.type not in _OUTLINES:
                continue
            if shape.value.rotation and shape.type.startswith("rectangle"):
                oddities.add(ROTATED, name)
            labels.append(described_label(where, _box(shape, where), category, attributes))
            sizes.add(stated_size((shape.original_width, shape.original_height)))
    sizes.discard(None)
    if len(sizes) > 1:
        raise FacegateError(f"{where}: the boxes of {name} state different image sizes")
    return Entry(where, name, labels, next(iter(sizes), None), fractions=True)


def _category(results: list[_Result]) -> str:
    names = set()
    for result in results:
        value = result.value
        names.update(value.labels, value.rectanglelabels, value.polygonlabels, value.ellipselabels)
    return "+".join(sorted(names))


def _attributes(results: list[_Result]) -> dict[str, str]:
    attributes = {}
    for result in results:
        value = result.value
        if value.choices:
            choices = [each if isinstance(each, str) else "/".join(each) for each in value.choices]
            attributes[result.from_name] = "+".join(sorted(choices))
        for number in (value.rating, value.number):
            if number is not None:
                attributes[result.from_name] = f"{number:g}"
    return attributes


def _box(shape: _Result, where: str) -> Box:
    """In fractions. Shapes are turned in pixels, since a percent across is not a percent down."""
    value, degrees = shape.value, shape.value.rotation or 0
    size = stated_size((shape.original_width, shape.original_height))
    if degrees and size is None:
        raise FacegateError(f"{where}: a shape with a rotation needs original_width and original_height")
    width, height = size or (1, 1)

    def pixels(x: float | None, y: float | None) -> tuple[float, float]:
        if x is None or y is None:
            raise FacegateError(f"{where}: a region of the type {shape.type} lacks its place or its sides")
        return x / 100 * width, y / 100 * height

    if shape.type.startswith("polygon"):
        if not value.points:
            raise FacegateError(f"{where}: a polygon has no points")
        box = around_points(pixels(*point) for point in value.points)
    elif shape.type.startswith("ellipse"):
        centre, radii = pixels(value.x, value.y), pixels(value.radiusX, value.radiusY)
        box = around_ellipse(*centre, *radii, math.radians(degrees))
    else:
        corner = pixels(value.x, value.y)
        box = around_rotated(from_corner(*corner, *pixels(value.width, value.height)), degrees, pivot=corner)
    x1, y1, x2, y2 = box
    return x1 / width, y1 / height, x2 / width, y2 / height
