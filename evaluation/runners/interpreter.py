"""Finding the interpreter that a project's model runs in, on whichever system its config was written."""

import os
import sys
from contextlib import suppress
from pathlib import Path, PurePosixPath, PureWindowsPath

from ...detectors import DetectorError
from ...detectors.python import Python
from ..files import repository_of

_USUAL_FOLDERS = (".venv", "venv", "env")
_PLACES = ("bin/python", "Scripts/python.exe", "python.exe")
"""In an environment: on POSIX, in a virtual one on Windows, and in conda's there."""


def project_interpreter(folder: Path) -> str | None:
    """For a detector's `python`, relative to `folder` if in the repository. None if it is facegate's own."""
    candidates = [folder / name for name in _USUAL_FOLDERS if (folder / name / "pyvenv.cfg").is_file()]
    if os.environ.get("VIRTUAL_ENV"):
        candidates.append(Path(os.environ["VIRTUAL_ENV"]))
    elif os.environ.get("CONDA_PREFIX") and os.environ.get("CONDA_DEFAULT_ENV") != "base":
        candidates.append(Path(os.environ["CONDA_PREFIX"]))
    if not candidates or candidates[0].resolve() == Path(sys.prefix).resolve():
        return None
    for place in _PLACES:
        interpreter = candidates[0] / place
        if not interpreter.is_file():
            continue
        if interpreter.is_relative_to(repository_of(folder) or folder):
            return Path(os.path.relpath(interpreter, folder)).as_posix()
        return interpreter.as_posix()
    return None


def environment_of(python: str) -> PurePosixPath | None:
    """The folder of the environment whose interpreter it names, in either system's way."""
    path = PurePosixPath(python.replace("\\", "/"))
    if not path.name.lower().startswith("python"):
        return None
    if path.parent.name.lower() in ("bin", "scripts"):
        return path.parent.parent
    return path.parent if path.parent.name and path.suffix.lower() == ".exe" else None


def find_interpreter(settings: Python, folder: Path) -> Path | None:
    """The one that `python` names, or else what stands for it on this system."""
    try:
        return settings.interpreter()
    except DetectorError:
        for python in _counterparts(settings.python or "", folder):
            with suppress(DetectorError):
                return settings.model_copy(update={"python": python}).interpreter()
        raise


def _counterparts(python: str, folder: Path) -> list[str]:
    is_foreign = python.startswith("/") if sys.platform == "win32" else bool(PureWindowsPath(python).drive)
    if is_foreign:  # an environment outside the project, which was active when `init` ran
        return [found] if (found := project_interpreter(folder)) else []
    environment = environment_of(python)
    if environment is None:
        return []
    # Only the other system's places: a missing bin/python3.12 is no reason to run the bin/python beside it.
    places = _PLACES[1:] if PureWindowsPath(python).parent.name == "bin" else _PLACES[:1]
    return [f"{environment}/{place}" for place in places]
