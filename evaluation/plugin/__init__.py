"""The pytest plugin. Until a test module imports `suite.TestFaceGate`, it loads nothing but pytest."""

import pytest

from .cleanup import SnapshotCleanupGuard
from .options import add_options, check_options
from .relay import Relay
from .skipped import SkippedGateGuard


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "facegate: a test of the face-detector gate")
    config.pluginmanager.register(SkippedGateGuard(), "facegate-skipped")
    if hasattr(config.option, "ignore_file_extensions"):
        config.pluginmanager.register(SnapshotCleanupGuard(config), "facegate-cleanup")
    if not hasattr(config, "workerinput"):
        check_options(config)
        config.pluginmanager.register(Relay(config), "facegate-relay")
