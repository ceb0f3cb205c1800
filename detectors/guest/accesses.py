"""The files that Python code opens in a detector's process. What native code opens cannot be seen here."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any

from .errors import is_project_file


class AccessWatcher:
    def __init__(self) -> None:
        self._opened: list[tuple[str, int]] = []
        sys.addaudithook(self._note)

    def take(self) -> dict[str, list[str]]:
        """The absolute paths that were read, written and appended to since the last call."""
        taken: dict[str, list[str]] = {"read": [], "written": [], "appended": []}
        opened, self._opened = self._opened, []
        for path, flags in set(opened):
            if "__pycache__" in path or not is_project_file(Path(path)):
                continue
            if flags & os.O_APPEND:
                taken["appended"].append(path)
            elif flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
                taken["written"].append(path)
            else:
                taken["read"].append(path)
        return taken

    def _note(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(arguments[0], (str, bytes, os.PathLike)):
            self._opened.append((os.path.abspath(os.fsdecode(arguments[0])), arguments[2]))
