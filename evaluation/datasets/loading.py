"""Config -> dataset. Each selected file is read and hashed once, and none is decoded."""

from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path

from ..config.dataset import DatasetConfig
from ..errors import FacegateError
from . import demo
from .folder import ImageFolder, clean_name
from .images import Frame
from .known import fetch_known
from .labels import Entry, Labels
from .oddities import Oddities
from .pictures import Picture, picture_of_file, shrunk
from .placement import place, refuse_fractions, refuse_misfit
from .sample import Dataset, Sample
from .selection import apply_only, apply_sample, class_key, keep_faces, locate
from .unlabelled import load_unlabelled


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
    if config.labels is None and config.images is not None:
        return load_unlabelled(config.images, config)
    oddities = Oddities()
    catalogue = read_catalogue(config, oddities, with_images=config.format != "demo")
    samples = []
    for name in apply_sample(apply_only(catalogue.images, config), config):
        if config.format == "demo":
            picture = Picture(Frame(demo.SIZE), demo.digest(name), partial(demo.compose, name))
        else:
            picture = picture_of_file(catalogue.file(name))
        width, height, faces, ignored, attributes = place(
            name, catalogue.images[name][0], picture.frame, config, oddities
        )
        picture = shrunk(picture, config.max_side)
        samples.append(Sample(name, width, height, picture.digest, faces, ignored, picture.load, attributes))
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
        for file in folder.all_images(oddities):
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
    return import_module(f".formats.{label_format}", __package__).read(path)
