"""What several commands share."""

import sys
from pathlib import Path

import click

from ..config import Config, find_config, load_config
from ..errors import FacegateError
from ..gate.results import Results
from ..inference import DistortedImages
from ..report import REPORT_FOLDER, publish, terminal_lines
from ..report.escaping import printable
from .status import Status

config_option = click.option(
    "--config",
    "config_path",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="By default, the facegate.toml in this folder or above it.",
)
output_option = click.option(
    "--output",
    "-o",
    type=click.Path(file_okay=False, path_type=Path),
    default=REPORT_FOLDER,
    show_default=True,
    help="The folder for the report.",
)
cache_option = click.option(
    "--cache/--no-cache", default=True, help="Whether to use and keep detections between runs."
)
workers_option = click.option("--workers", "-n", type=click.IntRange(1), help="By default, one per core.")


def open_config(path: Path | None) -> Config:
    return load_config(path or find_config(Path()))


def config_nearby() -> Config | None:
    """None only if there is no facegate.toml here or above. One that is broken is an error."""
    try:
        path = find_config(Path())
    except FacegateError:
        return None
    return load_config(path)


def report_verdict(
    results: Results, folder: Path, images: DistortedImages | None, *, keep_results: bool = False
) -> Status:
    """Write the report, and print the verdict."""
    published = publish(results, folder, images, keep_results=keep_results)
    was_written = published.problems == results.problems
    lines = terminal_lines(published)
    if was_written:
        lines = [*lines, f"Report: {folder / 'index.html'}"]
    click.echo(printable("\n".join(lines), sys.stdout))
    return Status.PASSED if published.passed else Status.FAILED
