"""PASCAL VOC: one XML file per image. Corners are taken as written, as labelling tools mean them."""

import posixpath
from pathlib import Path

from ...errors import FacegateError
from ..folder import clean_name
from ..labels import Entry, Label, Labels, flag, from_corners, stated_size
from ..text import files_at
from .xml_file import Element, read_xml


def read(path: Path) -> Labels:
    root = path if path.is_dir() else path.parent
    return Labels([_entry(file, file.relative_to(root)) for file in files_at(path, ".xml")])


def _entry(file: Path, relative: Path) -> Entry:
    annotation = read_xml(file, "annotation", "a VOC label file")
    sizes = [stated_size(size.numbers("width", "height", default="0")) for size in annotation.all("size")]
    # <filename> goes stale when files are renamed, so the XML file's own name counts too.
    written = annotation.text("filename")
    return Entry(
        str(file),
        relative.with_suffix("").as_posix(),
        [_label(element) for element in annotation.descendants("object")],
        sizes[0] if sizes else None,
        other_name=posixpath.join(relative.parent.as_posix(), posixpath.basename(clean_name(written)))
        if written
        else None,
    )


def _label(element: Element) -> Label:
    boxes = element.all("bndbox")
    if len(boxes) != 1:
        raise FacegateError(f"{element.where}: <object> has {len(boxes)} <bndbox>, and needs one")
    box = from_corners(*boxes[0].numbers("xmin", "ymin", "xmax", "ymax"))
    return Label(element.where, box, element.text("name"), flag(element.text("difficult"), element.where))
