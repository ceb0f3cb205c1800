"""`facegate report`."""

from contextlib import suppress
from pathlib import Path

import click

from ..errors import USER_ERRORS, FacegateError
from ..gate.results import Results, read_results
from ..gate.shards import merge
from ..report import REPORT_FOLDER, terminal_lines, write_report
from .options import config_option, open_config


@click.command("report")
@click.argument("results", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@config_option
@click.option(
    "--output",
    "-o",
    type=click.Path(file_okay=False, path_type=Path),
    default=REPORT_FOLDER,
    show_default=True,
    help="The folder for the report.",
)
def command(results: tuple[Path, ...], config_path: Path | None, output: Path) -> None:
    """Merge shards, render the report, and exit as the gate would.

    RESULTS are results.json files, or their folders.
    """
    paths = [path / "results.json" if path.is_dir() else path for path in results]
    try:
        merged = merge({str(path): read_results(path) for path in paths})
    except FacegateError as error:
        if not any(path.resolve().is_relative_to(output.resolve()) for path in paths):
            write_report(Results(problems=[str(error)]), output)  # in place of an earlier pass
        raise
    config = open_config(config_path) if config_path else None
    with suppress(*USER_ERRORS):  # it is needed only for the pictures
        config = config or open_config(None)
    write_report(merged, output, config)
    click.echo("\n".join([*terminal_lines(merged), f"Report: {output / 'index.html'}"]))
    raise SystemExit(0 if merged.passed else 1)
