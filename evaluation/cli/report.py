"""`facegate report`."""

from pathlib import Path

import click

from ..config import load_config
from ..errors import FacegateError
from ..gate.execution import merge, outdated
from ..gate.results import Results, read_results
from ..inference import DistortedImages
from ..report import publish
from ..report.ownership import RESULTS
from .options import config_nearby, config_option, output_option, report_verdict
from .status import exit_with


@click.command("report")
@click.argument("results", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@config_option
@output_option
def command(results: tuple[Path, ...], config_path: Path | None, output: Path) -> None:
    """Merge shards, render the report, and exit with 0 only if the whole gate passed.

    RESULTS are results.json files, or their folders.
    """
    paths = [path / RESULTS if path.is_dir() else path for path in results]
    shards = {str(path): read_results(path) for path in paths}
    config = load_config(config_path) if config_path else config_nearby()  # merging shards needs none
    in_place = (output / RESULTS).exists() and any(path.samefile(output / RESULTS) for path in paths)
    if in_place and len(paths) > 1:
        raise FacegateError(
            f"the merged results would replace the shard in {output}; choose another --output"
        )
    try:
        merged = merge(shards)
    except FacegateError as error:
        if not in_place:
            publish(Results(problems=[str(error)]), output)  # in place of an earlier pass
        raise
    images = DistortedImages(config) if config else None
    if images and merged.passed:
        merged = merged.with_problems(*outdated(merged, images))
    exit_with(report_verdict(merged, output, images, keep_results=in_place))
