"""Asking pytest whether it would run a config's gate."""

import subprocess
import sys
from pathlib import Path

from ..config import CONFIG_NAME, Config

_LISTING = f"{__name__.removesuffix('.cli.collection')}.plugin.listing"
_PREFIX = "facegate would gate: "


def why_pytest_misses_the_gate(config: Config) -> str:
    """Empty if a bare `pytest` would run all of it, here or in the config's folder."""
    folder = Path.cwd() if config.folder.is_relative_to(Path.cwd()) else config.folder
    command = [sys.executable, "-P", "-m", "pytest", "--collect-only", "-q", "-p", _LISTING]
    if config.path.name != CONFIG_NAME:
        command.append(f"--facegate-config={config.path}")
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
    if f"{_PREFIX}{config.path.resolve()}" in run.stdout.splitlines():
        return ""
    cause = (
        "no collected module imports TestFaceGate, or pytest's settings skip or deselect it; "
        "`facegate init` writes a module where pytest looks"
    )
    if errors := [
        line[1:].strip() for line in (run.stdout + run.stderr).splitlines() if line.startswith("E ")
    ]:
        cause = f"collecting raised {errors[0]}"
    return f"`pytest` in {folder} would not collect the gate: {cause}"
