"""COCO's annotation file."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from ...errors import FacegateError
from ...files import read_text
from ..labels import Box, Entry, Label, Labels, from_corner, stated_size
from .json_file import Identifier, Record, parse_json


class _Image(Record):
    id: Identifier
    file_name: str
    width: float | None = None
    height: float | None = None
    attributes: Any = None


class _Annotation(Record):
    image_id: Identifier
    bbox: Box
    category_id: Identifier | None = None
    iscrowd: bool | None = None
    ignore: bool | None = None
    attributes: Any = None


class _Category(Record):
    id: Identifier
    name: str


class _File(Record):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category] = []  # noqa: RUF012 (pydantic copies it)


def read(path: Path) -> Labels:
    file = parse_json(read_text(path), TypeAdapter(_File), str(path), "a COCO label file")
    _refuse_shared_ids(path, "images", file.images)
    _refuse_shared_ids(path, "categories", file.categories)
    names = {category.id: category.name for category in file.categories}
    entries = {
        image.id: Entry(
            f"{path}, images[{index}]",
            image.file_name,
            size=stated_size((image.width, image.height)),
            identifier=image.id,
        )
        for index, image in enumerate(file.images)
    }
    of_image = {image.id: _attributes(image.attributes) for image in file.images}
    for index, annotation in enumerate(file.annotations):
        where = f"{path}, annotations[{index}]"
        if annotation.image_id not in entries:
            raise FacegateError(f"{where}: no image has the id {annotation.image_id}")
        number = annotation.category_id
        if number is not None and file.categories and number not in names:
            raise FacegateError(f"{where}: no category has the id {number}")
        category = "" if number is None else names.setdefault(number, number)
        ignore = bool(annotation.iscrowd or annotation.ignore)
        attributes = of_image[annotation.image_id] | _attributes(annotation.attributes)
        entries[annotation.image_id].labels.append(
            Label(where, from_corner(*annotation.bbox), category, ignore, attributes)
        )
    return Labels(list(entries.values()), names)


def _attributes(table: Any) -> dict[str, str]:
    """As CVAT and Datumaro write them. Only single values can name a group."""
    if not isinstance(table, dict):
        return {}
    return {
        name: value if isinstance(value, str) else json.dumps(value)
        for name, value in table.items()
        if isinstance(value, str | int | float)
    }


def _refuse_shared_ids(path: Path, key: str, records: Iterable[_Image | _Category]) -> None:
    """As happens when two files are joined: the boxes of one image would land on another."""
    first = {}
    for index, record in enumerate(records):
        if first.setdefault(record.id, record) != record:
            raise FacegateError(f"{path}, {key}[{index}]: the id {record.id} is used twice")
