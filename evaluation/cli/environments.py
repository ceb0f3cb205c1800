"""Finding the virtual environment that a project's model runs in."""

import os
import sys
from pathlib import Path

_USUAL_FOLDERS = (".venv", "venv", "env")


def project_interpreter(folder: Path) -> str | None:
    """For a detector's `python`, relative to `folder` where it can be. None if that is facegate's own."""
    candidates = [folder / name for name in _USUAL_FOLDERS if (folder / name / "pyvenv.cfg").is_file()]
    if os.environ.get("VIRTUAL_ENV"):
        candidates.append(Path(os.environ["VIRTUAL_ENV"]))
    elif os.environ.get("CONDA_PREFIX") and os.environ.get("CONDA_DEFAULT_ENV") != "base":
        candidates.append(Path(os.environ["CONDA_PREFIX"]))
    if not candidates or candidates[0].resolve() == Path(sys.prefix).resolve():
        return None
    for name in "bin/python", "Scripts/python.exe", "python.exe":
        interpreter = candidates[0] / name
        if not interpreter.is_file():
            continue
        if interpreter.is_relative_to(folder):
            return interpreter.relative_to(folder).as_posix()
        return interpreter.as_posix()
    return None
