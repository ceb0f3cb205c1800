"""A table with a header and one row per box. A row with no box is an image without faces."""

import codecs
import csv
import io
import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ...errors import FacegateError
from ...files import merge_conflict_line, read_bytes
from ..labels import Entry, Label, Labels, flag, from_corner, stated_size
from ..names import clean_name
from ..oddities import Oddities
from ..text import decimal_marks, number, row_numbers
from .csv_header import Header, parse_header

_DELIMITERS = ",;\t| "
_MOST_TITLE_ROWS = 50
_BLANK = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-")


class _Row(NamedTuple):
    where: str
    cells: list[str]


class _Table(NamedTuple):
    header: Header
    delimiter: str
    rows: Iterator[_Row]


class _StatedSize(NamedTuple):
    where: str
    entry: Entry
    label: Label | None
    size: tuple[float, float]


def read(path: Path) -> Labels:
    text = _decode(read_bytes(path))
    if line := merge_conflict_line(text):
        raise FacegateError(f"{path}, line {line}: this is an unresolved merge conflict")
    table = _table(text, path)
    if table is None:
        first_line = text.lstrip().partition("\n")[0][:80]
        raise FacegateError(
            f"{path}: found no header that names an image and a box, such as image,x1,y1,x2,y2 or "
            f"filename,x,y,w,h; the file starts with {first_line!r}"
        )
    header, rows = table.header, list(table.rows)
    marks = _decimal_marks(rows, table)
    entries: dict[str, Entry] = {}
    labels: dict[str, list[Label]] = defaultdict(list)
    sizes = []
    for row in rows:
        if not (name := row.cells[header.image]):
            raise FacegateError(f"{row.where}: the row has no image name")
        key = clean_name(name)
        entry = entries.setdefault(key, Entry(row.where, name, labels[key]))
        if label := _label(row, header, marks):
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


def has_header(start: bytes, path: Path) -> bool:
    """Whether the file that starts like this is a table of boxes."""
    return _table(_decode(start), path) is not None


def _decode(data: bytes) -> str:
    """Excel saves UTF-8, UTF-16 with a byte-order mark, and Windows-1252."""
    if not data.removeprefix(codecs.BOM_UTF8):
        return ""
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    return io.StringIO(text, newline=None).read()


def _table(text: str, path: Path) -> _Table | None:
    """The delimiter is the one with which some early row is a header."""
    for delimiter in _DELIMITERS:
        rows = _rows(text, delimiter, path)
        for where, titles in islice(rows, _MOST_TITLE_ROWS):
            if header := parse_header(titles, where):
                body = (_padded(row, header, delimiter) for row in rows if row.cells != titles)
                return _Table(header, delimiter, body)
    return None


def _rows(text: str, delimiter: str, path: Path) -> Iterator[_Row]:
    if delimiter == " ":
        text = text.replace("\t", " ")
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if delimiter == " " and cells[-1:] == [""]:
                cells.pop()
            # An unclosed quote swallows the rows after it into one cell, and their faces with them.
            if any(cell.partition("\n")[2].count(delimiter) >= 4 for cell in cells):
                raise csv.Error("a quote is not closed")
            if any(cells):
                yield _Row(f"{path}, line {line}", cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise FacegateError(f"{path}, line {line}: {error}") from None


def _padded(row: _Row, header: Header, delimiter: str) -> _Row:
    where, cells = row
    if delimiter == " " and 1 < len(cells) < header.length:
        raise FacegateError(
            f"{where}: the row has {len(cells)} cells and the header {header.length}; "
            "with spaces between cells, it is unclear which are empty"
        )
    if any(cells[header.length :]):
        raise FacegateError(
            f"{where}: the row has {len(cells)} cells and the header {header.length}; "
            "quote names and numbers that contain the delimiter"
        )
    return _Row(where, cells + [""] * (header.length - len(cells)))


def _decimal_marks(rows: list[_Row], table: _Table) -> set[str]:
    columns = table.header.size
    if len(table.header.box) == 4:
        columns = columns + table.header.box
    numeric = {row.cells[index] for row in rows for index in columns}
    marks = decimal_marks(numeric)
    if not marks and table.delimiter in ", " and not any("," in cell for cell in numeric):
        return {"."}
    return marks


def _label(row: _Row, header: Header, marks: set[str]) -> Label | None:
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


def _numbers(row: _Row, columns: list[int], marks: set[str]) -> list[float]:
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
