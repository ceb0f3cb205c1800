"""Importing a user's callable, and finding the code that it depends on."""

import ast
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, reduce
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType
from typing import Annotated, Any

from pydantic import AfterValidator

from .base import DetectorError

_IMPORTS_AT_RUN_TIME = re.compile(rb"importlib|__import__|runpy|\bexec\(|sys\.path")


def _check_call(call: str) -> str:
    if not re.fullmatch(r"\w[\w.]*:[\w.]+", call) or ".py:" in call:
        raise ValueError('it must read "module:name", as in "my_model:detect"')
    return call


Call = Annotated[str, AfterValidator(_check_call)]


def describe(error: BaseException) -> str:
    """An exception in one line, with the innermost place in the user's own code."""
    text = f"{type(error).__name__}: {error}".removesuffix(": ")
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        if path.is_file() and not _installed(path) and not _is_ours(path):
            return f"{text} ({path.name}, line {frame.lineno})"
    return text


def import_callable(call: str, folder: Path) -> Callable[..., Any]:
    module, name = call.split(":")
    if sys.path[:1] != [str(folder)]:
        sys.path.insert(0, str(folder))
    try:
        found: Any = reduce(getattr, name.split("."), import_module(module))
    except (Exception, SystemExit) as error:
        raise DetectorError(f"cannot import {call!r} from {folder}: {describe(error)}") from error
    if not callable(found):
        raise DetectorError(f"{call!r} is a {type(found).__name__}, which cannot be called")
    return found


def run_project_code_from_source() -> None:
    """For this whole process. Python trusts old bytecode if an edit kept a file's size and time."""
    usual = SourceFileLoader.get_code

    def get_code(self: SourceFileLoader, fullname: str) -> CodeType | None:
        path = Path(self.path)
        if _installed(path) or _is_ours(path):
            return usual(self, fullname)
        return self.source_to_code(path.read_bytes(), self.path)

    SourceFileLoader.get_code = get_code


@dataclass
class ProjectCode:
    """The modules that are neither the standard library's nor installed copies. Editable installs count."""

    modules: dict[str, Path] = field(default_factory=dict)
    packages: set[str] = field(default_factory=set)
    """The other top-level names that they import."""
    open_ended: bool = False
    """Whether one of them may import by computed names, so that `modules` may lack some."""


def project_code() -> ProjectCode:
    """Every project module that this process has loaded, and every one that their source imports."""
    code, seen = ProjectCode(), {"__main__"}
    waiting = [(name, False) for name in sys.modules]
    while waiting:
        name, by_project = waiting.pop()
        if by_project:
            code.packages.add(name.partition(".")[0])
        if name in seen or name.partition(".")[0] == "facegate":
            continue
        seen.add(name)
        try:
            spec = _locate(name)
        except (ImportError, KeyError, ValueError):
            code.open_ended |= by_project
            continue
        if spec is None or not spec.has_location or spec.origin is None or _installed(Path(spec.origin)):
            continue
        path = code.modules[name] = Path(spec.origin)
        if path.suffix == ".py":
            source = path.read_bytes()
            code.open_ended |= bool(_IMPORTS_AT_RUN_TIME.search(source))
            waiting += [(imported, True) for imported in _imports(source, spec.parent or "")]
    code.packages -= {*code.modules, *sys.stdlib_module_names}
    return code


def python_files(folder: Path) -> Iterator[Path]:
    """The .py files below a folder, outside hidden folders and virtual environments."""
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in sorted(folders) if name[0] != "." and "pyvenv.cfg" not in files]
        yield from (Path(parent, name) for name in sorted(files) if name.endswith(".py"))


def _imports(source: bytes, package: str) -> Iterator[str]:
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except SyntaxError:  # it will say so itself if it is ever imported
        return
    for node in nodes:
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.level <= len(package.split(".")) * bool(package):
            base = resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{base}.{alias.name}" for alias in node.names]
        for parts in (name.split(".") for name in names):
            yield from (".".join(parts[: depth + 1]) for depth in range(len(parts)))


def _locate(name: str) -> ModuleSpec | None:
    """Like `find_spec`, but imports no parent package."""
    if name in sys.modules:
        spec = getattr(sys.modules[name], "__spec__", None)
        return spec if isinstance(spec, ModuleSpec) else None
    parent = name.rpartition(".")[0]
    if not parent:
        return find_spec(name)
    package = _locate(parent)
    folders = package.submodule_search_locations if package else None
    return PathFinder.find_spec(name, folders) if folders else None


def _installed(path: Path) -> bool:
    return bool({"site-packages", "dist-packages"} & {*path.parts}) or str(path).startswith(
        _standard_library()
    )


def _is_ours(path: Path) -> bool:
    return any(path.is_relative_to(Path(__file__).parents[1] / part) for part in ("detectors", "evaluation"))


@cache
def _standard_library() -> tuple[str, ...]:
    library = Path(os.__file__).parent
    return f"{library}{os.sep}", f"{library.parent / 'DLLs'}{os.sep}"
