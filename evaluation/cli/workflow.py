"""The GitHub Actions workflow that `facegate init --ci github` writes."""

import glob
import json
import os
import re
import shlex
import sys
import tomllib
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ...detectors import KINDS, detector_class
from ...detectors.mxnet.runtime import MXNET_INSTALL
from ...detectors.onnx.session import OnnxDetector
from ..errors import FacegateError
from ..files import read_text, repository_of, slug
from ..runners.interpreter import environment_of
from .installation import Address, installed_address, installed_extras

_USUAL_ENVIRONMENT = PurePosixPath(".venv")
_BARE_NAME = re.compile(r"\s*facegate(?![\w.-])(?!\s*(\[.*\])?\s*@)", re.IGNORECASE)

Table = dict[str, Any]


class Workflow(NamedTuple):
    path: Path
    text: str
    warnings: list[str]
    """What the user must do before it can pass."""


class _Dependencies(NamedTuple):
    """The project's own."""

    folder: str
    """From the config's. pip runs there, since a requirement such as `-e .` starts from where it runs."""
    file: str
    pip_arguments: str
    requirements: list[str]


def github_workflow(config_path: Path) -> Workflow:
    """For a facegate.toml anywhere in a repository. It must be TOML, but need not be complete yet."""
    top = repository_of(config_path.parent) or config_path.parent
    folder = config_path.parent.relative_to(top).as_posix()
    if "${{" in folder or not folder.isprintable():
        raise FacegateError(f"a workflow cannot name the folder {folder!r} as plain text; rename it")
    config = _read_toml(config_path)
    detectors, distortions = _subtables(config, "detectors"), _subtables(config, "distortions")
    address, dependencies = installed_address(), _dependencies(config_path.parent, top)
    extras = installed_extras() | _needed_extras(config)
    if "onnx-gpu" in extras:  # GitHub's standard runners have no GPU
        extras = extras - {"onnx-gpu"} | {"onnx"}
    # Both of these run in facegate's interpreter.
    own_model = any(table.get("kind") == "python" and "python" not in table for table in detectors.values())
    own_distortion = any("call" in table for table in distortions.values())
    environments = [_own_environment(table) for table in detectors.values()]
    environment = next(filter(None, environments), _USUAL_ENVIRONMENT)
    path = _workflow_path(top, folder)

    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
        variable_start_string="<<",  # a workflow has braces of its own
        variable_end_string=">>",
    )
    templates.filters["word"] = lambda value: shlex.quote(str(value))
    text = templates.get_template("github.yml.in").render(
        name=path.stem,
        job=path.stem.removeprefix("face"),
        working_directory=_working_directory(folder),
        report="facegate-report" if folder == "." else f"./{glob.escape(folder)}/facegate-report",
        model_environment=environment,
        quoted_address=json.dumps(address.url if address else ""),
        package=f"facegate[{','.join(sorted(extras))}]" if extras else "facegate",
        mxnet=MXNET_INSTALL if any(table.get("runtime") == "mxnet" for table in detectors.values()) else "",
        python_version=f"{sys.version_info.major}.{sys.version_info.minor}",
        one_environment=own_model or own_distortion,
        dependencies=dependencies,
    )
    made = environment if dependencies else None
    return Workflow(path, text, _address_warnings(address) + _project_warnings(detectors, dependencies, made))


def _working_directory(folder: str) -> str:
    return "" if folder == "." else f"working-directory: {json.dumps(folder, ensure_ascii=False)}"


def _workflow_path(top: Path, folder: str) -> Path:
    """GitHub reads only the top's .github. A second suite in one repository gets a file of its own."""
    usual = top / ".github/workflows/facegate.yml"
    if not usual.is_file():
        return usual
    named = re.search(r'^ {8}(working-directory: ".*")$', read_text(usual), re.MULTILINE)
    if (named[1] if named else "") == _working_directory(folder):
        return usual
    return usual.with_name(f"facegate-{'top' if folder == '.' else slug(folder)}.yml")


def _own_environment(detector: Table) -> PurePosixPath | None:
    """The one that its `python` names, if a workflow can make it in the checkout."""
    python = str(detector.get("python", ""))
    return environment_of(python) if re.fullmatch(r"[\w.][\w./\\ -]*", python) else None


def _read_toml(path: Path) -> Table:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise FacegateError(f"{path}: not valid TOML: {error}") from error


def _table(parent: Table, key: str) -> Table:
    """Empty if it is missing or is no table. `facegate check` explains a wrong config."""
    value = parent.get(key)
    return value if isinstance(value, dict) else {}


def _subtables(config: Table, key: str) -> dict[str, Table]:
    parent = _table(config, key)
    return {name: _table(parent, name) for name in parent}


def _dependencies(start: Path, top: Path) -> _Dependencies | None:
    """The nearest, from the config's folder up to the repository's top."""
    for folder in (start, *start.parents[: len(start.relative_to(top).parts)]):
        relative = PurePosixPath(Path(os.path.relpath(folder, start)).as_posix())
        if (folder / "requirements.txt").is_file():
            # Only names are looked for, so another encoding than UTF-8 does no harm.
            lines = (folder / "requirements.txt").read_text("utf-8-sig", errors="replace").splitlines()
            return _Dependencies(str(relative), "requirements.txt", "-r requirements.txt", lines)
        if (folder / "pyproject.toml").is_file():
            document = _read_toml(folder / "pyproject.toml")
            if "project" in document or "build-system" in document:  # else it holds only tools' settings
                requirements = _table(document, "project").get("dependencies", [])
                return _Dependencies(str(relative), "pyproject.toml", ".", requirements)
    return None


def _needed_extras(config: Table) -> set[str]:
    extras = set()
    for table in _subtables(config, "detectors").values():
        kind, runtime = str(table.get("kind")), table.get("runtime", "onnxruntime")
        if runtime == "onnxruntime" and kind in KINDS and issubclass(detector_class(kind), OnnxDetector):
            extras.add("onnx")
        if kind == "scrfd":
            extras.add("insightface")
    for name, table in _subtables(config, "distortions").items():
        if name == "h264" or "h264" in _table(table, "chain"):
            extras.add("video")
    return extras


def _address_warnings(address: Address | None) -> list[str]:
    if address is None:
        return [
            "This facegate was not installed from an address that CI can fetch, but from a local path, say. "
            "The workflow fails until you set FACEGATE_ADDRESS in it, such as to git+https://HOST/PATH@COMMIT."
        ]
    if address.needs_credentials:
        return [f"The workflow holds no credentials. If {address.url} needs some, add them from a secret."]
    return []


def _project_warnings(
    detectors: dict[str, Table], dependencies: _Dependencies | None, made: PurePosixPath | None
) -> list[str]:
    warnings = []
    for name, table in detectors.items():
        if "python" not in table:
            continue
        if made is None or _own_environment(table) != made:
            warnings.append(
                f"The workflow does not make {table['python']}, in which the detector {name} runs. "
                "Add a step that does."
            )
    if dependencies and any(_BARE_NAME.match(str(line)) for line in dependencies.requirements):
        warnings.append(
            f"{dependencies.file} names facegate without an address. facegate is on no package index, so pip "
            "could fetch a stranger's package by that name. Remove it; the workflow installs facegate itself."
        )
    return warnings
