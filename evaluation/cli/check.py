"""`facegate check`."""

from pathlib import Path

import click
import numpy as np

from ..config import Config
from ..datasets import Dataset
from ..datasets.point_placement import faces_with_points
from ..inference import DistortedImages
from ..phrases import counted, one_line
from ..threads import cores
from .collection import why_pytest_misses_the_gate
from .diagnosis import diagnose
from .options import config_option, open_config
from .status import Status, exit_with


@click.command("check")
@config_option
def command(config_path: Path | None) -> None:
    """Find set-up mistakes before a long run, and estimate that run's time."""
    config = open_config(config_path)
    click.echo(f"{config.path.name}: {len(config.cases())} level tests and {len(config.matrix)} curve tests")
    images = DistortedImages(config)
    dataset = images.dataset
    _describe(dataset)
    for oddity in dataset.oddities:
        click.echo(f"  note: {one_line(oddity)}")
    for sample in dataset.samples:
        sample.load()
    passes = _try_distortions(config, images)
    mistakes, seconds = 0, 0.0
    for name, entry in config.detectors.items():
        diagnosis = diagnose(config, dataset, name)
        faces = f"{diagnosis.found} of {diagnosis.faces}" if dataset.labelled else diagnosis.found
        tried = (
            f"{faces} faces found on {diagnosis.images} images, "
            f"{(diagnosis.seconds_per_image or 0) * 1000:.1f} ms per image"
        )
        if diagnosis.points:
            tried += f", {counted(diagnosis.points, 'point')} per face"
        click.echo(one_line(f"{name}: {tried if diagnosis.images else 'does not run'}"))
        if diagnosis.unread_points:
            click.echo(f"  note: its points are not read: it {one_line(diagnosis.unread_points)}")
        if entry.settings.terms:
            click.echo(f"  note: {entry.settings.terms}")
        for mistake in diagnosis.mistakes:
            click.secho(f"  problem: {one_line(mistake)}", fg="red")
        mistakes += len(diagnosis.mistakes)
        at_once = min(entry.settings.shared_copies() or cores(), cores())
        seconds += (diagnosis.seconds_per_image or 0) * passes * len(dataset.samples) / at_once
    if cause := why_pytest_misses_the_gate(config):
        if any(entry.table.get("python") for entry in config.detectors.values()):
            click.echo("note: the project's tests run in another environment, so gate with `facegate run`.")
        else:
            click.secho(f"problem: {one_line(cause)}", fg="red")
            mistakes += 1
    if seconds:
        duration = f"{seconds / 60:.0f} min" if seconds > 120 else f"{max(seconds, 1):.0f} s"
        click.echo(
            f"Estimated time in the detectors: {duration} on {cores()} cores, for {passes} passes each."
        )
    click.echo(f"{counted(mistakes, 'problem')} to fix." if mistakes else "Ready to run.")
    exit_with(Status.FAILED if mistakes else Status.PASSED)


def _describe(dataset: Dataset) -> None:
    samples = dataset.samples
    if not dataset.labelled:
        click.echo(f"dataset: {counted(len(samples), 'image')}, with no labels")
        return
    heights = np.concatenate([sample.faces[:, 3] - sample.faces[:, 1] for sample in samples])
    click.echo(
        f"dataset: {len(samples)} images, {len(heights)} faces, "
        f"{sum(len(sample.ignored) for sample in samples)} ignore regions, "
        f"{sum(not len(sample.faces) for sample in samples)} images without a face; "
        f"faces are {heights.min():.0f} to {heights.max():.0f} px tall, median {np.median(heights):.0f}"
    )
    if faces := sum(faces_with_points(sample.points) for sample in samples):
        click.echo(f"  up to {counted(samples[0].points.shape[1], 'point')} on {counted(faces, 'face')}")


def _try_distortions(config: Config, images: DistortedImages) -> int:
    """Call each once, since a user's may be broken, and count the passes that the dataset will need."""
    for name, distortion in config.distortions.items():
        images.image(images.dataset.samples[0], name, distortion.levels[-1])
    return 1 + sum(not one.is_identity(level) for one in config.distortions.values() for level in one.levels)
