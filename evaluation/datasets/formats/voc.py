"""PASCAL VOC: one XML file per image. Corners are taken as written, as labelling tools mean them."""

import posixpath
from collections.abc import Iterator
from pathlib import Path

from ...errors import FacegateError
from ..labels import Box, Entry, Label, Labels, flag, from_corners, stated_size
from ..names import clean_name
from ..oddities import Oddities
from ..text import files_at
from .attributes import described_label, means_ignore
from .label_files import labels_of_files
from .shapes import ROTATED, around_rotated
from .xml_file import Element, read_xml


def read(path: Path) -> Labels:
    root = path if path.is_dir() else path.parent
    oddities = Oddities()
    entries = {file: _entry(file, oddities) for file in files_at(path, ".xml")}
    return labels_of_files(entries, root, oddities)


def _entry(file: Path, oddities: Oddities) -> Entry:
    annotation = read_xml(file, "annotation", "a VOC label file")
    labels = [label for element in annotation.descendants("object") for label in _labels(element, oddities)]
    entry = Entry(str(file), file.stem, labels, subfolder=annotation.text("folder"))
    if written := annotation.text("filename"):
        folder, entry.other_name = posixpath.split(clean_name(written))
        entry.subfolder = folder or entry.subfolder
    if sizes := annotation.all("size"):
        entry.size = stated_size(sizes[0].numbers("width", "height", default="0"))
    return entry


def _labels(element: Element, oddities: Oddities) -> Iterator[Label]:
    """Of an object and its parts."""
    whole = _label(element, oddities)
    yield whole
    for child in element.descendants("part"):
        if child.all("bndbox"):
            part = _label(child, oddities)
            yield part._replace(ignore=whole.ignore or part.ignore, is_part=True)


def _label(element: Element, oddities: Oddities) -> Label:
    attributes = {each.text("name"): each.text("value") for each in _attributes(element)}
    label = described_label(element.where, _box(element, oddities), element.text("name"), attributes)
    marks = ["difficult", *(child.tag for child in element.children if means_ignore(child.tag))]
    if any(flag(element.text(mark), element.where) for mark in marks):
        return label._replace(ignore=True)
    return label


def _attributes(element: Element) -> list[Element]:
    """As CVAT writes them."""
    return [attribute for group in element.all("attributes") for attribute in group.all("attribute")]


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
    """An attribute of that name that holds a word is somebody's own."""
    for attribute in _attributes(element):
        if attribute.text("name") == "rotation" and attribute.text("value")[-1:].isdecimal():
            return attribute.numbers("value")[0] % 360
    return 0
