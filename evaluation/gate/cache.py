"""Results kept on disk, keyed on content.

A shelf is a file of lines: key, checksum, value. Lines are only ever appended, so workers can share it, a
kill costs at most the last one, and a damaged one is simply not there.
"""

import base64
import os
import shutil
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..errors import FacegateError


@dataclass(frozen=True)
class Shelf:
    path: Path

    def read(self) -> dict[str, bytes]:
        entries = {}
        with suppress(OSError):
            for line in self.path.read_bytes().split(b"\n"):
                checksum, _, entry = line.partition(b" ")
                if entry and checksum == self._checksum(entry):
                    key, _, value = entry.partition(b" ")
                    entries[key.decode()] = base64.b64decode(value)
            os.utime(self.path)  # for `prune`
        return entries

    def add(self, key: str, value: bytes) -> None:
        entry = key.encode() + b" " + base64.b64encode(value)
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab", buffering=0) as file:
                file.write(b"\n" + self._checksum(entry) + b" " + entry)
        except OSError as error:
            raise FacegateError(
                f"cannot write to the cache at {self.path.parent}: {error.strerror}; "
                "set FACEGATE_CACHE to another folder, or pass --facegate-no-cache"
            ) from error

    def _checksum(self, entry: bytes) -> bytes:
        """It covers the shelf's name, so that a line in the wrong file does not count."""
        return b"%08x" % zlib.crc32(entry, zlib.crc32(f"{self.path.parent.name}/{self.path.name}".encode()))


def drop(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)


def prune(root: Path, limit: float) -> None:
    """Delete the shelves that were used longest ago, until at most `limit` bytes are left."""
    shelves = []
    for path in root.glob("*/*.shelf"):
        with suppress(OSError):  # another run may be pruning too
            status = path.stat()
            shelves.append((status.st_mtime, status.st_size, path))
    for _, size, path in sorted(shelves, reverse=True):
        limit -= size
        if limit < 0:
            with suppress(OSError):
                path.unlink()
                path.parent.rmdir()
