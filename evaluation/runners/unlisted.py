"""The files that a user's detector may depend on, whether or not `files` lists them.

What its Python code opens is seen. What native code or a child process opens is not, so every file of the
project counts that could hold weights, and so does any other that the detector names. These hashes are only
for the cache: they take in too much to say whether two machines have the same model.
"""

import os
import re
import stat
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ...detectors.assets import cache_folder
from ..config import Config
from ..files import file_fingerprint, fingerprint, repository_of, starts_as_binary

_LOGS = {"log", "out", "err"}
_ORDINARY_KINDS = {
    "code": "py pyc pyi ipynb sh bat ps1 c cc cpp h hpp cu rs go java js ts css lock in orig bak swp tmp",
    "text": "md rst txt tex html htm pdf doc docx pptx xlsx csv tsv json jsonl toml ini yaml yml xml ambr",
    "pictures": "jpg jpeg png bmp gif webp tif tiff heic heif avif ppm pgm svg ico",
    "videos": "mp4 m4v mov avi mkv webm",
    "archives": "zip tar gz tgz xz bz2 whl",
}
_ORDINARY = {*_LOGS, *" ".join(_ORDINARY_KINDS.values()).split()}
"""Endings of files that count only if the detector opens or names them. Any other may be weights."""
_TOOL_FOLDERS = {
    ".git",
    ".hg",
    ".svn",
    ".dvc",
    ".idea",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
    "__pycache__",
    "node_modules",
    "site-packages",
}
_ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
_HASHED_BYTES, _HASHED_FILES = 256 << 20, 2000
"""About a second's work. Further files go by their size and times, which a new checkout changes."""
_SETTINGS_BYTES = 1 << 20
_PATH_IN_TEXT = re.compile(r"[\w.~/\\-]+")


class Accesses(NamedTuple):
    """The paths that a detector's Python code has opened."""

    read: frozenset[str] = frozenset()
    written: frozenset[str] = frozenset()
    appended: frozenset[str] = frozenset()

    def joined(self, *others: Accesses) -> Accesses:
        return Accesses(*(frozenset().union(*paths) for paths in zip(self, *others, strict=True)))


class Clues(NamedTuple):
    """Where a loaded detector may look for files."""

    strings: list[str]
    """Those in its code and its parameters."""
    folders: list[Path]
    """Of its modules."""
    loaded_at: int
    """When it began to load, in nanoseconds."""


class UnlistedFiles:
    """Each file is looked at once, so one instance is for one run."""

    def __init__(self, config: Config, clues: Clues) -> None:
        self._config, self._clues = config, clues
        self._folder = os.path.realpath(config.folder)
        top = repository_of(Path(self._folder))
        self._roots = [str(top) if top and top != Path.home() else self._folder]
        for folder in sorted(map(self._absolute, clues.folders)):
            if not self._in_project(folder):
                self._roots.append(folder)
        self._paths_in_code = self._paths_among(clues.strings)
        self._marks: dict[str, str] = {}
        self._named_by_read: dict[frozenset[str], set[str]] = {}

    def relevant(self, opened: Accesses) -> Accesses:
        """Those that can change `state`, by names that hold in another checkout too."""
        read, written, appended = (set(map(self._absolute, paths)) for paths in opened)
        near = {path for path in read | written if self._in_project(path) or path in self._paths_in_code}
        read = {path for path in read if path in near or (_may_be_weights(path) and path not in written)}
        written = {path for path in written & near if _ending(path) not in _LOGS}
        appended = {path for path in appended if path in read or _ending(path) not in _LOGS}
        return Accesses(*(frozenset(map(self._name, paths)) for paths in (read, written, appended)))

    def state(self, accesses: Accesses) -> str:
        """A hash of all that a detector with these accesses may depend on."""
        read, written, appended = ({os.path.join(self._roots[0], name) for name in one} for one in accesses)
        # What it writes is its output, unless it reads it too. But weights that it downloads are an input.
        paths = (read | self._possible_weights | (self._named(frozenset(read)) - written)) - appended
        statuses = {}
        for path in paths:
            with suppress(OSError, ValueError):
                if stat.S_ISREG((status := os.stat(path)).st_mode):
                    statuses[path] = status
        marks, room = dict.fromkeys(accesses.read, "absent"), _HASHED_BYTES
        for count, path in enumerate(sorted(statuses, key=lambda path: (statuses[path].st_size, path))):
            room -= statuses[path].st_size
            if path not in self._marks:
                by_content = room >= 0 and count < _HASHED_FILES
                self._marks[path] = self._mark(path, statuses[path], by_content, is_its_own=path in written)
            marks[self._name(path)] = self._marks[path]
        return fingerprint(marks)

    def _mark(self, path: str, status: os.stat_result, by_content: bool, *, is_its_own: bool) -> str:
        times = status.st_mtime_ns, status.st_ctime_ns
        if not is_its_own and any(self._clues.loaded_at < one <= time.time_ns() for one in times):
            return uuid.uuid4().hex  # it may have loaded the file as it was before
        if by_content:
            with suppress(OSError):
                return file_fingerprint(Path(path))
        return repr((status.st_size, *times))

    @cached_property
    def _files(self) -> dict[str, list[str]]:
        """The project's, by their folders."""
        found, seen = {}, {os.path.realpath(cache_folder() / part) for part in ("detections", "downloads")}
        for root in self._roots:
            for parent, folders, files in os.walk(root, followlinks=True):
                real = os.path.realpath(parent)
                leads_back = (root + os.sep).startswith(real.rstrip(os.sep) + os.sep)
                is_environment = not _ENVIRONMENT_MARKS.isdisjoint([*folders, *files])
                if real in seen or (parent != root and (leads_back or is_environment)):
                    folders.clear()
                    continue
                seen.add(real)
                folders[:] = sorted(set(folders) - _TOOL_FOLDERS)
                found[parent] = files
        return found

    @cached_property
    def _possible_weights(self) -> set[str]:
        paths = (os.path.join(parent, name) for parent, names in self._files.items() for name in names)
        return set(filter(_may_be_weights, paths))

    def _named(self, read: frozenset[str]) -> set[str]:
        """The files that the detector's strings name: by a path, a name, the end of one, or their folder."""
        if read in self._named_by_read:
            return self._named_by_read[read]
        strings = {*self._clues.strings, *_words_in_settings(read)}
        named = self._paths_among(strings)
        words = {text.replace("\\", "/").rstrip("/").rpartition("/")[2] for text in strings}
        names = words | {name for name in map(os.path.basename, os.environ.values()) if _ending(name)}
        # "*.xml", "{}.xml" and f"{size}_faces.xml" leave the end of a name.
        tails = (re.split(r"[*}]|%[sd]", word)[-1] for word in words)
        ends = tuple(tail for tail in tails if re.fullmatch(r"([_-][\w.-]*)?\.\w+", tail))
        for parent, files in self._files.items():
            if (parent + os.sep).startswith(self._data_folders):
                chosen = names.intersection(files)
            elif os.path.basename(parent) in words and parent not in (self._folder, *self._roots):
                chosen = files
            else:
                chosen = [name for name in files if name in names or name.endswith(ends)]
            named.update(os.path.join(parent, name) for name in chosen)
        named = {path for path in named if _ending(path) not in _LOGS}
        return self._named_by_read.setdefault(read, named)

    def _paths_among(self, strings: Iterable[str]) -> set[str]:
        """These may lead out of the project."""
        texts = (text for text in strings if re.search(r"[/\\]", text) and _ending(text))
        return {self._absolute(os.path.expanduser(text)) for text in texts}

    @cached_property
    def _data_folders(self) -> tuple[str, ...]:
        """The dataset's, the baselines' and the reports'."""
        dataset = self._config.dataset
        given = (
            dataset.images,
            dataset.labels,
            self._config.gate.baselines,
            cache_folder().absolute() / "assets",
        )
        folders = [self._absolute(path) for path in given if path]
        for parent, files in self._files.items():
            if "results.json" in files and "summary.md" in files:
                folders += [parent, *(os.path.join(parent, name) for name in ("plots", "tables", "cases"))]
        return tuple(folder + os.sep for folder in folders if not Path(self._folder).is_relative_to(folder))

    def _absolute(self, path: str | Path) -> str:
        """The config's folder may be known by a link as well. Other links stay, as they may be changed."""
        relative = os.path.join(path, "").removeprefix(os.path.join(self._config.folder, ""))
        return os.path.normpath(os.path.join(self._folder, relative))

    def _in_project(self, path: str) -> bool:
        return any((path + os.sep).startswith(root + os.sep) for root in self._roots)

    def _name(self, path: str) -> str:
        return path.removeprefix(self._roots[0] + os.sep)


def _ending(path: str) -> str:
    stem, _, ending = path.rpartition(os.sep)[2].rpartition(".")
    return ending.lower() if stem else ""


def _may_be_weights(path: str) -> bool:
    """An ONNX file's external data often has no ending."""
    if ending := _ending(path):
        return ending not in _ORDINARY
    with suppress(OSError, ValueError):
        is_hidden = os.path.basename(path).startswith(".")
        return not is_hidden and os.path.isfile(path) and starts_as_binary(Path(path))
    return False


def _words_in_settings(paths: Iterable[str]) -> Iterator[str]:
    """A detector's own settings file may be what names its weights."""
    for path in paths:
        if _ending(path) in {"json", "toml", "yaml", "yml", "ini", "cfg", "txt", ""}:
            with suppress(OSError, ValueError):
                if os.path.isfile(path) and os.path.getsize(path) <= _SETTINGS_BYTES:
                    yield from _PATH_IN_TEXT.findall(Path(path).read_text(encoding="utf-8"))
