"""Figures and tables as files."""

import csv
import io
from collections.abc import Sequence
from typing import NamedTuple

from ..chart import Figure, Table
from ..files import slug
from .escaping import spreadsheet
from .figures import precision_recall_figures, sensitivity_figure
from .overview import Overview
from .people import faces_table, gaps_table
from .plots import Drawing, draw
from .ranges import range_table
from .study_part import StudyPart, study_part
from .style import assign_styles
from .tables import detectors_table, groups_table, levels_table, ranking_table, robustness_table


class Parts(NamedTuple):
    """What a report has files of."""

    figures: list[Figure]
    """Without the study's."""
    study: StudyPart
    tables: list[Table]

    @property
    def all_figures(self) -> list[Figure]:
        return [*self.figures, *self.study.figures]

    def file_names(self) -> list[str]:
        plots = [_plot_file(figure.name, kind) for figure in self.all_figures for kind in ("png", "svg")]
        return [*map(_table_file, self.tables), *plots]


def figures_and_tables(overview: Overview) -> Parts:
    study = study_part(overview)
    figures = precision_recall_figures(overview) + [
        sensitivity_figure(overview, name) for name in overview.plotted
    ]
    tables = [make(overview) for make in (robustness_table, levels_table, groups_table, detectors_table)]
    if overview.results.profiles:
        tables += range_table(overview), gaps_table(overview), faces_table(overview)
    if overview.results.ranking:
        tables.append(ranking_table(overview))
    return Parts(figures, study, tables + study.tables)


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
        files[_table_file(table)] = text.getvalue()
    for name, drawing in drawings.items():
        files[_plot_file(name, "png")], files[_plot_file(name, "svg")] = drawing.png, drawing.svg
    return files


def _table_file(table: Table) -> str:
    return f"tables/{slug(table.name)}.csv"


def _plot_file(name: str, kind: str) -> str:
    return f"plots/{slug(name)}.{kind}"
