"""The layout that WIDER labels, WIDER predictions and FDDB share: a name, a count, that many rows."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...errors import FacegateError
from ..text import read_lines, row_numbers


class Block(NamedTuple):
    where: str
    name: str
    rows: list[tuple[str, list[float]]]
    """The place and numbers of each row."""


def read_blocks(path: Path, lengths: tuple[int, ...], columns: str) -> Iterator[Block]:
    """Each image's rows. A row has one of `lengths` numbers, which `columns` names for messages."""
    lines = list(read_lines(path))
    position = 0
    while position < len(lines):
        where, name = lines[position]
        count_where, count = lines[position + 1] if position + 1 < len(lines) else (where, "")
        if not (count.isdecimal() and len(count) < 10):
            raise FacegateError(
                f"{where}: expected an image name and, on the next line, its number of boxes; "
                f"found {name[:60]!r} and {count[:60]!r}"
            )
        position += 2
        rows = []
        for row_where, line in lines[position : position + int(count)]:
            if len(cells := line.split()) not in lengths:
                raise FacegateError(
                    f"{row_where}: expected {columns} for box {len(rows) + 1} of {count} "
                    f"of {name}; found {line[:60]!r}"
                )
            rows.append((row_where, row_numbers(cells, row_where)))
        if len(rows) < int(count):
            raise FacegateError(
                f"{count_where}: {name} has {count} boxes, but the file ends after {len(rows)}"
            )
        position += len(rows)
        # WIDER writes one row of zeros for an image without faces.
        if not rows and position < len(lines) and _is_zeros(lines[position][1]):
            position += 1
        yield Block(where, name, rows)


def _is_zeros(line: str) -> bool:
    cells = line.split()
    return len(cells) >= 4 and not any(cell.strip("0.") for cell in cells)
