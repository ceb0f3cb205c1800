"""`facegate compare`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import click
from pydantic import ValidationError

from ...detectors.base import MAX_BATCH, MAX_COPIES
from ..config import Config, default_config, load_config
from ..config.dataset import DatasetConfig, LabelFormat
from ..config.metrics import Match
from ..errors import FacegateError
from ..files import fingerprint
from ..gate.options import Options
from ..gate.run import run
from ..inference import DistortedImages, live_source
from ..report import ReportFolder, publish
from ..runners.interpreter import project_interpreter
from ..threads import cores
from .models import describes_itself, detectors_of, unused_gpu
from .options import cache_option, config_nearby, output_option, report_verdict, workers_option
from .status import Status, exit_with

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command("compare")
@click.argument("models", nargs=-1, required=True, metavar="OLD NEW...")
@click.option("--images", type=_FOLDER, help="The folder of photographs or videos.")
@click.option(
    "--labels", type=click.Path(exists=True, path_type=Path), help="Without them, agreement is measured."
)
@click.option("--format", "label_format", type=click.Choice(get_args(LabelFormat)), help="Of the labels.")
@click.option("--sample", type=click.IntRange(1), help="Use only this many of the images.")
@click.option("--max-side", type=click.IntRange(1), help="Shrink larger images to this many pixels.")
@click.option("--match", type=click.Choice(get_args(Match)), help="With cover, a larger box is no loss.")
@click.option(
    "--working-recall",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    help="The recall that the working range is held to. By default, 90% of each model's clean recall.",
)
@click.option("--full", is_flag=True, help="Run every image at every level, and not a sample of them first.")
@click.option(
    "--config",
    "config_path",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A config to take detectors, the dataset, distortions and tolerances from.",
)
@click.option(
    "--python", help="The interpreter for module:name. By default, the project's virtual environment."
)
@click.option("--provider", multiple=True, help="Of onnxruntime, such as CUDAExecutionProvider.")
@click.option(
    "--batch", type=click.IntRange(1, MAX_BATCH), help="For ONNX files and functions that take batches."
)
@click.option("--copies", type=click.IntRange(1, MAX_COPIES), help="How often each model is loaded.")
@cache_option
@workers_option
@output_option
def command(
    models: tuple[str, ...],
    config_path: Path | None,
    python: str | None,
    provider: tuple[str, ...],
    batch: int | None,
    copies: int | None,
    match: Match | None,
    working_recall: float | None,
    full: bool,
    cache: bool,
    workers: int | None,
    output: Path,
    **dataset: Any,
) -> None:
    """Compare each later model with the first. It needs no config, and writes no baseline.

    A model is an ONNX file, a module:name, a built-in kind, or a detector's name in a config.
    It exits with 1 if a later model is worse than the first, and with 2 for a bad call.
    """
    if len(models) < 2:
        raise click.UsageError("give at least two models: the old one, then the new")
    dataset["format"] = dataset.pop("label_format")
    given = {key: value for key, value in dataset.items() if value is not None}
    device = {"providers": list(provider), "batch": batch, "copies": copies}
    device = {key: value for key, value in device.items() if value}
    config = _config(models, config_path, python or project_interpreter(Path.cwd()), given, device)
    asked = {key: value for key, value in {"match": match, "working_recall": working_recall}.items() if value}
    config = replace(config, gate=config.gate.model_copy(update=asked))
    images = DistortedImages(config)
    _try_models(images)
    if hint := unused_gpu(config.detectors):
        click.echo(hint, err=True)
    ReportFolder(output).clear()  # a run that is killed must not leave an earlier pass behind
    results = run(images, Options(quick=not full, cache=cache), workers or cores(), sys.stderr)
    for level in results.levels:
        if level.distortion == "clean" and level.verdict == "error":
            publish(results, output, images)
            raise FacegateError(level.message)
    status = report_verdict(results, output, images)
    if results.passed and status != Status.PASSED:  # only the report could not be written
        status = Status.BAD_CALL
    exit_with(status)


def _try_models(images: DistortedImages) -> None:
    """On one image, so that a mistake in the call shows while the last report is still there."""
    config, first = images.config, images.dataset.samples[:1]
    for name in config.detectors:
        with live_source(config, name, images) as source:
            source.detections("clean", 0, first)


def _config(
    models: tuple[str, ...],
    path: Path | None,
    python: str | None,
    dataset: dict[str, Any],
    device: dict[str, Any],
) -> Config:
    has_images = bool(dataset.keys() & {"images", "labels"})
    base = None
    if path:
        base = load_config(path)
    elif not has_images or not all(map(describes_itself, models)):
        base = config_nearby()
    if has_images or base is None:
        if not has_images:
            raise FacegateError("give the photographs with --images, or a config with --config")
        try:
            chosen = DatasetConfig.model_validate(dataset, context={"root": Path.cwd()})
        except ValidationError as error:
            raise FacegateError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
    else:
        chosen = base.dataset.model_copy(update=dataset)
    base = base or default_config(Path.cwd(), chosen)
    detectors = detectors_of(models, base.detectors, python, device)
    return replace(
        base,
        fingerprint=fingerprint([base.fingerprint, models, repr(chosen)]),
        dataset=chosen,
        detectors=detectors,
        reference=next(iter(detectors)),
        side_by_side=True,
        addons={},
    )
