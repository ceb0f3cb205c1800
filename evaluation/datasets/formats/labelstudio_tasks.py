"""Label Studio's exports -> tasks. "JSON" holds them as they are, and "JSON-MIN" flattens them."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import msgspec
from msgspec import field

from ...errors import FacegateError
from ..labels import flag
from ..names import is_picture_name, unwrap_address
from ..oddities import Oddities
from .attributes import means_ignore
from .json_file import Identifier, Number, Record, convert_part, read_json


class Value(Record):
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


class Result(Record):
    """A shape, or something said about the shape with the same id or about the whole image."""

    type: str
    id: Identifier | None = None
    from_name: str = ""
    value: Value = field(default_factory=Value)
    original_width: Number | None = None
    original_height: Number | None = None


class Annotation(Record):
    result: list[Result]
    was_cancelled: bool = False
    ground_truth: bool = False


class Task(Record):
    data: dict[str, Any]
    annotations: list[Annotation] = field(default_factory=list)
    completions: list[Annotation] = field(default_factory=list)
    """The name of `annotations` before version 1."""


_EXPECTED = "Label Studio's export JSON or JSON-MIN"
_BOOKKEEPING = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement")
_OUTLINE = ("x", "y", "width", "height", "radiusX", "radiusY", "rotation", "points")
_TYPE_BY_KEY = {
    "rle": "brush",
    "imageDataURL": "bitmask",
    "vertices": "vector",
    "sequence": "videorectangle",
    "points": "polygon",
    "radiusX": "ellipse",
    "keypointlabels": "keypoint",
    "rectanglelabels": "rectangle",
    "height": "rectangle",
    "x": "keypoint",
}
"""JSON-MIN drops a shape's type. The first of these keys that it has tells it."""


def read_tasks(path: Path, oddities: Oddities) -> dict[str, Task]:
    """By their place in the file."""
    records: list[dict[str, msgspec.Raw]] = read_json(path, list[dict[str, msgspec.Raw]], _EXPECTED)
    if any("data" in record and "annotation_id" not in record for record in records):
        tasks: list[Task] = read_json(path, list[Task], _EXPECTED)
        return {f"{path}, [{index}]": task for index, task in enumerate(tasks)}
    return _unflatten(read_json(path, list[dict[str, Any]], _EXPECTED), path, oddities)


def image_name(data: dict[str, Any], where: str) -> str:
    """The labelling setup chooses the key, which is usually `image`."""
    if isinstance(data.get("image"), str):
        return data["image"]
    texts = [value for value in data.values() if isinstance(value, str)]
    names = [text for text in texts if is_picture_name(unwrap_address(text))]
    if len(names) != 1:
        raise FacegateError(f"{where}: the task names {len(names)} images, and must name one")
    return names[0]


def _unflatten(records: list[dict[str, Any]], path: Path, oddities: Oddities) -> dict[str, Task]:
    """JSON-MIN has a record for each annotation, and one without an id for a task that has none."""
    of_regions = {key for record in records for key, value in record.items() if len(_items(value)) > 1}
    tasks: dict[str, Task] = {}
    places: dict[str, str] = {}
    for index, record in enumerate(records):
        where = f"{path}, [{index}]"
        name = image_name(record, where)
        task = tasks.setdefault(places.setdefault(name, where), Task({"image": name}))
        fields = {
            key: _items(value) for key, value in record.items() if key not in _BOOKKEEPING and value != name
        }
        results = _shapes(fields, where)
        if results or record.get("annotation_id"):
            regions = list(dict.fromkeys(result.id for result in results))
            for key, items in fields.items():
                remarks = [_result(key, item, where) for item in items if _type(item) is None]
                results += _attached(remarks, regions, key in of_regions, where, oddities)
            task.annotations.append(Annotation(results))
    return tasks


def _items(value: Any) -> list[dict[str, Any]]:
    """A lone item is written without its list, and a lone choice as its text."""
    items = []
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, dict):
            items.append(item)
        elif isinstance(item, str):
            items.append({"choices": [item]})
    return items


def _type(item: dict[str, Any]) -> str | None:
    if not any(key in item for key in ("original_width", "x", "points", "rle", "sequence")):
        return None  # such as a task's own data, which may have a height
    return next((kind for key, kind in _TYPE_BY_KEY.items() if key in item), None)


def _result(key: str, item: dict[str, Any], where: str) -> Result:
    sizes = {side: item.get(side) for side in ("original_width", "original_height")}
    table = {"type": _type(item) or "choices", "from_name": key, "value": item} | sizes
    return convert_part(table, Result, where, key)


def _shapes(fields: dict[str, list[dict[str, Any]]], where: str) -> list[Result]:
    """A region's class or rating can be in another field, which repeats its outline in place of an id."""
    regions: dict[str, list[Result]] = defaultdict(list)
    for key, items in fields.items():
        seen: Counter[str] = Counter()
        for item in filter(_type, items):
            outline = repr([item.get(part) for part in _OUTLINE])
            seen[outline] += 1
            result = _result(key, item, where)
            result.id = f"{outline} {seen[outline]}"
            if regions[result.id]:
                result.type = "labels"
            regions[result.id].append(result)
    return [result for results in regions.values() for result in results]


def _attached(
    remarks: list[Result], regions: list[Identifier | None], of_regions: bool, where: str, oddities: Oddities
) -> list[Result]:
    """Choices have lost their outline too. They are in the regions' order, but not every region has one."""
    if len(remarks) == len(regions):
        for remark, region in zip(remarks, regions, strict=True):
            remark.id = region
        return remarks
    if not remarks or not regions:
        return []
    key = remarks[0].from_name
    if means_ignore(key):
        if any(flag(str(choice), where) for remark in remarks for choice in remark.value.choices):
            raise FacegateError(
                f"{where}: JSON-MIN does not say which of the {len(regions)} regions {key!r} is about; "
                "export JSON instead"
            )
        return []
    if of_regions:
        oddities.add("Choices of which JSON-MIN does not tell the region, left out", f"{where}.{key}")
        return []
    return remarks
