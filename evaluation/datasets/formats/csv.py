"""A table with a header and one row per box. A row with no box is an image without faces."""

import math
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from ...errors import FacegateError
from ..labels import Entry, Label, Labels, flag, from_corner, stated_size
from ..names import clean_name
from ..oddities import Oddities
from ..text import decimal_marks, number, row_numbers
from .csv_header import Header
from .csv_points import put_left_first
from .csv_table import Row, Table, read_table
from .points import Triple, visible_points

_BLANK = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-")
_YES_OR_NO = dict.fromkeys(("true", "yes"), 1) | dict.fromkeys(("false", "no", *_BLANK), 0)


class _StatedSize(NamedTuple):
    where: str
    entry: Entry
    label: Label | None
    size: tuple[float, float]


def read(path: Path) -> Labels:
    table = read_table(path)
    header, rows = table.header, list(table.rows)
    marks = _decimal_marks(rows, table)
    triples = [_point_triples(row, header, marks) for row in rows]
    put_left_first(triples, header.points)
    visibilities = {triple[2] for of_row in triples for triple in of_row}
    entries: dict[str, Entry] = {}
    labels: dict[str, list[Label]] = defaultdict(list)
    sizes = []
    for row, of_row in zip(rows, triples, strict=True):
        if not (name := row.cells[header.image]):
            raise FacegateError(f"{row.where}: the row has no image name")
        key = clean_name(name)
        entry = entries.setdefault(key, Entry(row.where, name, labels[key]))
        if label := _label(row, header, marks):
            if of_row:
                label = label._replace(points=visible_points(of_row, visibilities))
            labels[key].append(label)
        if size := stated_size(_numbers(row, header.size, marks) or (0, 0)):
            sizes.append(_StatedSize(row.where, entry, label, size))
    _set_sizes(sizes)
    oddities = Oddities()
    every_label = [label for of_image in labels.values() for label in of_image]
    if every_label and len(header.box) == 1 and header.to_box is from_corner:
        oddities.add(
            "Boxes in one cell, read as x, y, width and height", every_label[0].where, len(every_label)
        )
    if _are_fractions(every_label):
        oddities.add("Boxes read as fractions of their image", every_label[0].where, len(every_label))
        for entry in entries.values():
            entry.fractions = True
    return Labels(list(entries.values()), oddities=oddities)


def _decimal_marks(rows: list[Row], table: Table) -> set[str]:
    columns = table.header.size + [index for point in table.header.points for index in (point.x, point.y)]
    if len(table.header.box) == 4:
        columns = columns + table.header.box
    numeric = {row.cells[index] for row in rows for index in columns}
    marks = decimal_marks(numeric)
    if not marks and table.delimiter in ", " and not any("," in cell for cell in numeric):
        return {"."}
    return marks


def _label(row: Row, header: Header, marks: set[str]) -> Label | None:
    where, cells = row
    if len(header.box) == 1:
        numbers = _numbers_in_cell(cells[header.box[0]], where)
    else:
        numbers = _numbers(row, header.box, marks)
    if not numbers:
        return None
    flags = [cells[index] for index in header.ignore]
    flags += [cells[index] for index in header.group if cells[index] != "-1"]  # -1 stands for unknown
    return Label(
        where,
        header.to_box(*numbers),
        cells[header.category[0]] if header.category else "face",
        any(flag(text, where) for text in flags),
        {attribute: cells[index] for attribute, index in header.attributes.items()},
    )


def _point_triples(row: Row, header: Header, marks: set[str]) -> list[Triple]:
    """A point without a column for its visibility is as visible as can be."""
    triples: list[Triple] = []
    for point in header.points:
        visibility = math.inf
        if point.visibility is not None:
            word = row.cells[point.visibility].lower()
            visibility = _YES_OR_NO[word] if word in _YES_OR_NO else number(word, row.where, marks)
        triples.append([*(_numbers(row, [point.x, point.y], marks) or (None, None)), visibility])
    return triples


def _numbers(row: Row, columns: list[int], marks: set[str]) -> list[float]:
    """Nothing if all these cells are blank."""
    texts = [row.cells[index] for index in columns]
    if all(text.lower() in _BLANK for text in texts):
        return []
    return [number(text, row.where, marks) for text in texts]


def _numbers_in_cell(cell: str, where: str) -> list[float]:
    inside = cell.strip("[]() ")
    if inside.lower() in _BLANK:
        return []
    for separator in (";", ",", None):
        if len(texts := inside.split(separator)) == 4:
            return row_numbers(texts, where)
    raise FacegateError(f"{where}: expected one box of four numbers, as in [x, y, w, h]; found {cell[:60]!r}")


def _are_fractions(labels: list[Label]) -> bool:
    """No face fits in an image's first pixel."""
    boxes = [label for label in labels if any(label.box)]
    small = [label for label in boxes if max(label.box) < 2]
    if len(small) == len(boxes):
        return bool(boxes)
    for label in small:
        if any(value % 1 for value in label.box):
            raise FacegateError(
                f"{label.where}: this box is in fractions of the image, and others are in pixels"
            )
    return False


def _set_sizes(sizes: list[_StatedSize]) -> None:
    """Beside corners, width and height are the image's, unless they are the box's in every row."""
    if all(stated.label and _are_sides(stated.size, stated.label) for stated in sizes):
        return
    for where, entry, _, size in sizes:
        if entry.size not in (None, size):
            raise FacegateError(
                f"{where}: width and height differ from those in the other rows of {entry.name}"
            )
        entry.size = size


def _are_sides(size: tuple[float, float], label: Label) -> bool:
    x1, y1, x2, y2 = label.box
    return math.dist(size, (x2 - x1, y2 - y1)) < 1.5
