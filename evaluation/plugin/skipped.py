"""A gate whose module is skipped on import, as by `importorskip`, fails. It can still be deselected."""

import re
from collections.abc import Generator
from pathlib import Path
from typing import NoReturn

import pytest

_IMPORT_OF_THE_GATE = re.compile(rb"^\s*from facegate\.evaluation\.plugin\.suite import ", re.MULTILINE)


class SkippedGate(pytest.Item):
    reason = ""

    def runtest(self) -> NoReturn:
        pytest.fail(f"The gate did not run, because its module was skipped. {self.reason}", pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class SkippedGateGuard:
    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if not report.skipped or not _holds_the_gate(collector.path):
            return report
        item = SkippedGate.from_parent(collector, name="TestFaceGate")
        item.reason = str(report.longrepr[-1] if isinstance(report.longrepr, tuple) else report.longrepr)
        item.add_marker("facegate")
        return pytest.CollectReport(report.nodeid, "passed", None, [item])


def _holds_the_gate(path: Path) -> bool:
    """A skip in a conftest.py takes its whole folder along."""
    files = path.rglob("*.py") if path.is_dir() else [path]
    return any(file.is_file() and _IMPORT_OF_THE_GATE.search(file.read_bytes()) for file in files)
