"""What several commands share."""

from pathlib import Path

import click

from ..config import Config, find_config, load_config

config_option = click.option(
    "--config",
    "config_path",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="By default, the facegate.toml in this folder or above it.",
)


def open_config(path: Path | None) -> Config:
    return load_config(path or find_config(Path()))
