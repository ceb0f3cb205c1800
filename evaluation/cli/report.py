"""`facegate report`."""

from contextlib import suppress
from pathlib import Path

import click

from ..errors import USER_ERRORS, FacegateError
from ..gate.consistency import outdated
from ..gate.results import Results, read_results
from ..gate.shards import merge
from ..report import publish
from .options import config_option, exit_with_verdict, open_config, output_option


@click.command("report")
@click.argument("results", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@config_option
@output_option
def command(results: tuple[Path, ...], config_path: Path | None, output: Path) -> None:
    """Merge shards, render the report, and exit with 0 only if the whole gate passed.

    RESULTS are results.json files, or their folders.
    """
    paths = [path / "results.json" if path.is_dir() else path for path in results]
    try:
        merged = merge({str(path): read_results(path) for path in paths})
    except FacegateError as error:
        if not any(path.resolve().is_relative_to(output.resolve()) for path in paths):
            publish(Results(problems=[str(error)]), output)  # in place of an earlier pass
        raise
    config = open_config(config_path) if config_path else None
    with suppress(*USER_ERRORS):  # a machine that only merges shards needs none
        config = config or open_config(None)
    if config and merged.passed:
        merged = merged.with_problems(*outdated(merged, config))
    exit_with_verdict(publish(merged, output, config), output)
