"""Figures and tables as files."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from ..chart import Figure, Table
from ..files import slug
from .escaping import spreadsheet
from .folder import ReportFolder
from .style import assign_styles
from .text import markdown_table


def outputs(figures: Sequence[Figure], tables: Sequence[Table]) -> dict[str, str | bytes]:
    """plots/NAME.png and .svg, and tables/NAME.csv."""
    files: dict[str, str | bytes] = {}
    for table in tables:
        text = io.StringIO()
        csv.writer(text).writerows(map(spreadsheet, row) for row in (table.columns, *table.rows))
        files[f"tables/{slug(table.name)}.csv"] = text.getvalue()
    styles = assign_styles(figures)
    for figure in figures:
        from .plots import draw

        files[f"plots/{slug(figure.name)}.png"], files[f"plots/{slug(figure.name)}.svg"] = draw(
            figure, styles
        )
    return files


def write_outputs(figures: Sequence[Figure], tables: Sequence[Table], folder: Path) -> None:
    """Those files, and all the tables in tables.md."""
    markdown = "\n".join(line for table in tables for line in markdown_table(table))
    ReportFolder(folder).write(outputs(figures, tables) | {"tables.md": markdown})
