"""A file as a spreadsheet or a script saved it -> a header and rows of cells."""

import codecs
import csv
import io
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ...errors import FacegateError
from ...files import merge_conflict_line, read_bytes
from .csv_header import Header, parse_header

_DELIMITERS = ",;\t| "
_MOST_TITLE_ROWS = 50


class Row(NamedTuple):
    where: str
    cells: list[str]


class Table(NamedTuple):
    header: Header
    delimiter: str
    rows: Iterator[Row]


def read_table(path: Path) -> Table:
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
    return table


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


def _table(text: str, path: Path) -> Table | None:
    """The delimiter is the one with which some early row is a header."""
    for delimiter in _DELIMITERS:
        rows = _rows(text, delimiter, path)
        for where, titles in islice(rows, _MOST_TITLE_ROWS):
            if header := parse_header(titles, where):
                body = (_padded(row, header, delimiter) for row in rows if row.cells != titles)
                return Table(header, delimiter, body)
    return None


def _rows(text: str, delimiter: str, path: Path) -> Iterator[Row]:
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
                yield Row(f"{path}, line {line}", cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise FacegateError(f"{path}, line {line}: {error}") from None


def _padded(row: Row, header: Header, delimiter: str) -> Row:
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
    return Row(where, cells + [""] * (header.length - len(cells)))
