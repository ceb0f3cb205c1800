"""What several commands share."""

import sys
from pathlib import Path
from typing import NoReturn

import click

from ..config import Config, find_config, load_config
from ..gate.results import Results
from ..report import REPORT_FOLDER, terminal_lines
from ..report.escaping import printable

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


def exit_with_verdict(results: Results, folder: Path) -> NoReturn:
    click.echo(
        printable("\n".join([*terminal_lines(results), f"Report: {folder / 'index.html'}"]), sys.stdout)
    )
    raise SystemExit(0 if results.passed else 1)
