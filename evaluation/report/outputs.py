"""Figures and tables as files."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from ..chart import Figure, Table
from ..files import slug
from .escaping import spreadsheet
from .folder import ReportFolder
from .plots import Drawing, draw
from .style import assign_styles
from .text import markdown_table


def draw_all(figures: Sequence[Figure]) -> dict[str, Drawing]:
    """By name."""
    styles = assign_styles(figures)
    return {figure.name: draw(figure, styles) for figure in figures}


def output_files(drawings: dict[str, Drawing], tables: Sequence[Table]) -> dict[str, str | bytes]:
    """plots/NAME.png and .svg, and tables/NAME.csv."""
    files: dict[str, str | bytes] = {}
    for table in tables:
        text = io.StringIO()
        csv.writer(text).writerows(map(spreadsheet, row) for row in (table.columns, *table.rows))
        files[f"tables/{slug(table.name)}.csv"] = text.getvalue()
    for name, drawing in drawings.items():
        files[f"plots/{slug(name)}.png"], files[f"plots/{slug(name)}.svg"] = drawing.png, drawing.svg
    return files


def write_outputs(figures: Sequence[Figure], tables: Sequence[Table], folder: Path) -> None:
    """Those files, and all the tables in tables.md."""
    markdown = "\n".join(line for table in tables for line in markdown_table(table))
    ReportFolder(folder).write(output_files(draw_all(figures), tables) | {"tables.md": markdown})
