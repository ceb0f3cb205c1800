"""Results -> terminal lines, summary.md, tables, plots and index.html."""

import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..chart import Figure, Table
from ..config import Config
from ..errors import FacegateError
from ..gate.results import Results
from ..inference import DistortedImages
from .folder import REPORT_FOLDER, ReportFolder
from .overview import Overview
from .ownership import PAGE, RESULTS, SHEET, SUMMARY, with_hashes
from .pictures import draw_pictures
from .text import markdown_summary, markdown_table, terminal_lines

__all__ = ["REPORT_FOLDER", "ReportFolder", "publish", "terminal_lines", "write_outputs", "write_report"]


def write_report(
    results: Results, folder: str | Path, config: Config | None = None, *, keep_results: bool = False
) -> None:
    """Write the whole report. Pictures need the `config`, and the dataset that the results are from.

    `keep_results` is for a folder whose own results.json is being drawn.
    """
    _write_report(results, Path(folder), DistortedImages(config) if config else None, keep_results)


def _write_report(results: Results, folder: Path, images: DistortedImages | None, keep_results: bool) -> None:
    from .outputs import draw_all, figures_and_tables, output_files  # matplotlib takes a while to import
    from .page import render_page, render_sheet

    target, overview = ReportFolder(folder), Overview(results)
    parts, stored = figures_and_tables(overview), results.model_dump_json()
    sheet = {SHEET: render_sheet(overview)} if results.profiles else {}
    target.refuse_taken([*parts.file_names(), *sheet])
    target.clear(keep=[RESULTS] if keep_results else [])
    written: dict[str, str | bytes] = {}

    def write(files: dict[str, str | bytes]) -> None:
        written.update(files)
        target.write(files if keep_results else files | {RESULTS: with_hashes(stored, written)})

    summary = markdown_summary(overview)
    write({SUMMARY: summary})  # the verdict is safe before the slow part
    _add_to_step_summary(summary)
    with ThreadPoolExecutor(1) as aside:  # matplotlib keeps to one core, and OpenCV can use the others
        pictures = aside.submit(draw_pictures, overview, images)
        drawings = draw_all(parts.all_figures)
    page = render_page(overview, parts.figures, parts.study, drawings, pictures.result())
    write(output_files(drawings, parts.tables) | sheet | {PAGE: page})


def publish(
    results: Results, folder: Path, images: DistortedImages | None = None, *, keep_results: bool = False
) -> Results:
    """`write_report`, with the images that a run has read. If that fails, so do the results it returns."""
    try:
        _write_report(results, folder, images, keep_results)
    except (OSError, FacegateError) as error:
        return results.with_problems(f"The report could not be written: {error}")
    return results


def write_outputs(figures: Sequence[Figure], tables: Sequence[Table], folder: Path) -> None:
    """Only plots and tables, and all the tables in tables.md."""
    from .outputs import draw_all, output_files

    markdown = "\n".join(line for table in tables for line in markdown_table(table))
    ReportFolder(folder).write(output_files(draw_all(figures), tables) | {"tables.md": markdown})


def _add_to_step_summary(summary: str) -> None:
    """A container often gets the variable but not the file. That is no reason to fail a release."""
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with open(path, "a", encoding="utf-8") as file:
                file.write(summary)
        except OSError as error:
            print(f"facegate: cannot add to GITHUB_STEP_SUMMARY, {path}: {error.strerror}", file=sys.stderr)
