"""Users' names stay text in every output. The page's template escapes by itself."""

import re
from typing import TextIO

from ..phrases import one_line

Cell = str | float | None


def printable(text: str, stream: TextIO) -> str:
    """For a stream that may not be UTF-8, such as a pipe on Windows."""
    encoding = stream.encoding or "utf-8"
    if not encoding.lower().startswith("utf"):
        text = text.replace("→", "->").replace("−", "-")
    return text.encode(encoding, "backslashreplace").decode(encoding)


def cell_text(cell: Cell) -> str:
    if cell is None:
        return "–"
    if isinstance(cell, float):
        return f"{round(cell, 3) + 0.0:.3f}"  # adding zero turns -0.0 into 0.0
    return one_line(str(cell))


def spreadsheet(cell: Cell) -> Cell:
    """Spreadsheets run a cell that starts like a formula, unless an apostrophe comes first."""
    if not isinstance(cell, str):
        return cell
    text = re.sub(r";(?=\s*[=+@-])", ";'", one_line(cell))  # where the list separator is a semicolon
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text
