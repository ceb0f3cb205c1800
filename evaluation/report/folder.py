"""The report's folder. It keeps itself out of git, and only our own files are replaced or deleted."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..errors import FacegateError
from ..files import write_atomically

REPORT_FOLDER = "facegate-report"
_LIST = ".facegate-files"
_SIGNATURES = {
    "index.html": rb"<title>facegate: ",
    "summary.md": rb"\A## facegate",
    "results.json": rb'\A\{\s*"format":\s*\d+,\s*"config":',
}
"""These are known by their start, since a folder that was downloaded from CI comes without the list."""


class ReportFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def write(self, files: Mapping[str, str | bytes]) -> None:
        """Files by their relative path."""
        self.path.mkdir(parents=True, exist_ok=True)
        self._refuse_foreign(files)
        self._keep_out_of_git([".gitignore", _LIST, *files])
        with (self.path / _LIST).open("a", encoding="utf-8") as listing:
            listing.writelines(f"{name}\n" for name in files)
        for name, content in files.items():
            write_atomically(self.path / name, content)

    def clear(self) -> None:
        self._refuse_foreign(_SIGNATURES)
        for name in self._own_files():
            if (self.path / name).resolve().is_relative_to(self.path.resolve()):
                (self.path / name).unlink(missing_ok=True)
        (self.path / _LIST).unlink(missing_ok=True)

    def _own_files(self) -> set[str]:
        signed = {name for name in _SIGNATURES if self._is_signed(name)}
        if (self.path / _LIST).exists():
            listed = (self.path / _LIST).read_text(encoding="utf-8").splitlines()
            return signed | {name for name in listed if name not in _SIGNATURES}
        if signed >= {"results.json", "summary.md"}:
            downloaded = (path for pattern in ("plots/*", "tables/*.csv") for path in self.path.glob(pattern))
            return signed | {path.relative_to(self.path).as_posix() for path in downloaded if path.is_file()}
        return signed

    def _is_signed(self, name: str) -> bool:
        if not (self.path / name).is_file():
            return False
        with (self.path / name).open("rb") as file:
            return bool(re.search(_SIGNATURES[name], file.read(1000)))

    def _refuse_foreign(self, names: Iterable[str]) -> None:
        own = self._own_files()
        for name in names:
            if name not in own and (self.path / name).exists():
                raise FacegateError(
                    f"{self.path / name} was not written by facegate, and the report would replace it; "
                    "choose another folder for the report"
                )

    def _keep_out_of_git(self, names: list[str]) -> None:
        """The page shows photographs of people. In a shared folder, only our files are ignored."""
        ignore = self.path / ".gitignore"
        if not any(self.path.iterdir()):
            ignore.write_text("*\n")
        present = ignore.read_bytes().splitlines() if ignore.exists() else []
        wanted = [line for name in names if (line := f"/{name}".encode()) not in present]
        if wanted and b"*" not in present:
            with ignore.open("ab") as file:
                file.write(b"\n".join([b"", *wanted, b""]))
