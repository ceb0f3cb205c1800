"""`facegate show`."""

import io
import os
from pathlib import Path

import click
import numpy as np
from PIL import Image

from ...detectors.boxes import points_of
from ..baselines import image_ids, read_files
from ..config import Case, Config, Curve
from ..config.cases import plain_level
from ..datasets import Dataset, Sample
from ..errors import FacegateError, nearest
from ..files import fingerprint, read_bytes, slug, write_atomically
from ..gate.evidence import agreed_labels, given_labels
from ..gate.measure import RecordedReferences, Reference
from ..gate.measure.pairing import zoomed
from ..inference import DistortedImages, live_source
from ..phrases import counted
from ..report import drawing
from ..report.folder import REPORT_FOLDER, ReportFolder
from .options import config_option, open_config

_SMALLEST_SIDE = 800
_MARK = b"facegate show "


@click.command("show", context_settings={"ignore_unknown_options": True})  # a level may be negative
@click.argument("detector")
@click.argument("distortion")
@click.argument("level", type=float)
@click.argument("image")
@config_option
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Default: in facegate-report/cases/.",
)
def command(
    detector: str, distortion: str, level: float, image: str, config_path: Path | None, output: Path | None
) -> None:
    """Draw one case: the labels in white, the baseline's boxes in blue, and the new boxes in orange."""
    config = open_config(config_path)
    case = _case(config, detector, distortion, level)
    images = DistortedImages(config)
    sample = _sample(images.dataset, image)
    reference = _reference(config, case, images.dataset)
    with live_source(config, detector, images) as source:
        if config.distortion(distortion).zooms and not images.dataset.labelled:
            own = [source.infer("clean", 0, [sample])[0].rows]
            [sample] = zoomed(agreed_labels([sample], own, own), reference).samples
        sides = {"now": source.infer(distortion, case.level, [sample])[0].rows}
    pixels, frame = (
        images.image(sample, distortion, case.level),
        images.labels(sample, distortion, case.level),
    )
    recorded = None
    if reference and case.level in reference.info.levels and sample.name in reference.alignment.places:
        [recorded] = reference.source.detections(distortion, case.level, [sample])
    if recorded is None:
        click.echo("baseline: none for this image at this level")
    else:
        sides["baseline"] = recorded

    zoom = max(1, _SMALLEST_SIDE // max(frame.width, frame.height))
    window, size = (0, 0, frame.width, frame.height), (frame.width * zoom, frame.height * zoom)
    picture = drawing.view(pixels, (frame.width, frame.height), window, size)
    drawing.draw_boxes(picture, frame.ignored * zoom, drawing.IGNORED)
    drawing.draw_boxes(picture, frame.faces[frame.in_view] * zoom, drawing.LABEL)
    drawing.draw_points(picture, frame.points * zoom, drawing.LABEL, 4)
    for side, colour, thickness in ("baseline", drawing.OLD, 4), ("now", drawing.NEW, 2):
        if side in sides:
            drawing.draw_boxes(picture, sides[side] * zoom, colour, thickness)
            drawing.draw_points(picture, points_of(sides[side]) * zoom, colour, thickness // 2 + 1)
            score = given_labels([sample], config.gate.match).score(frame, sides[side])
            found = (
                f"{score.found.sum()} of {frame.in_view.sum()} faces, {len(score.false_boxes)} false boxes"
            )
            click.echo(f"{side}: {found if images.dataset.labelled else counted(len(sides[side]), 'face')}")
    if output:
        click.echo(_save_as(picture, output))
    else:
        click.echo(_save_in_report(picture, config, f"{case.id}-{slug(sample.name)}"))


def _sample(dataset: Dataset, image: str) -> Sample:
    named = [sample for sample in dataset.samples if sample.name == image]
    named = named or [sample for sample in dataset.samples if Path(sample.name).name == Path(image).name]
    if len(named) != 1:
        names = [sample.name for sample in named or dataset.samples]
        raise FacegateError(f"{image!r} is not one image of the dataset; {nearest(image, names)}")
    return named[0]


def _reference(config: Config, case: Case, dataset: Dataset) -> Reference | None:
    references = RecordedReferences(config, lambda curve: read_files(config.gate.baselines / curve.file))
    reference = references.find(case, image_ids(dataset))
    if isinstance(reference, Reference):
        return reference
    if reference.verdict == "error":
        raise FacegateError(reference.cause)
    return None


def _case(config: Config, detector: str, distortion: str, level: float) -> Case:
    for what, name, known in (
        ("detector", detector, config.detectors),
        ("distortion", distortion, config.distortions),
    ):
        if name not in known:
            raise FacegateError(f"{config.path} has no {what} {name!r}; {nearest(name, known)}")
    low, high = config.distortions[distortion].bounds
    if not (low <= level <= high and np.isfinite(level)):
        raise FacegateError(f"{distortion} takes levels from {low} to {high}, not {level:g}")
    return Case(Curve(detector, distortion), plain_level(level))


def _save_in_report(picture: np.ndarray, config: Config, stem: str) -> Path:
    folder = ReportFolder(config.folder / REPORT_FOLDER)
    name, number = f"cases/{stem}.png", 1
    while folder.is_taken(name) and (folder.path / name).exists():
        number += 1
        name = f"cases/{stem}-{number}.png"
    if folder.is_taken(name):
        raise FacegateError(f"{folder.path / 'cases'} is a link or a file; name the picture with --output")
    folder.write({name: _encoded(picture, Path(name))})
    return folder.path / name


def _save_as(picture: np.ndarray, output: Path) -> Path:
    """No list can be kept in the user's folder, so the picture ends in its own hash, which viewers skip."""
    if os.path.lexists(output):
        earlier = b"" if output.is_symlink() else read_bytes(output)
        if earlier != _signed(earlier.rpartition(_MARK)[0]):
            raise FacegateError(f"{output} exists, and is not a picture as `facegate show` left it")
    write_atomically(output, _signed(_encoded(picture, output)))
    return output


def _signed(content: bytes) -> bytes:
    return content + _MARK + fingerprint(content).encode()


def _encoded(picture: np.ndarray, path: Path) -> bytes:
    file = io.BytesIO()
    file.name = path.name  # Pillow takes the format from it
    try:
        Image.fromarray(picture).save(file, compress_level=1)
    except ValueError as error:
        raise FacegateError(f"cannot write {path}: {error}") from error
    return file.getvalue()
