"""Results -> terminal lines, summary.md, tables, plots and index.html."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..config import Config
from ..errors import FacegateError
from ..gate.results import Results
from .figures import precision_recall_figures, sensitivity_figure
from .folder import REPORT_FOLDER, ReportFolder
from .overview import Overview
from .pictures import draw_pictures
from .study_part import study_part
from .tables import detectors_table, groups_table, levels_table, ranking_table, robustness_table
from .text import markdown_summary, terminal_lines

__all__ = ["REPORT_FOLDER", "ReportFolder", "publish", "terminal_lines", "write_report"]


def write_report(results: Results, folder: str | Path, config: Config | None = None) -> None:
    """Write the whole report. Pictures need the `config`, and the dataset that the results are from."""
    from .outputs import draw_all, output_files  # matplotlib takes a while to import
    from .page import render_page

    target, overview = ReportFolder(Path(folder)), Overview(results)
    target.clear()
    summary = markdown_summary(overview)
    target.write({"results.json": results.model_dump_json(), "summary.md": summary})
    _add_to_step_summary(summary)
    with ThreadPoolExecutor(1) as aside:  # matplotlib keeps to one core, and OpenCV can use the others
        pictures = aside.submit(draw_pictures, overview, config)
        study = study_part(overview)
        figures = precision_recall_figures(overview) + [
            sensitivity_figure(overview, name) for name in overview.plotted
        ]
        drawings = draw_all([*figures, *study.figures])
    tables = [make(overview) for make in (robustness_table, levels_table, groups_table, detectors_table)]
    if results.ranking:
        tables.append(ranking_table(overview))
    target.write(output_files(drawings, tables + study.tables))
    target.write({"index.html": render_page(overview, figures, study, drawings, pictures.result())})


def publish(results: Results, folder: Path, config: Config | None = None) -> Results:
    """`write_report`, at the end of a run. If that fails, so do the results that it returns."""
    try:
        write_report(results, folder, config)
    except (OSError, FacegateError) as error:
        return results.with_problems(f"The report could not be written: {error}")
    return results


def _add_to_step_summary(summary: str) -> None:
    """A container often gets the variable but not the file. That is no reason to fail a release."""
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with open(path, "a", encoding="utf-8") as file:
                file.write(summary)
        except OSError as error:
            print(f"facegate: cannot add to GITHUB_STEP_SUMMARY, {path}: {error.strerror}", file=sys.stderr)
