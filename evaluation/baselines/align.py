"""Which of today's images a baseline also has."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..datasets import Dataset
from ..files import fingerprint
from ..phrases import listed

LEAST_SHARE = 0.8
"""Of a baseline's images, at least so many have to be left for a comparison."""


class ImageId(NamedTuple):
    name: str
    content: str
    """A fingerprint of the file's bytes, and of the size that the image is shrunk to."""
    labels: str
    """A fingerprint of its faces and ignore regions."""


@dataclass(frozen=True)
class Alignment:
    places: dict[str, int]
    """For each image that can be compared, by today's name, its place in the baseline."""
    recorded: int
    """How many images the baseline has."""
    relabelled: set[str]
    """Today's names of the images whose labels changed."""
    changes: list[str]
    """To the dataset since the baseline, in words."""

    @property
    def enough(self) -> bool:
        return len(self.places) >= LEAST_SHARE * self.recorded


def image_ids(dataset: Dataset) -> list[ImageId]:
    ids = []
    for sample in dataset.samples:
        hundredths = [np.rint(boxes * 100).astype(int).tolist() for boxes in (sample.faces, sample.ignored)]
        ids.append(ImageId(sample.name, sample.digest[:16], fingerprint(hundredths)))
    return ids


def describe_dataset(dataset: Dataset, images: Sequence[ImageId]) -> dict[str, Any]:
    faces = sum(len(sample.faces) for sample in dataset.samples)
    return {"images": len(images), "faces": faces, "fingerprint": fingerprint(images)}


def align(recorded: Sequence[ImageId], current: Sequence[ImageId], *, same_labels: bool) -> Alignment:
    """Images are found by content, whatever their names. With `same_labels`, relabelled ones are left out."""
    places = _places_by_content(recorded, current)
    taken = set(places.values())
    gone = {image.name for place, image in enumerate(recorded) if place not in taken}
    new = {image.name for image in current if image.name not in places}
    shared = [image for image in current if image.name in places]
    relabelled = {image.name for image in shared if image.labels != recorded[places[image.name]].labels}
    changes = {
        "images were added": new - gone,
        "images were removed": gone - new,
        "images changed": new & gone,
        "images were renamed": {
            image.name for image in shared if image.name != recorded[places[image.name]].name
        },
        "labels changed": relabelled,
    }
    if same_labels:
        places = {name: place for name, place in places.items() if name not in relabelled}
    described = [f"{what} ({listed(sorted(names), 4)})" for what, names in changes.items() if names]
    return Alignment(places, len(recorded), relabelled, described)


def _places_by_content(recorded: Sequence[ImageId], current: Sequence[ImageId]) -> dict[str, int]:
    """Each recorded image is used once. Among copies of one picture, the same name goes first."""
    free: dict[str, dict[str, int]] = defaultdict(dict)
    for place, image in enumerate(recorded):
        free[image.content][image.name] = place
    places = {}
    for image in current:
        if image.name in free[image.content]:
            places[image.name] = free[image.content].pop(image.name)
    for image in current:
        if image.name not in places and free[image.content]:
            _, places[image.name] = free[image.content].popitem()
    return places
