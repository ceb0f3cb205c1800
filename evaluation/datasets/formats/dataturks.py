"""Dataturks exports: one JSON record per line, with corners in fractions of the image."""

import posixpath
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import unquote

from pydantic import BeforeValidator, Field, TypeAdapter

from ...errors import FacegateError
from ..labels import Entry, Label, Labels, stated_size
from ..text import read_lines
from .json_file import Record, parse_json


def _pair(point: Any) -> Any:
    return (point.get("x"), point.get("y")) if isinstance(point, dict) else point


class _Annotation(Record):
    label: list[str] | str = "face"
    points: Annotated[list[Annotated[tuple[float, float], BeforeValidator(_pair)]], Field(min_length=2)]
    """Two corners, or a polygon."""
    imageWidth: float | None = None
    imageHeight: float | None = None


class _Metadata(Record):
    status: str | None = None


class _Item(Record):
    content: str
    annotation: list[_Annotation] | None
    metadata: _Metadata | None = None


def read(path: Path) -> Labels:
    labels, shape = Labels([]), TypeAdapter(_Item)
    for where, line in read_lines(path):
        item = parse_json(line, shape, where, "a Dataturks record on one line")
        if not item.annotation and item.metadata and item.metadata.status not in (None, "done"):
            labels.unlabelled.append(item.content)
        else:
            labels.entries.append(_entry(where, item))
    return labels


def _entry(where: str, item: _Item) -> Entry:
    entry = Entry(where, item.content, fractions=True)
    if "://" in item.content:
        # Dataturks stored an upload as <uuid>___<its own name>, and downloads keep one or the other.
        entry.name = unquote(posixpath.basename(item.content.partition("?")[0]))
        entry.other_name = entry.name.partition("___")[2] or None
    for annotation in item.annotation or ():
        size = stated_size((annotation.imageWidth, annotation.imageHeight))
        if size and entry.size and size != entry.size:
            raise FacegateError(f"{where}: the boxes of {entry.name} state different image sizes")
        entry.size = size or entry.size
        xs, ys = zip(*annotation.points, strict=True)
        category = (
            annotation.label if isinstance(annotation.label, str) else "+".join(sorted(annotation.label))
        )
        entry.labels.append(Label(where, (min(xs), min(ys), max(xs), max(ys)), category))
    return entry
