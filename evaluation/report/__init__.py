"""Results -> terminal lines, summary.md, tables, plots and index.html."""

import os
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

from ..config import Config
from ..gate.results import Results
from .folder import REPORT_FOLDER, ReportFolder
from .outputs import outputs
from .overview import Overview
from .text import markdown_summary, terminal_lines

__all__ = ["REPORT_FOLDER", "ReportFolder", "import_renderers", "terminal_lines", "write_report"]


def write_report(results: Results, folder: str | Path, config: Config | None = None) -> None:
    """Write the whole report. Pictures need the `config`, and the dataset that the results are from."""
    from .page import render_page
    from .pictures import draw_pictures

    target, overview = ReportFolder(Path(folder)), Overview(results)
    target.clear()
    summary = markdown_summary(overview)
    target.write({"results.json": results.model_dump_json(), "summary.md": summary})
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(path, "a", encoding="utf-8") as file:
            file.write(summary)
    with ThreadPoolExecutor(1) as aside:  # matplotlib keeps to one core, and OpenCV can use the others
        pictures = aside.submit(draw_pictures, overview, config)
        target.write(outputs(overview.figures, overview.tables))
    target.write({"index.html": render_page(overview, pictures.result())})


def import_renderers() -> None:
    """Half a second that an idle process can spend before there are results."""
    import_module(".page", __name__)
    import_module(".plots", __name__)
