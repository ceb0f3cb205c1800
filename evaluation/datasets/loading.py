"""Config -> dataset. Each selected file is read and hashed once, and none is decoded."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path

import cv2
import numpy as np

from ...detectors.base import Image
from ..config.dataset import DatasetConfig
from ..errors import FacegateError
from ..files import read_bytes
from . import demo
from .folder import ImageFolder, clean_name
from .images import Frame, decode, read_frame
from .known import fetch_known
from .labels import Entry, Labels
from .oddities import Oddities
from .placement import place, refuse_fractions, refuse_misfit
from .sample import Dataset, Sample
from .selection import class_key, keep_faces, locate, select


@dataclass(frozen=True)
class Catalogue:
    """The faces of every labelled image, and where its file is."""

    images: dict[str, tuple[Entry, Path | None]]
    face_numbers: dict[str, bool]
    """Whether each numbered class is a face."""
    folder: ImageFolder | None

    def file(self, name: str) -> Path:
        entry, path = self.images[name]
        if path is None:
            assert self.folder is not None
            missing = sum(path is None for _, path in self.images.values())
            raise FacegateError(
                f"{entry.where}: the image {name} is not in {self.folder.root} "
                f"({missing} of the {len(self.images)} labelled images are missing)"
            )
        return path


def load_dataset(config: DatasetConfig) -> Dataset:
    """The selected images with their labels. Anything that could misplace a box is an error."""
    if config.name is not None:
        config = config.model_copy(update=fetch_known(config.name))
    oddities = Oddities()
    catalogue = read_catalogue(config, oddities, with_images=config.format != "demo")
    samples = []
    for name in select(catalogue.images, config):
        if config.format == "demo":
            frame, digest, pixels = Frame(demo.SIZE), demo.digest(name), partial(demo.compose, name)
        else:
            path = catalogue.file(name).absolute()
            frame, digest = identify(path)
            pixels = partial(_decode_unchanged, path, digest)
        width, height, faces, ignored, attributes = place(
            name, catalogue.images[name][0], frame, config, oddities
        )
        if (width, height) != frame.upright:
            digest = hashlib.sha256(f"{digest} {width} {height}".encode()).hexdigest()
            pixels = partial(_shrink, pixels, (width, height))
        samples.append(Sample(name, width, height, digest, faces, ignored, pixels, attributes))
    if not any(len(sample.faces) for sample in samples):
        ignored = sum(len(sample.ignored) for sample in samples)
        raise FacegateError(
            f"the dataset has no labelled face in any of its images ({len(samples)})"
            + (f"; all {ignored} boxes are ignore regions or under min_face" if ignored else "")
        )
    refuse_misfit(sum(len(sample.faces) for sample in samples), config, oddities)
    return Dataset(tuple(samples), oddities.sentences())


def read_catalogue(config: DatasetConfig, oddities: Oddities, *, with_images: bool) -> Catalogue:
    labels = demo.labels() if config.labels is None else read_labels(str(config.format), config.labels)
    if not labels.entries:
        raise FacegateError(f"the dataset is empty: {config.labels} lists no image")
    for name in labels.unlabelled:
        oddities.add("Images that were skipped in labelling, left out", name)
    faces = keep_faces(labels, config, oddities)
    refuse_fractions(labels.entries)
    folder = ImageFolder(config.images_folder()) if with_images else None
    images = locate(labels.entries, folder, oddities)
    # With one label file per image, a forgotten file would otherwise go unnoticed.
    if folder and config.format in ("yolo", "voc") and config.labels and config.labels.is_dir():
        for file in folder.all_images():
            if (name := clean_name(file)) in images:
                continue
            if config.format == "yolo":
                images[name] = Entry(file, name), folder.root / file
                oddities.add("Images with no label file, taken to have no face", name)
            else:
                oddities.add("Images with no label file, left out", name)
    return Catalogue(
        images, {number: class_key(name) in faces for number, name in labels.class_names.items()}, folder
    )


def read_labels(label_format: str, path: Path) -> Labels:
    """What the label file or folder says, as it says it."""
    return import_module(f".{label_format}", __package__).read(path)


def identify(path: Path) -> tuple[Frame, str]:
    """An image's header and digest, from one read."""
    data = read_bytes(path)
    return read_frame(data, path), hashlib.sha256(data).hexdigest()


def _decode_unchanged(path: Path, digest: str) -> Image:
    data = read_bytes(path)
    if hashlib.sha256(data).hexdigest() != digest:
        raise FacegateError(f"the image {path} has changed since the run began")
    return decode(data, path)


def _shrink(pixels: Callable[[], Image], size: tuple[int, int]) -> Image:
    return np.asarray(cv2.resize(pixels(), size, interpolation=cv2.INTER_AREA), np.uint8)
