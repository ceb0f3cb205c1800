"""Which code and which packages a user's detector depends on."""

from __future__ import annotations

import ast
import hashlib
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import NamedTuple

from .errors import is_project_file

_IMPORTS_AT_RUN_TIME = re.compile(rb"importlib|__import__|runpy|\bexec\(|sys\.path")
_LONGEST_PATH = 500


class Environment(NamedTuple):
    """Of a process that has loaded its detector."""

    modules: dict[str, str]
    """The paths of the project's modules."""
    open_ended: bool
    """Whether one of them may import by computed names, so that `modules` may lack some."""
    libraries: dict[str, str]
    """The versions of the packages that they import."""
    strings: list[str]
    """The words of their string constants, some of which may name files."""
    installed: list[str]
    """Python's version, and if asked for, a hash of each installed package."""


def describe_environment(*, packages: bool) -> Environment:
    code, installed = _project_code(), []
    versions = {name: getattr(sys.modules.get(name), "__version__", None) for name in sorted(code.packages)}
    if packages:
        from importlib import metadata

        # A RECORD lists a package's files with their hashes, so it tells two builds of one version apart.
        records = {found.read_text("RECORD") or found.version or "" for found in metadata.distributions()}
        installed = sorted(hashlib.sha256(record.encode()).hexdigest()[:16] for record in records)
    return Environment(
        modules={name: str(path) for name, path in sorted(code.modules.items())},
        open_ended=code.open_ended,
        libraries={name: version for name, version in versions.items() if isinstance(version, str)},
        strings=sorted(code.strings),
        installed=[sys.version, *installed],
    )


@dataclass
class _ProjectCode:
    """The modules that are neither the standard library's nor installed copies. Editable installs count."""

    modules: dict[str, Path] = field(default_factory=dict)
    packages: set[str] = field(default_factory=set)
    """The other top-level names that they import."""
    strings: set[str] = field(default_factory=set)
    open_ended: bool = False


def _project_code() -> _ProjectCode:
    """Every project module that this process has loaded, and every one that their source imports."""
    code, seen = _ProjectCode(), {"__main__"}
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
        if (
            spec is None
            or not spec.has_location
            or spec.origin is None
            or not is_project_file(Path(spec.origin))
        ):
            continue
        path = code.modules[name] = Path(spec.origin)
        if path.suffix == ".py":
            source = path.read_bytes()
            code.open_ended |= bool(_IMPORTS_AT_RUN_TIME.search(source))
            nodes = _nodes(source)
            code.strings.update(_strings(nodes))
            waiting += [(imported, True) for imported in _imports(nodes, spec.parent or "")]
    code.packages -= {*code.modules, *getattr(sys, "stdlib_module_names", ())}
    return code


def _nodes(source: bytes) -> list[ast.AST]:
    try:
        return list(ast.walk(ast.parse(source)))
    except SyntaxError:  # it will say so itself if it is ever imported
        return []


def _strings(nodes: list[ast.AST]) -> Iterator[str]:
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
            yield from words_of(node.value)


def words_of(text: str) -> list[str]:
    """Those that could be a path, also in a command line. The whole text is one: paths may have spaces."""
    words = [text, *re.split(r"[\s='\"]+", text)]
    return [word for word in words if 0 < len(word) <= _LONGEST_PATH and word.isprintable()]


def _imports(nodes: list[ast.AST], package: str) -> Iterator[str]:
    depth = len(package.split(".")) if package else 0
    for node in nodes:
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.level <= depth:
            base = resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{base}.{alias.name}" for alias in node.names]
        for parts in (name.split(".") for name in names):
            yield from (".".join(parts[: last + 1]) for last in range(len(parts)))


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
