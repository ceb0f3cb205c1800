"""The report's folder. It keeps itself out of git, and only our own files are replaced or deleted."""

import os
import sys
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from ..errors import FacegateError
from ..files import write_atomically
from .ownership import LIST, PAGE, RESULTS, SUMMARY, content_hash, is_plain_file, own_files

REPORT_FOLDER = "facegate-report"
_ESSENTIAL = (RESULTS, SUMMARY, PAGE)


class ReportFolder:
    """Files go by their relative path."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._own = own_files(path)
        self._held_a_report = RESULTS in self._own or is_plain_file(path, LIST)

    def is_taken(self, name: str) -> bool:
        """Whether writing it would replace a file of the user's, or lead out of the folder by a link."""
        if name in self._own:
            return False
        subfolder = (self.path / name).parent
        if subfolder != self.path and (subfolder.is_symlink() or subfolder.is_file()):
            return True
        return os.path.lexists(self.path / name)

    def refuse_taken(self, names: Iterable[str]) -> None:
        """Where there was a report before, an edited plot or table is only left alone."""
        for name in names:
            if self.is_taken(name) and (name in _ESSENTIAL or not self._held_a_report):
                raise FacegateError(
                    f"{self.path / name} was not written by facegate, or was changed since, and the report "
                    "would replace it; move it, or choose another folder for the report"
                )

    def write(self, files: Mapping[str, str | bytes]) -> None:
        self.refuse_taken(files)
        free = {}
        for name, content in files.items():
            if self.is_taken(name):
                print(
                    f"facegate: {self.path / name} may be yours, so it is not part of this report",
                    file=sys.stderr,
                )
            else:
                free[name] = content
        self._keep_out_of_git([LIST, *free])
        hashes = {name: content_hash(content) for name, content in free.items()}
        self._write_list([*self._own.items(), *hashes.items()])  # after a kill, a file has either hash
        for name, content in free.items():
            write_atomically(self.path / name, content)
        self._own |= hashes

    def clear(self, *, keep: Collection[str] = ()) -> None:
        self.refuse_taken(name for name in _ESSENTIAL if name not in keep)
        if not self._own:
            return
        self._keep_out_of_git([LIST])
        self._write_list(self._own.items())  # results.json may be all that names the others
        for name in self._own.keys() - keep:
            (self.path / name).unlink(missing_ok=True)
            del self._own[name]
        self._write_list(self._own.items())

    def _write_list(self, hashes: Iterable[tuple[str, str]]) -> None:
        write_atomically(self.path / LIST, "".join(f"{noted} {name}\n" for name, noted in hashes))

    def _keep_out_of_git(self, names: list[str]) -> None:
        """The page shows photographs of people. In any folder but our own, only our files are ignored."""
        ignore = self.path / ".gitignore"
        if self.path.name == REPORT_FOLDER and not self.path.exists():
            write_atomically(ignore, "*\n")
        elif not os.path.lexists(ignore):
            write_atomically(ignore, "/.gitignore\n")
        if ignore.is_symlink():  # git does not follow it either
            print(f"facegate: {ignore} is a link, so git does not ignore the report", file=sys.stderr)
            return
        text = ignore.read_bytes()
        present = text.splitlines()
        wanted = [line for name in names if (line := f"/{name}".encode()) not in present]
        if wanted and b"*" not in present:
            with ignore.open("ab") as file:
                file.write((b"" if text.endswith(b"\n") else b"\n") + b"\n".join(wanted) + b"\n")
