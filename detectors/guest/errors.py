"""A detector's errors, and how a user's exception is put into one."""

from __future__ import annotations

import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path


class DetectorError(Exception):
    """A detector cannot be set up or run. The message is complete, and is shown without a traceback."""


@contextmanager
def blamed_on_detector() -> Iterator[None]:
    """Also catches `sys.exit(0)` and `pytest.skip`, either of which could end a run as a success."""
    try:
        yield
    except (DetectorError, KeyboardInterrupt):
        raise
    except BaseException as error:
        raise DetectorError(f"raised {describe(error)}") from error


def describe(error: BaseException) -> str:
    """An exception in one line, with the innermost place in the user's own code."""
    text = f"{type(error).__name__}: {error}".removesuffix(": ")
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        if path.is_file() and is_project_file(path):
            return f"{text} ({path.name}, line {frame.lineno})"
    return text


def is_project_file(path: Path) -> bool:
    """Whether it is neither the standard library's, nor an installed copy, nor facegate's."""
    installed = bool({"site-packages", "dist-packages"} & {*path.parts})
    return not installed and not str(path).startswith(_other_folders())


@cache
def _other_folders() -> tuple[str, ...]:
    library, ours = Path(os.__file__).parent, Path(__file__).parents[2]
    folders = library, library.parent / "DLLs", ours / "detectors", ours / "distortions", ours / "evaluation"
    return tuple(f"{folder}{os.sep}" for folder in folders)
