"""Importing what a config's `call` names."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from functools import partial, reduce
from importlib import import_module
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

from .errors import DetectorError, describe, is_project_file


def import_callable(call: str, folder: Path) -> Callable[..., Any]:
    found = _import(call, folder)
    if not callable(found):
        raise DetectorError(f"{call!r} is a {type(found).__name__}, which cannot be called")
    return found


def build_callable(call: str, folder: Path, params: dict[str, Any]) -> Callable[..., Any]:
    """A class, or the class of a method, is built with `params`. A function gets them with each call."""
    target = import_callable(call, folder)
    owner_call, _, name = call.rpartition(".")
    owner = _import(owner_call, folder) if ":" in owner_call else None
    try:
        if isinstance(target, type):
            function = target(**params)
        elif isinstance(owner, type) and _needs_instance(owner, name):
            function = getattr(owner(**params), name)
        else:
            function = partial(target, **params)
    except Exception as error:
        raise DetectorError(f"building {call!r} raised {describe(error)}") from error
    if not callable(function):
        raise DetectorError(f'the class {call!r} has no __call__; name its method, as in "{call}.detect"')
    return function


def run_project_code_from_source() -> None:
    """For this whole process. Python trusts old bytecode if an edit kept a file's size and time."""
    usual = SourceFileLoader.get_code

    def get_code(self: SourceFileLoader, fullname: str) -> CodeType | None:
        if not is_project_file(Path(self.path)):
            return usual(self, fullname)
        return self.source_to_code(Path(self.path).read_bytes(), self.path)

    SourceFileLoader.get_code = get_code


def _import(call: str, folder: Path) -> Any:
    module, name = call.split(":")
    if sys.path[:1] != [str(folder)]:
        sys.path.insert(0, str(folder))
    try:
        return reduce(getattr, name.split("."), import_module(module))
    except (Exception, SystemExit) as error:
        raise DetectorError(f"cannot import {call!r} from {folder}: {describe(error)}") from error


def _needs_instance(owner: type, name: str) -> bool:
    return not isinstance(inspect.getattr_static(owner, name), (staticmethod, classmethod))
