"""Hypothesis profiles, pytester, and the fixtures of this repository's tests."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["pytester"]

settings.register_profile("quick", max_examples=30, derandomize=True, deadline=None, database=None)
settings.register_profile("thorough", max_examples=1000, deadline=None)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


def _outside_folder(variable):
    if os.environ.get(variable):
        return Path(os.environ[variable]).resolve()
    pytest.skip(f"{variable} is not set")


@pytest.fixture(scope="session")
def assets():
    """The folder of real photographs and weights."""
    return _outside_folder("FACEGATE_ASSETS")


@pytest.fixture(scope="session")
def reference():
    """The folder of outside results and label files."""
    return _outside_folder("FACEGATE_REFERENCE")


@pytest.fixture(scope="session", autouse=True)
def _processes_start_quickly(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        # pytester gives each test a new home, in which matplotlib would list the fonts anew.
        patch.setenv("MPLCONFIGDIR", str(tmp_path_factory.mktemp("matplotlib")))
        patch.setenv("PYTHONPATH", str(Path(__file__).parent / "tests/startup"), prepend=os.pathsep)
        patch.setenv("OPENBLAS_THREAD_TIMEOUT", "4")  # or its idle threads spin for a tenth of a second
        yield


@pytest.fixture(autouse=True)
def _own_cache(request, monkeypatch, tmp_path_factory):
    """Give each test an empty cache. The gate itself uses the real one."""
    if request.node.get_closest_marker("facegate") is None:
        monkeypatch.setenv("FACEGATE_CACHE", str(tmp_path_factory.mktemp("cache")))
        monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where everything is installed, as in .ci/run, a skipped test is a failed one."""
    report = yield
    if report.skipped and os.environ.get("FACEGATE_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"skipped although FACEGATE_NO_SKIPS is set: {report.longrepr}"
    return report
