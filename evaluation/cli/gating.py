"""What `facegate run` and `facegate record` share."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import click

from ..config import find_config, load_config
from ..errors import USER_ERRORS, FacegateError
from ..gate.options import Options
from ..gate.results import Results
from ..gate.run import run
from ..inference import DistortedImages
from ..report import REPORT_FOLDER, ReportFolder
from ..shard import parse_shard
from ..threads import cores
from .options import cache_option, config_option, report_verdict, workers_option
from .status import exit_with


def gate_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        config_option,
        click.option(
            "--output",
            "-o",
            type=click.Path(file_okay=False, path_type=Path),
            help="The folder for the report. By default, facegate-report/ beside the config.",
        ),
        cache_option,
        click.option(
            "--shard", metavar="I/N", type=parse_shard, help="Run part I of N; see `facegate report`."
        ),
        workers_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


def run_and_report(
    config_path: Path | None, output: Path | None, workers: int | None, **asked: Any
) -> NoReturn:
    try:
        options = Options(**asked)
    except FacegateError as error:
        raise click.UsageError(str(error)) from None
    path = config_path or find_config(Path())
    folder = output or path.parent / REPORT_FOLDER
    ReportFolder(folder).clear()  # a run that is killed must not leave an earlier pass behind
    try:
        images = DistortedImages(load_config(path))
        results = run(images, options, workers or cores(), sys.stderr)
    except USER_ERRORS as error:
        images, results = None, Results(problems=[str(error)])
    exit_with(report_verdict(results, folder, images))
