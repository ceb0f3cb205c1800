"""`facegate record`."""

from pathlib import Path

import click

from .gating import gate_options, run_and_report


@click.command("record")
@click.option(
    "--accept",
    metavar="REASON",
    help="Also record a detector that regressed or cannot be compared. The baseline keeps the reason.",
)
@gate_options
def command(
    accept: str | None,
    config_path: Path | None,
    output: Path | None,
    cache: bool,
    shard: tuple[int, int] | None,
    workers: int | None,
) -> None:
    """Record the baselines of each detector that is no worse than its old ones."""
    run_and_report(config_path, output, workers, mode="record", accept=accept, cache=cache, shard=shard)
