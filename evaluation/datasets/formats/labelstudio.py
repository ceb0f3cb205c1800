"""Label Studio: a list of tasks, with shapes in percent of the image's sides."""

import math
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from ...errors import FacegateError
from ..labels import SKIPPED, Box, Entry, Label, Labels, stated_size
from ..oddities import Oddities
from .attributes import described_label
from .labelstudio_tasks import Annotation, Result, Value, image_name, read_tasks
from .shapes import ROTATED, WITHOUT_AREA, around_ellipse, around_points, around_rotated

_OUTLINES = ("rectangle", "rectanglelabels", "polygon", "polygonlabels", "ellipse", "ellipselabels")
_UNREAD = ("brush", "brushlabels", "bitmask", "bitmasklabels", "vector", "vectorlabels", "videorectangle")


def read(path: Path) -> Labels:
    labels = Labels([])
    for where, task in read_tasks(path, labels.oddities).items():
        name = image_name(task.data, where)
        done = [each for each in task.annotations + task.completions if not each.was_cancelled]
        done = [each for each in done if each.ground_truth] or done
        if not done:
            labels.oddities.add(SKIPPED, name)
            continue
        entry, *others = (_entry(where, name, annotation, labels.oddities) for annotation in done)
        if any(other != entry for other in others):
            raise FacegateError(
                f"{where}: {name} has {len(done)} annotations that differ; "
                "delete all but one, or mark it as the ground truth and export JSON"
            )
        labels.entries.append(entry)
    return labels


def _entry(where: str, name: str, annotation: Annotation, oddities: Oddities) -> Entry:
    regions: dict[object, list[Result]] = defaultdict(list)
    for index, result in enumerate(annotation.result):
        if result.type in _UNREAD:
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
    shapes = [result for results in outlined for result in results if result.type in _OUTLINES]
    # A shape that is pasted from another task keeps that image's size, and its percentages hold for this one.
    sizes = sorted({size for shape in shapes if (size := _size(shape))})
    labels: list[Label] = []
    for results in outlined:
        category, attributes = _category(results), of_image | _attributes(results)
        for shape in results:
            if shape.type not in _OUTLINES:
                continue
            if shape.value.rotation and not sizes:
                raise FacegateError(
                    f"{where}: a shape with a rotation needs original_width and original_height"
                )
            if shape.value.rotation and shape.type.startswith("rectangle"):
                oddities.add(ROTATED, name)
            box_at = _Outline(where, shape.type, shape.value)
            label = described_label(where, box_at(sizes[0] if sizes else (1, 1)), category, attributes)
            labels.append(label._replace(box_at=box_at) if len(sizes) > 1 else label)
    if len(sizes) > 1:
        return Entry(where, name, labels, fractions=True, rival_sizes=tuple(sizes))
    return Entry(where, name, labels, next(iter(sizes), None), fractions=True)


def _size(shape: Result) -> tuple[float, float] | None:
    return stated_size((shape.original_width, shape.original_height))


def _category(results: list[Result]) -> str:
    names = set()
    for result in results:
        value = result.value
        names.update(value.labels, value.rectanglelabels, value.polygonlabels, value.ellipselabels)
    return "+".join(sorted(names))


def _attributes(results: list[Result]) -> dict[str, str]:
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


class _Outline(NamedTuple):
    where: str
    type: str
    value: Value

    def __call__(self, size: tuple[float, float]) -> Box:
        """In fractions. Shapes are turned in pixels, since a percent across is not a percent down."""
        value, degrees = self.value, self.value.rotation or 0
        width, height = size

        def pixels(x: float | None, y: float | None) -> tuple[float, float]:
            if x is None or y is None:
                raise FacegateError(
                    f"{self.where}: a region of the type {self.type} lacks its place or its sides"
                )
            return x / 100 * width, y / 100 * height

        if self.type.startswith("polygon"):
            if not value.points:
                raise FacegateError(f"{self.where}: a polygon has no points")
            box = around_points(pixels(*point) for point in value.points)
        elif self.type.startswith("ellipse"):
            centre, radii = pixels(value.x, value.y), pixels(value.radiusX, value.radiusY)
            box = around_ellipse(*centre, *radii, math.radians(degrees))
        else:
            # A side is negative if the rectangle was dragged past its own corner.
            (x, y), (across, down) = pixels(value.x, value.y), pixels(value.width, value.height)
            box = around_rotated(around_points([(x, y), (x + across, y + down)]), degrees, pivot=(x, y))
        x1, y1, x2, y2 = box
        return x1 / width, y1 / height, x2 / width, y2 / height
