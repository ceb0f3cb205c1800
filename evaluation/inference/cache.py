"""Results kept on disk, keyed on content.

A cache file has one entry per line: checksum, key, value. Lines are only ever appended, so workers can share
the file, a kill costs at most the last line, and a damaged line is simply not there.
"""

import base64
import os
import re
import zlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import BaseFileLock, FileLock

from ...detectors.assets import cache_folder
from ...distortions import CLEAN
from ..config import Config
from ..errors import FacegateError
from ..files import fingerprint
from ..runners.identity import own_code, pixel_libraries

_NAME = re.compile(r"[0-9a-f]{16}\.(cache|accesses)")


@dataclass(frozen=True)
class CacheFile:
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
                "set FACEGATE_CACHE to another folder, or run without the cache"
            ) from error

    def delete(self) -> None:
        """Only if a checksum shows it to be ours: FACEGATE_CACHE may name a folder with other files."""
        if _NAME.fullmatch(self.path.name) and self.read():
            self.path.unlink(missing_ok=True)

    @cached_property
    def name(self) -> str:
        return f"{self.path.parent.name}-{self.path.stem}"

    def _checksum(self, entry: bytes) -> bytes:
        """It covers the file's name, so that a line in the wrong file does not count."""
        return b"%08x" % zlib.crc32(entry, zlib.crc32(self.name.encode()))


class Cache:
    """`scratch` is a folder that the workers of one run share, and that no later run uses.

    Without `lasting`, everything is kept there.
    """

    def __init__(self, config: Config, scratch: Path, *, lasting: bool) -> None:
        self._config = config
        self.scratch, self.lasting = scratch, lasting
        self._root = cache_folder().absolute() / "detections"

    def file(self, owner: str, distortion: str, level: float, *, lasting: bool = True) -> CacheFile:
        """Where `owner` keeps its results for a level. Levels that change nothing share that of `clean`."""
        chosen = self._config.distortion(distortion)
        if chosen.is_identity(level):
            chosen, level = CLEAN, 0
        libraries = pixel_libraries() | chosen.libraries()
        name = fingerprint(
            [chosen.name, chosen.definition, level, self._config.gate.seed, own_code(), libraries]
        )
        root = self._root if lasting and self.lasting else self.scratch
        return CacheFile(root / owner / f"{name}.cache")

    def accesses(self, owner: str) -> CacheFile:
        """Where `owner` keeps the names of the files that it opened."""
        return CacheFile(self._root / owner / f"{owner}.accesses")

    def lock(self, name: str) -> BaseFileLock:
        """A worker that wants the same results waits for them, and does not repeat the work."""
        return FileLock(self.scratch / f"{name}.lock")

    def drop(self, owner: str) -> None:
        for path in (self._root / owner).glob("*"):
            CacheFile(path).delete()

    def prune(self) -> None:
        """Delete the files that were used longest ago, until the rest fit the config's bound."""
        if not self.lasting:
            return
        files = []
        for path in self._root.glob("*/*"):
            with suppress(OSError):  # another run may be pruning too
                if _NAME.fullmatch(path.name):
                    status = path.stat()
                    files.append((status.st_mtime, status.st_size, path))
        room = self._config.gate.cache_mb * 1e6
        for _, size, path in sorted(files, reverse=True):
            room -= size
            if room < 0:
                with suppress(OSError):
                    CacheFile(path).delete()
                    path.parent.rmdir()
