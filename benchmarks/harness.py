"""A throwaway project on which the benchmarks run whole pytest processes."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

CORES = 2
FIRST_RECORDING = "--snapshot-update", "--facegate-accept=A stand-in may find no face"
_PROGRAM = "from facegate.evaluation.cli import program; program()"
_RUN_GATE = """
from facegate.evaluation.config import load_config
from facegate.evaluation.gate.run import run_gate
from facegate.evaluation.report import write_report

config = load_config("facegate.toml")
write_report(run_gate(config, quick={quick}), "facegate-report", config)
"""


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

    def run(self, *arguments: str, status: int | None = 0) -> Run:
        """A Python process, from start to exit. It has to end with `status`, if one is given."""
        variables = os.environ | {"FACEGATE_CACHE": str(self.path / "cache")}
        with (self.path / "log").open("w") as log:
            start = time.perf_counter()
            process = subprocess.Popen(
                [sys.executable, *arguments], cwd=self.path, env=variables, stdout=log, stderr=log
            )
            _, code, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(code)
        if status not in (None, process.returncode):
            raise SystemExit((self.path / "log").read_text()[-3000:])
        return Run(time.perf_counter() - start, usage.ru_maxrss / 1024)

    def pytest(self, *arguments: str, status: int | None = 0) -> Run:
        return self.run("-m", "pytest", f"-n{CORES}", *arguments, status=status)

    def facegate(self, *arguments: str, status: int | None = 0) -> Run:
        return self.run("-c", _PROGRAM, *arguments, status=status)

    def interfaces(self, *, quick: bool) -> dict[str, Callable[..., Run]]:
        """The gate, as each interface runs it."""
        return {
            "pytest": partial(self.pytest, *(["--facegate-quick"] if quick else [])),
            "facegate run": partial(self.facegate, "run", *(["--quick"] if quick else [])),
            "Python": partial(self.run, "-c", _RUN_GATE.format(quick=quick)),
        }

    def empty_cache(self) -> None:
        shutil.rmtree(self.path / "cache/detections", ignore_errors=True)

    def results(self) -> dict[str, Any]:
        return json.loads((self.path / "facegate-report/results.json").read_text())


def photographs(count: int) -> str:
    return f'[dataset]\nname = "wider-val"\nsample = {count}\n'


def unseen_photographs() -> str:
    """The 200 that played no part in choosing the rules' constants."""
    return f"[dataset]\nname = 'wider-val'\nonly = '{Path(__file__).parent / 'verdicts/photographs.txt'}'\n"


def python_detector(name: str, call: str, more: str = "") -> str:
    return f'[detectors.{name}]\nkind = "python"\ncall = "models:{call}"\n{more}\n'
