"""COCO's annotation file. It can hold millions of boxes, so they stay as text until they are used."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import batched
from pathlib import Path
from typing import Any, cast

import msgspec

from ...errors import FacegateError
from ..labels import Entry, Label, Labels, flag, from_corner, stated_size
from ..oddities import Oddities
from .attributes import as_attributes, described_label
from .json_file import Identifier, Number, Record, identifier_text, parse_part, read_json
from .points import visible_points
from .shapes import ROTATED, around_rotated


class _Image(Record):
    id: Identifier
    file_name: str
    width: Number | None = None
    height: Number | None = None
    attributes: Any = None


class _Annotation(Record):
    image_id: Identifier
    bbox: tuple[Number, Number, Number, Number]
    category_id: Identifier | None = None
    iscrowd: bool | float | str | None = None
    ignore: bool | float | str | None = None
    keypoints: list[Number | None] | None = None
    attributes: Any = None

    @property
    def rotation(self) -> float:
        """CVAT writes the box as it was before turning, and the degrees as an attribute."""
        if not isinstance(self.attributes, dict) or "rotation" not in self.attributes:
            return 0
        try:
            return msgspec.convert(self.attributes["rotation"], Number, strict=False) % 360
        except msgspec.ValidationError:
            return 0  # a word, in somebody's own attribute of that name


class _Category(Record):
    id: Identifier
    name: str


class _File(Record):
    images: list[msgspec.Raw]
    annotations: list[msgspec.Raw]
    categories: list[_Category] = msgspec.field(default_factory=list)


_IMAGE = msgspec.json.Decoder(_Image, strict=False)
_ANNOTATION = msgspec.json.Decoder(_Annotation, strict=False)


@dataclass(frozen=True, eq=False)
class _Annotations:
    path: Path
    texts: list[msgspec.Raw]
    class_names: dict[str, str]
    previous: array
    """For each, the index of the one before it in the same image, or -1. A list per image takes far more."""
    visibilities: set[float | None]
    """The third values of all key points."""

    def decode(self, index: int) -> _Annotation:
        return parse_part(self.texts[index], _ANNOTATION, self.path, f"annotations[{index}]")

    def where(self, index: int) -> str:
        return f"{self.path}, annotations[{index}]"

    def label(self, index: int, image_attributes: Any) -> Label:
        annotation, where = self.decode(index), self.where(index)
        box = from_corner(*annotation.bbox)
        if annotation.rotation:
            box = around_rotated(box, annotation.rotation)
        category = ""
        if annotation.category_id is not None:
            category = self.class_names[identifier_text(annotation.category_id)]
        ignore = any(flag(str(value), where) for value in (annotation.iscrowd, annotation.ignore) if value)
        attributes = as_attributes(image_attributes) | as_attributes(annotation.attributes)
        label = described_label(where, box, category, attributes)
        if annotation.keypoints:
            triples = batched(annotation.keypoints, 3, strict=True)
            label = label._replace(points=visible_points(triples, self.visibilities))
        return label._replace(ignore=True) if ignore else label


@dataclass(slots=True)
class _ImageLabels:
    annotations: _Annotations
    attributes: Any
    last: int = -1

    def add(self, index: int) -> None:
        """To be called for each annotation of the file in turn."""
        self.annotations.previous.append(self.last)
        self.last = index

    def __iter__(self) -> Iterator[Label]:
        indices = []
        index = self.last
        while index >= 0:
            indices.append(index)
            index = self.annotations.previous[index]
        for index in reversed(indices):
            yield self.annotations.label(index, self.attributes)


def read(path: Path) -> Labels:
    file: _File = read_json(path, _File, "a COCO label file")
    names = _class_names(path, file.categories)
    annotations = _Annotations(path, file.annotations, names, previous=array("i"), visibilities=set())
    entries = _entries(file.images, annotations)
    oddities = Oddities()
    for index in range(len(file.annotations)):
        annotation = annotations.decode(index)
        image_id = identifier_text(annotation.image_id)
        if image_id not in entries:
            raise FacegateError(f"{annotations.where(index)}: no image has the id {image_id}")
        if annotation.category_id is not None:
            number = identifier_text(annotation.category_id)
            if file.categories and number not in names:
                raise FacegateError(f"{annotations.where(index)}: no category has the id {number}")
            names.setdefault(number, number)
        if annotation.keypoints:
            if len(annotation.keypoints) % 3:
                raise FacegateError(
                    f"{annotations.where(index)}: keypoints has {len(annotation.keypoints)} values, "
                    "and needs x, y and a visibility for each point"
                )
            annotations.visibilities.update(annotation.keypoints[2::3])
        if annotation.rotation:
            oddities.add(ROTATED, entries[image_id].name)
        cast(_ImageLabels, entries[image_id].labels).add(index)
    return Labels(list(entries.values()), names, oddities)


def _class_names(path: Path, categories: list[_Category]) -> dict[str, str]:
    names: dict[str, str] = {}
    for index, category in enumerate(categories):
        if names.setdefault(identifier_text(category.id), category.name) != category.name:
            raise FacegateError(f"{path}, categories[{index}]: the id {category.id} is used twice")
    return names


def _entries(images: list[msgspec.Raw], annotations: _Annotations) -> dict[str, Entry]:
    """By id, and as yet without boxes."""
    entries: dict[str, Entry] = {}
    shared_size = cache(stated_size)
    for index, text in enumerate(images):
        place = f"images[{index}]"
        image: _Image = parse_part(text, _IMAGE, annotations.path, place)
        image_id = identifier_text(image.id)
        entry = Entry(
            str(annotations.path),  # one string for all; messages about an entry name its image
            image.file_name,
            _ImageLabels(annotations, image.attributes),
            shared_size((image.width, image.height)),
            identifier=image_id,
        )
        # As happens when two files are joined: the boxes of one image would land on another.
        if entries.setdefault(image_id, entry) != entry:
            raise FacegateError(f"{annotations.path}, {place}: the id {image_id} is used twice")
    return entries
