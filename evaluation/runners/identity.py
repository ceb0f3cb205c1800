"""What a detector is: for people, in the baseline, and for the cache, as a key."""

import os
import platform
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from ...detectors import Detector, DetectorError
from ...detectors.guest.project_code import Environment, words_of
from ...detectors.python import Python
from ..config import DetectorEntry
from ..errors import USER_ERRORS
from ..files import file_fingerprint, fingerprint, refuse_lfs_file, text_fingerprint
from .unlisted import Clues

_PACKAGE = Path(__file__).parents[2]
_FOLDERS = ("detectors", "distortions", "evaluation")


class HashedFile(NamedTuple):
    name: str
    exact: str
    portable: str
    """The same in a checkout with CRLF. It describes the model, and the cache goes by `exact`."""

    @classmethod
    def of(cls, name: str, path: Path) -> HashedFile:
        exact = file_fingerprint(path)
        return cls(name, exact, text_fingerprint(path) or exact)

    def matches(self, described: str) -> bool:
        """Version 0.1 described every file by its exact hash."""
        return described in (self.portable, self.exact)


@dataclass(frozen=True)
class Identity:
    description: dict[str, Any]
    """Kind, parameters, hashes of files and code, and library versions. It holds no absolute path."""
    key: str
    cacheable: bool
    """Whether its results may be kept between runs."""
    clues: Clues | None = None
    """Of a user's detector that is cacheable, which may depend on files that `key` does not cover."""


def version(distribution: str) -> str:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "not installed"


@cache
def own_code() -> str:
    """A hash of all of facegate's source, wherever in the package it lies, and of the platform."""
    paths = [path for folder in _FOLDERS for path in sorted((_PACKAGE / folder).rglob("*.py"))]
    return fingerprint([platform.machine(), sys.platform, [file_fingerprint(path) for path in paths]])


@cache
def pixel_libraries() -> dict[str, str]:
    """The versions that decide a distorted image's pixels."""
    import cv2
    import numpy
    import PIL

    return {"numpy": numpy.__version__, "opencv": cv2.__version__, "pillow": PIL.__version__}


def identify_built_in(entry: DetectorEntry, folder: Path) -> Identity:
    files = hash_files(entry.settings, folder)
    description = _describe(entry, folder, files)
    return Identity(description, _key(entry, folder, description, [files, own_code()]), cacheable=True)


def identify_python(
    entry: DetectorEntry, folder: Path, files: list[HashedFile], environment: Environment, loaded_at: int
) -> Identity:
    """`environment` is that of the process that has loaded it."""
    assert isinstance(entry.settings, Python)
    modules = {name: Path(path) for name, path in environment.modules.items()}
    code = [HashedFile.of(name, path) for name, path in modules.items()]
    description = _describe(entry, folder, files) | {
        "libraries": environment.libraries,
        "code": {module.name: module.portable for module in code},
    }
    hidden = [files, code, own_code(), repr(entry.settings.cache_parameters()), environment.installed]
    if entry.settings.files is None:
        return Identity(description, _key(entry, folder, description, hidden), cacheable=False)
    folders = sorted({folder, *(path.parent for path in modules.values())})
    if environment.open_ended:
        paths = dict.fromkeys(path for parent in folders for path in _python_files(parent))
        hidden.append([(path.name, file_fingerprint(path)) for path in paths if path.is_file()])
    clues = Clues([*environment.strings, *_words(entry.settings.params)], folders, loaded_at)
    return Identity(description, _key(entry, folder, description, hidden), cacheable=True, clues=clues)


def differs_here(description: dict[str, Any], settings: Detector, folder: Path) -> bool:
    """Whether this machine holds other weights or code than were described. What it lacks is not compared."""
    with suppress(*USER_ERRORS):
        here, files = {file.name: file for file in hash_files(settings, folder)}, description["files"]
        if here.keys() != files.keys() or not all(here[name].matches(files[name]) for name in files):
            return True
    for module, described in description.get("code", {}).items():
        package = folder.joinpath(*module.split("."))
        path = package / "__init__.py" if (package / "__init__.py").is_file() else package.with_suffix(".py")
        if path.is_file() and not HashedFile.of(module, path).matches(described):
            return True
    return False


def same_model(one: dict[str, Any], other: dict[str, Any]) -> bool:
    """Whether two descriptions differ in their libraries at most."""
    return one | {"libraries": None} == other | {"libraries": None}


def differences(before: dict[str, Any], now: dict[str, Any]) -> list[str]:
    """What changed between two descriptions, in words."""
    found = []
    if before["kind"] != now["kind"]:
        found.append(f"kind: {before['kind']} → {now['kind']}")
    words = {"files": "file", "code": "module", "parameters": "parameter", "libraries": "library"}
    for part, word in words.items():
        old, new = before.get(part, {}), now.get(part, {})
        for name in sorted(old.keys() | new.keys()):
            if old.get(name) == new.get(name):
                continue
            if part in ("parameters", "libraries"):
                change = f"{old.get(name, 'unset')} → {new.get(name, 'unset')}"
            elif name not in old:
                change = "added"
            elif name not in new:
                change = "gone"
            else:
                change = "changed"
            found.append(f"{word} {name}: {change}")
    return found


def hash_files(settings: Detector, folder: Path) -> list[HashedFile]:
    """A built-in detector's files go by their bare names, wherever the cache lies."""
    hashed = []
    try:
        for path in settings.weight_files():
            refuse_lfs_file(path)
            name = _name(path, folder) if isinstance(settings, Python) else path.name
            hashed.append(HashedFile.of(name, path))
    except OSError as error:
        raise DetectorError(f"cannot read the weights {error.filename}: {error.strerror}") from error
    return hashed


def _describe(entry: DetectorEntry, folder: Path, files: list[HashedFile]) -> dict[str, Any]:
    return {
        "kind": entry.kind,
        "parameters": _without_paths(entry.settings.parameters(), folder),
        "files": {file.name: file.portable for file in files},
        "libraries": {name: version(name) for name in entry.settings.libraries()},
    }


def _key(entry: DetectorEntry, folder: Path, description: dict[str, Any], hidden: list[Any]) -> str:
    parameters = _without_paths(entry.settings.cache_parameters(), folder)
    return fingerprint([description | {"parameters": parameters}, hidden])


def _python_files(folder: Path) -> Iterator[Path]:
    """The .py files below a folder, outside hidden folders and virtual environments."""
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in sorted(folders) if name[0] != "." and "pyvenv.cfg" not in files]
        yield from (Path(parent, name) for name in sorted(files) if name.endswith(".py"))


def _words(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield from words_of(value)
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _words(item)


def _name(path: Path, folder: Path) -> str:
    return path.relative_to(folder).as_posix() if path.is_relative_to(folder) else path.name


def _without_paths(value: Any, folder: Path) -> Any:
    if isinstance(value, dict):
        return {key: _without_paths(item, folder) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_paths(item, folder) for item in value]
    if isinstance(value, Path) or (isinstance(value, str) and Path(value).is_absolute()):
        return _name(Path(value), folder)
    return value
