"""PASCAL VOC: one XML file per image. Corners are taken as written, as labelling tools mean them."""

import posixpath
from collections.abc import Iterator
from pathlib import Path

from ...errors import FacegateError
from ..labels import Box, Entry, Label, Labels, flag, from_corners, stated_size
from ..names import clean_name
from ..oddities import Oddities
from ..text import files_at
from .shapes import ROTATED, around_rotated
from .xml_file import Element, read_xml


def read(path: Path) -> Labels:
    root = path if path.is_dir() else path.parent
    oddities = Oddities()
    entries = [_entry(file, file.relative_to(root), oddities) for file in files_at(path, ".xml")]
    return Labels(entries, oddities=oddities)


def _entry(file: Path, relative: Path, oddities: Oddities) -> Entry:
    annotation = read_xml(file, "annotation", "a VOC label file")
    labels = [label for element in annotation.descendants("object") for label in _labels(element, oddities)]
    # <filename> goes stale when files are renamed, so the XML file's own name counts too.
    entry = Entry(str(file), relative.with_suffix("").as_posix(), labels, subfolder=annotation.text("folder"))
    if written := annotation.text("filename"):
        folder, name = posixpath.split(clean_name(written))
        entry.other_name = (relative.parent / name).as_posix()
        entry.subfolder = folder or entry.subfolder
    if sizes := annotation.all("size"):
        entry.size = stated_size(sizes[0].numbers("width", "height", default="0"))
    return entry


def _labels(element: Element, oddities: Oddities) -> Iterator[Label]:
    """Of an object and its parts."""
    difficult = flag(element.text("difficult"), element.where)
    yield Label(element.where, _box(element, oddities), element.text("name"), difficult)
    for part in element.descendants("part"):
        if part.all("bndbox"):
            ignore = difficult or flag(part.text("difficult"), part.where)
            yield Label(part.where, _box(part, oddities), part.text("name"), ignore, is_part=True)


def _box(element: Element, oddities: Oddities) -> Box:
    boxes = element.all("bndbox")
    if len(boxes) != 1:
        raise FacegateError(f"{element.where}: <{element.tag}> has {len(boxes)} <bndbox>, and needs one")
    box = from_corners(*boxes[0].numbers("xmin", "ymin", "xmax", "ymax"))
    if degrees := _rotation(element):
        oddities.add(ROTATED, element.where)
        return around_rotated(box, degrees)
    return box


def _rotation(element: Element) -> float:
    """As CVAT writes it. An attribute of that name that holds a word is somebody's own."""
    for attributes in element.all("attributes"):
        for attribute in attributes.all("attribute"):
            if attribute.text("name") == "rotation" and attribute.text("value")[-1:].isdecimal():
                return attribute.numbers("value")[0] % 360
    return 0
