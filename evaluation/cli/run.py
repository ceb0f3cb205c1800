"""`facegate run`."""

from pathlib import Path

import click

from .gating import gate_options, run_and_report


@click.command("run")
@gate_options
def command(
    config_path: Path | None,
    output: Path | None,
    cache: bool,
    shard: tuple[int, int] | None,
    workers: int | None,
) -> None:
    """Run the gate alone, on every core. It exits with 0 only if all of it passed."""
    run_and_report(config_path, output, workers, mode="gate", cache=cache, shard=shard)
