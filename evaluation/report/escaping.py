"""Users' names stay text in every output. The page's template escapes by itself."""

import re

Cell = str | float | None


def one_line(text: str) -> str:
    """Without control characters, which could steer a terminal, end a table's row or break XML."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+", " ", text)


def cell_text(cell: Cell) -> str:
    if cell is None:
        return "–"
    return f"{cell:.3f}" if isinstance(cell, float) else one_line(str(cell))


def markdown(text: str) -> str:
    text = one_line(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    text = re.sub(
        r"[\\`*\[\]|~#$!]|(?<![^\W_])_|_(?![^\W_])|(?<=:)//|(?<=www)\.", lambda mark: "\\" + mark[0], text
    )
    return re.sub(
        r"^(?:[-+=]|\d+[.)])(?=[\s=-]|$)", lambda mark: f"{mark[0][:-1]}\\{mark[0][-1]}", text
    ).replace("@", "@&#8203;")


def spreadsheet(cell: Cell) -> Cell:
    """Spreadsheets run a cell that starts like a formula, unless an apostrophe comes first."""
    if not isinstance(cell, str):
        return cell
    text = re.sub(r";(?=\s*[=+@-])", ";'", one_line(cell))  # where the list separator is a semicolon
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text
