"""The plugin's command-line options."""

import argparse
from typing import Literal

import pytest

from ..shard import parse_shard


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("facegate", "face-detector release gate")
    group.addoption(
        "--facegate-config", metavar="PATH", help="default: the facegate.toml nearest the test module"
    )
    group.addoption("--facegate-report", metavar="DIR", help="default: facegate-report/ beside the config")
    group.addoption(
        "--facegate-accept",
        metavar="REASON",
        help="with --snapshot-update, also record a detector that regressed or cannot be compared",
    )
    group.addoption(
        "--facegate-quick", action="store_true", help="run a sample first, and all only where it leaves doubt"
    )
    group.addoption(
        "--facegate-no-cache", action="store_true", help="use no detections of earlier runs, keep none"
    )
    group.addoption(
        "--facegate-shard", metavar="I/N", type=_shard, help="run part I of N; see `facegate report`"
    )


def check_options(config: pytest.Config) -> None:
    if config.option.facegate_accept is not None and not was_typed(config, "--facegate-accept"):
        raise pytest.UsageError(
            "--facegate-accept has to be on the command line: from addopts it would accept every later model"
        )
    named = config.option.facegate_config
    if was_typed(config, "--facegate-config") and not (config.invocation_params.dir / named).is_file():
        raise pytest.UsageError(f"--facegate-config names {named}, and there is no such file")


def was_typed(config: pytest.Config, option: str) -> bool:
    """Whether it is on the command line itself, and not in `addopts` or PYTEST_ADDOPTS."""
    return any(str(word).partition("=")[0] == option for word in config.invocation_params.args)


def mode(config: pytest.Config) -> Literal["gate", "record", "record new"]:
    if config.getoption("update_new_snapshots_only", False):
        return "record new"
    if config.getoption("update_snapshots", False):
        return "record"
    return "gate"


def runs_tests(config: pytest.Config) -> bool:
    only_listing = ("collectonly", "setuponly", "showfixtures", "show_fixtures_per_test")
    return not any(config.getoption(name, False) for name in only_listing)


def _shard(text: str) -> tuple[int, int]:
    try:
        return parse_shard(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
