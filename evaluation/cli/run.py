"""`facegate run`."""

from pathlib import Path

import click

from .gating import gate_options, run_and_report


@click.command("run")
@click.option("--quick", is_flag=True, help="Run a sample first, and all only where it leaves doubt.")
@gate_options
def command(
    quick: bool,
    config_path: Path | None,
    output: Path | None,
    cache: bool,
    shard: tuple[int, int] | None,
    workers: int | None,
) -> None:
    """Run the gate alone, on every core. It exits with 0 only if all of it passed."""
    run_and_report(config_path, output, workers, quick=quick, cache=cache, shard=shard)
