"""Dataturks exports: one JSON record per line, with corners in fractions of the image."""

import posixpath
from pathlib import Path
from typing import Annotated
from urllib.parse import unquote

from msgspec import Meta

from ...errors import FacegateError
from ..labels import SKIPPED, Entry, Label, Labels, stated_size
from ..text import read_lines
from .json_file import Number, Record, parse_json
from .shapes import around_points


class _Point(Record):
    x: Number
    y: Number


class _Annotation(Record):
    points: Annotated[list[_Point | tuple[Number, Number]], Meta(min_length=2)]
    """Two corners, or a polygon."""
    label: list[str] | str = "face"
    imageWidth: Number | None = None
    imageHeight: Number | None = None


class _Metadata(Record):
    status: str | None = None


class _Item(Record):
    content: str
    annotation: list[_Annotation] | None
    metadata: _Metadata | None = None


def read(path: Path) -> Labels:
    labels = Labels([])
    for where, line in read_lines(path):
        item: _Item = parse_json(line.encode(), _Item, where, "a Dataturks record on one line")
        if not item.annotation and item.metadata and item.metadata.status not in (None, "done"):
            labels.oddities.add(SKIPPED, item.content)
        else:
            labels.entries.append(_entry(where, item))
    return labels


def _entry(where: str, item: _Item) -> Entry:
    annotations = item.annotation or []
    entry = Entry(where, item.content, [_label(where, each) for each in annotations], fractions=True)
    if "://" in item.content:
        # Dataturks stored an upload as <uuid>___<its own name>, and downloads keep one or the other.
        entry.name = unquote(posixpath.basename(item.content.partition("?")[0]))
        entry.other_name = entry.name.partition("___")[2] or None
    for annotation in annotations:
        size = stated_size((annotation.imageWidth, annotation.imageHeight))
        if size and entry.size and size != entry.size:
            raise FacegateError(f"{where}: the boxes of {entry.name} state different image sizes")
        entry.size = size or entry.size
    return entry


def _label(where: str, annotation: _Annotation) -> Label:
    points = [(point.x, point.y) if isinstance(point, _Point) else point for point in annotation.points]
    category = annotation.label if isinstance(annotation.label, str) else "+".join(sorted(annotation.label))
    return Label(where, around_points(points), category)
