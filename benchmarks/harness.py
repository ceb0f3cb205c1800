"""A throwaway project on which the benchmarks run whole pytest processes."""

import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

CORES = 2


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    """The peak memory of the largest process."""


class Project:
    def __init__(self, config: str) -> None:
        self._temporary = TemporaryDirectory()
        self.path = Path(self._temporary.name)
        self.config = self.path / "facegate.toml"
        self.config.write_text(config)
        (self.path / "test_gate.py").write_text("from facegate.evaluation.plugin.suite import TestFaceGate")
        shutil.copy(Path(__file__).with_name("models.py"), self.path)

    def run(self, *arguments: str, status: int = 0) -> Run:
        """A Python process, from start to exit."""
        variables = os.environ | {"FACEGATE_CACHE": str(self.path / "cache")}
        with (self.path / "log").open("w") as log:
            start = time.perf_counter()
            process = subprocess.Popen(
                [sys.executable, *arguments], cwd=self.path, env=variables, stdout=log, stderr=log
            )
            _, code, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(code)
        if process.returncode != status:
            raise SystemExit((self.path / "log").read_text()[-3000:])
        return Run(time.perf_counter() - start, usage.ru_maxrss / 1024)

    def pytest(self, *arguments: str, status: int = 0) -> Run:
        return self.run("-m", "pytest", f"-n{CORES}", *arguments, status=status)

    def empty_cache(self) -> None:
        shutil.rmtree(self.path / "cache/detections", ignore_errors=True)

    def results(self) -> dict[str, Any]:
        return json.loads((self.path / "facegate-report/results.json").read_text())


def photographs(count: int) -> str:
    return f'[dataset]\nname = "wider-val"\nsample = {count}\n'


def python_detector(name: str, call: str, more: str = "") -> str:
    return f'[detectors.{name}]\nkind = "python"\ncall = "models:{call}"\n{more}\n'
