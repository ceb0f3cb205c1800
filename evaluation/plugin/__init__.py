"""The pytest plugin. Until a test module imports `suite.TestFaceGate`, it loads nothing but pytest."""

import argparse
import re

import pytest

from .relay import Relay


def _shard(text: str) -> tuple[int, int]:
    parts = re.fullmatch(r"(\d+)/(\d+)", text)
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
        raise argparse.ArgumentTypeError(f"{text!r} is not I/N with I from 1 to N, such as 2/3")
    return int(parts[1]), int(parts[2])


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("facegate", "face-detector release gate")
    group.addoption(
        "--facegate-config", metavar="PATH", help="default: the facegate.toml nearest the test module"
    )
    group.addoption("--facegate-report", metavar="DIR", help="default: facegate-report/ beside the config")
    group.addoption(
        "--facegate-no-cache", action="store_true", help="use no detections of earlier runs, keep none"
    )
    group.addoption(
        "--facegate-shard", metavar="I/N", type=_shard, help="run part I of N; see `facegate report`"
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "facegate: a test of the face-detector gate")
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Relay(config), "facegate-relay")
