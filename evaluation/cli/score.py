"""`facegate score`: metrics of predictions that were saved earlier."""

import json
import math
from pathlib import Path
from typing import get_args

import click
import numpy as np

from ..config.dataset import DatasetConfig, LabelFormat
from ..datasets.catalogue import Catalogue, read_catalogue
from ..datasets.images import Frame
from ..datasets.labels import Entry
from ..datasets.oddities import Oddities
from ..datasets.placement import place, refuse_misfit
from ..datasets.predictions import read_predictions
from ..datasets.wider_masks import read_masks
from ..errors import FacegateError
from ..metrics import score_image, summarise
from ..metrics.wider_protocol import wider_average_precision

_PATH = click.Path(exists=True, path_type=Path)
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_LONGEST_SIDE = 2**16


@click.command("score")
@click.option(
    "--format",
    "label_format",
    type=click.Choice(get_args(LabelFormat)),
    help="Of the labels, if their content leaves a doubt.",
)
@click.option("--labels", required=True, type=_PATH, help="The label file or folder.")
@click.option("--split", help="The part of a YOLO export. By default, the one for validation.")
@click.option(
    "--predictions", required=True, type=_PATH, help="A folder of WIDER text files, or COCO results (.json)."
)
@click.option(
    "--wider-masks", type=_FOLDER, help="The folder of wider_easy_val.mat: score by WIDER's protocol."
)
@click.option("--images", type=_FOLDER, help="The images, for their sizes. Labels in fractions need them.")
@click.option("--classes", multiple=True, help="The classes that are faces, separated by commas.")
@click.option(
    "--labelled-on", type=click.Choice(["upright", "stored"]), help="For images with an EXIF rotation."
)
@click.option(
    "--skip-unknown", is_flag=True, help="Leave out predictions for images that are not in the labels."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(
    label_format: str | None,
    labels: Path,
    split: str | None,
    predictions: Path,
    wider_masks: Path | None,
    images: Path | None,
    classes: tuple[str, ...],
    labelled_on: str | None,
    skip_unknown: bool,
    as_json: bool,
) -> None:
    """Score saved predictions, with the gate's metrics or by WIDER's protocol."""
    names = [name for listed in classes for name in listed.split(",")]
    config = DatasetConfig.model_validate(
        {
            "format": label_format,
            "labels": labels,
            "split": split,
            "images": images,
            "classes": names or None,
            "labelled_on": labelled_on,
        }
    )
    oddities = Oddities()
    catalogue = read_catalogue(config, oddities, with_images=images is not None)
    detections = read_predictions(predictions, catalogue, oddities, skip_unknown=skip_unknown)
    if wider_masks is None:
        metrics = _gate_metrics(catalogue, detections, config, oddities)
    else:
        metrics = _wider_metrics(catalogue, detections, wider_masks, oddities)
    for sentence in oddities.sentences():
        click.echo(sentence, err=True)
    if as_json:
        click.echo(json.dumps(metrics))
        return
    width = max(map(len, metrics))
    for name, value in metrics.items():
        click.echo(f"{name:{width}}  {value:.4f}")


def _wider_metrics(
    catalogue: Catalogue, detections: dict[str, np.ndarray], folder: Path, oddities: Oddities
) -> dict[str, float]:
    """The protocol takes the labels as they are: unclipped, and with the masks as the only ignore regions."""
    faces = {
        name: np.array([label.box for label in entry.labels], float).reshape(-1, 4)
        for name, (entry, _) in catalogue.images.items()
    }
    masks = read_masks(folder, faces, oddities)
    return wider_average_precision(list(faces.values()), [detections[name] for name in faces], masks)


def _gate_metrics(
    catalogue: Catalogue, detections: dict[str, np.ndarray], config: DatasetConfig, oddities: Oddities
) -> dict[str, float]:
    scores, fold_keys = [], []
    for name, (entry, _) in sorted(catalogue.images.items()):
        if catalogue.folder is None:
            frame, key = _frame_without_image(name, entry, detections[name], oddities), name
        else:
            picture = catalogue.picture(name)
            frame, key = picture.frame, picture.digest
        fold_keys.append(key)
        width, height, faces, ignored, *_ = place(name, entry, frame, config, oddities)
        scores.append(score_image(faces, ignored, detections[name], width, height))
    if not any(score.faces for score in scores):
        raise FacegateError(f"{config.labels} has no labelled face")
    refuse_misfit(sum(score.faces for score in scores), config, oddities)
    return summarise(scores, fold_keys).metrics


def _frame_without_image(name: str, entry: Entry, detections: np.ndarray, oddities: Oddities) -> Frame:
    """The size that the labels state, or else one that is large enough for every box."""
    if entry.size is not None:
        sides = entry.size
    elif entry.fractions and any(entry.labels):
        raise FacegateError(
            f"{entry.where}: the boxes are fractions of an image of unknown size; add --images"
        )
    else:
        oddities.add(
            "Images of unknown size, with boxes not clipped at the right and bottom (add --images)", name
        )
        sides = np.vstack([(1, 1), detections[:, 2:4], *(label.box[2:] for label in entry.labels)]).max(
            axis=0
        )
    width, height = (min(math.ceil(side), _LONGEST_SIDE) for side in sides)
    return Frame((width, height))
