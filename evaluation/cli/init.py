"""`facegate init`."""

import configparser
import json
import os
import tomllib
from pathlib import Path
from typing import Any, get_args

import click
from jinja2 import Environment, FileSystemLoader

from ..config import CONFIG_NAME
from ..config.dataset import LabelFormat
from ..datasets import detect_format
from ..errors import FacegateError
from ..files import read_text
from ..runners.interpreter import project_interpreter
from .workflow import github_workflow


@click.command("init")
@click.option("--call", metavar="MODULE:NAME", help="Your detector. By default, OpenCV's Haar cascade.")
@click.option(
    "--weights", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="Or else your ONNX file."
)
@click.option(
    "--labels", type=click.Path(exists=True, path_type=Path), help="Without them, agreement is gated."
)
@click.option(
    "--images", type=click.Path(exists=True, file_okay=False, path_type=Path), help="By default, a demo set."
)
@click.option("--format", "label_format", type=click.Choice(get_args(LabelFormat)), help="Of the labels.")
@click.option("--ci", type=click.Choice(["github"]), help="Also write a workflow.")
def command(
    call: str | None,
    weights: Path | None,
    labels: Path | None,
    images: Path | None,
    label_format: str | None,
    ci: str | None,
) -> None:
    """Start a suite in this folder. No file is overwritten."""
    if call and weights:
        raise click.UsageError("give --call or --weights, and not both")
    if labels is None and label_format:
        raise click.UsageError("--format goes with --labels")
    if labels and not label_format:
        label_format = detect_format(labels)
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        trim_blocks=True,
        keep_trailing_newline=True,
        variable_start_string="<<",  # a workflow has braces of its own
        variable_end_string=">>",
    )
    templates.filters["quoted"] = lambda text: json.dumps(text, ensure_ascii=False)
    module = _test_module()
    python = project_interpreter(Path.cwd())
    config = templates.get_template("facegate.toml.in").render(
        call=call,
        weights=weights and weights.as_posix(),
        python=python,
        labels=labels and labels.as_posix(),
        images=images and images.as_posix(),
        format=label_format,
    )
    _create(Path(CONFIG_NAME), config)
    _create(module, templates.get_template("test_module.in").render(python=python))
    if python:
        click.echo(f"note: without facegate, the pytest of {python} skips {module}; gate with `facegate run`")
    if ci:
        workflow = github_workflow(Path(CONFIG_NAME).absolute())
        _create(Path(os.path.relpath(workflow.path)), workflow.text)
        for warning in workflow.warnings:
            click.echo(f"note: {warning}")
    if "TestFaceGate" not in read_text(module):
        raise FacegateError(
            f"{module} does not import TestFaceGate, so the gate would not run; rename it, and init again"
        )
    click.echo("Next: `facegate check`, then `facegate record`, and commit baselines/.")


def _create(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8", newline="\n") as file:
            file.write(text)
        click.echo(f"wrote {path}")
    except FileExistsError:
        click.echo(f"kept {path}, which exists")


def _test_module() -> Path:
    """Where a bare `pytest` finds it. Anywhere else, the other tests would pass without the gate."""
    settings = _pytest_settings()
    folders, patterns = (settings.get(key, []) for key in ("testpaths", "python_files"))
    folders, patterns = (value.split() if isinstance(value, str) else value for value in (folders, patterns))
    existing = [match for folder in folders for match in _matches(folder) if match.is_dir()]
    if folders and not existing and any(_matches(folder) for folder in folders):
        raise FacegateError(
            "pytest's testpaths names only files; add a folder to it, for the gate's test module"
        )
    folder = existing[0] if existing else Path(folders[0]) if folders and "*" not in folders[0] else Path()
    name = next((pattern for pattern in patterns if pattern.count("*") == 1), "test_*.py")
    return folder / name.replace("*", "facegate")


def _matches(pattern: str) -> list[Path]:
    if "*" in pattern:
        return sorted(Path().glob(pattern))
    return [Path(pattern)] if Path(pattern).exists() else []


def _pytest_settings() -> dict[str, Any]:
    """From the first file that has any, in pytest's own order."""
    for name in (
        "pytest.toml",
        ".pytest.toml",
        "pytest.ini",
        ".pytest.ini",
        "pyproject.toml",
        "tox.ini",
        "setup.cfg",
    ):
        if not Path(name).is_file():
            continue
        try:
            if name.endswith(".toml"):
                document = tomllib.loads(read_text(Path(name)))
                settings = document.get("tool", document).get("pytest")
                settings = settings and settings.get("ini_options", settings)
            else:
                parser = configparser.ConfigParser(interpolation=None, strict=False)
                parser.read_string(read_text(Path(name)))
                settings = next(
                    (dict(parser[part]) for part in ("pytest", "tool:pytest") if part in parser), None
                )
        except (tomllib.TOMLDecodeError, configparser.Error) as error:
            raise FacegateError(f"{name}: {error}") from error
        if settings is not None or "pytest" in name:
            return settings or {}
    return {}
