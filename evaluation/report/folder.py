"""The report's folder. It keeps itself out of git, and only files that facegate wrote are ever deleted."""

from collections.abc import Mapping
from pathlib import Path

from ..files import write_atomically

REPORT_FOLDER = "facegate-report"
_LIST = ".facegate-files"


class ReportFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def write(self, files: Mapping[str, str | bytes]) -> None:
        """Files by their relative path."""
        self.path.mkdir(parents=True, exist_ok=True)
        self._keep_out_of_git([".gitignore", _LIST, *files])
        with (self.path / _LIST).open("a", encoding="utf-8") as listing:
            listing.writelines(f"{name}\n" for name in files)
        for name, content in files.items():
            write_atomically(self.path / name, content)

    def clear(self) -> None:
        listing = self.path / _LIST
        if listing.exists():
            for name in listing.read_text(encoding="utf-8").splitlines():
                if (self.path / name).resolve().is_relative_to(self.path.resolve()):
                    (self.path / name).unlink(missing_ok=True)
            listing.unlink(missing_ok=True)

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
