"""A table with a header and one row per box. A row with no box is an image without faces."""

import csv
import io
import math
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ...errors import FacegateError
from ...files import read_text
from ..folder import clean_name
from ..labels import Entry, Label, Labels, flag, stated_size
from ..text import decimal_marks, number
from .csv_header import Header, parse_header

_DELIMITERS = ",;\t|"
_MOST_TITLE_ROWS = 50
_BLANK = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-")

_Row = tuple[str, list[str]]


def read(path: Path) -> Labels:
    header, delimiter, rows = _table(path)
    numeric = {cells[index] for _, cells in rows for index in header.box + header.size}
    marks = decimal_marks(numeric)
    if not marks and delimiter == "," and not any("," in cell for cell in numeric):
        marks = {"."}
    entries: dict[str, Entry] = {}
    sizes: list[tuple[Entry, Label | None, tuple[float, float], str]] = []
    for where, cells in rows:
        if not (name := cells[header.image]):
            raise FacegateError(f"{where}: the row has no image name")
        entry = entries.setdefault(clean_name(name), Entry(where, name))
        label = None
        if box := _numbers(cells, header.box, where, marks):
            label = Label(
                where,
                header.to_box(*box),
                cells[header.category[0]] if header.category else "face",
                any(flag(cells[index], where) for index in header.ignore),
                {attribute: cells[index] for attribute, index in header.attributes.items()},
            )
            entry.labels.append(label)
        if size := stated_size(_numbers(cells, header.size, where, marks) or (0, 0)):
            sizes.append((entry, label, size, where))
    if not all(label and _are_sides(size, label) for _, label, size, _ in sizes):
        for entry, _, size, where in sizes:
            if entry.size not in (None, size):
                raise FacegateError(
                    f"{where}: width and height differ from those in the other rows of {entry.name}"
                )
            entry.size = size
    return Labels(list(entries.values()))


def _table(path: Path) -> tuple[Header, str, list[_Row]]:
    """The delimiter is the one with which some early row is a header."""
    text = read_text(path)
    for delimiter in _DELIMITERS:
        rows = _rows(text, delimiter, path)
        for where, titles in islice(rows, _MOST_TITLE_ROWS):
            if header := parse_header(titles, where):
                return header, delimiter, [_padded(row, header) for row in rows if row[1] != titles]
    first_line = text.lstrip().partition("\n")[0][:80]
    raise FacegateError(
        f"{path}: found no header that names an image and a box, such as image,x1,y1,x2,y2 or "
        f"filename,x,y,w,h; the file starts with {first_line!r}"
    )


def _rows(text: str, delimiter: str, path: Path) -> Iterator[_Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            # An unclosed quote swallows the rows after it into one cell, and their faces with them.
            if any(cell.partition("\n")[2].count(delimiter) >= 4 for cell in cells):
                raise csv.Error("a quote is not closed")
            if any(cells):
                yield f"{path}, line {line}", cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise FacegateError(f"{path}, line {line}: {error}") from None


def _padded(row: _Row, header: Header) -> _Row:
    where, cells = row
    if any(cells[header.length :]):
        raise FacegateError(
            f"{where}: the row has {len(cells)} cells and the header {header.length}; "
            "quote names and numbers that contain the delimiter"
        )
    return where, cells + [""] * (header.length - len(cells))


def _numbers(cells: list[str], columns: list[int], where: str, marks: set[str]) -> list[float]:
    """Nothing if all these cells are blank."""
    texts = [cells[index] for index in columns]
    if all(text.lower() in _BLANK for text in texts):
        return []
    return [number(text, where, marks) for text in texts]


def _are_sides(size: tuple[float, float], label: Label) -> bool:
    x1, y1, x2, y2 = label.box
    return math.dist(size, (x2 - x1, y2 - y1)) < 1.5
