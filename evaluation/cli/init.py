"""`facegate init`."""

import configparser
import json
import tomllib
from pathlib import Path
from typing import Any, get_args

import click
from jinja2 import Environment, FileSystemLoader

from ..config.dataset import LabelFormat
from ..errors import FacegateError
from ..files import read_text

_FORMAT_OF_SUFFIX = {".csv": "csv", ".tsv": "csv", ".json": "coco"}


@click.command("init")
@click.option("--call", metavar="MODULE:NAME", help="Your detector. By default, OpenCV's Haar cascade.")
@click.option("--labels", type=click.Path(exists=True, path_type=Path), help="By default, the demo set.")
@click.option("--images", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Their folder.")
@click.option("--format", "label_format", type=click.Choice(get_args(LabelFormat)), help="Of the labels.")
@click.option("--ci", type=click.Choice(["github"]), help="Also write a workflow.")
def command(
    call: str | None, labels: Path | None, images: Path | None, label_format: str | None, ci: str | None
) -> None:
    """Start a suite in this folder. No file is overwritten."""
    if labels is None and (images or label_format):
        raise click.UsageError("--images and --format go with --labels")
    if labels and not (label_format := label_format or _FORMAT_OF_SUFFIX.get(labels.suffix.lower())):
        raise click.UsageError(f"name the format of {labels} with --format")
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        trim_blocks=True,
        keep_trailing_newline=True,
        variable_start_string="<<",  # a workflow has braces of its own
        variable_end_string=">>",
    )
    templates.filters["quoted"] = lambda text: json.dumps(text, ensure_ascii=False)
    module = _test_module()
    files = {Path("facegate.toml"): "facegate.toml.in", module: "test_module.in"}
    if ci:
        files[Path(".github/workflows/facegate.yml")] = "github.yml.in"
    for path, template in files.items():
        text = templates.get_template(template).render(
            call=call,
            labels=labels and labels.as_posix(),
            images=images and images.as_posix(),
            format=label_format,
            requirements=Path("requirements.txt").exists() or not Path("pyproject.toml").exists(),
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with path.open("x", encoding="utf-8") as file:
                file.write(text)
            click.echo(f"wrote {path}")
        except FileExistsError:
            click.echo(f"kept {path}, which exists")
    if "TestFaceGate" not in read_text(module):
        raise FacegateError(
            f"{module} does not import TestFaceGate, so the gate would not run; rename it, and init again"
        )
    click.echo("Next: `facegate check`, then `facegate record`, and commit baselines/.")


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
