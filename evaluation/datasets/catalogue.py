"""Labels + the images folder -> the faces of every labelled image, and where its file is."""

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..config.dataset import DatasetConfig
from ..errors import FacegateError
from . import demo, video
from .classes import class_key, keep_faces
from .folder import ImageFolder
from .formats import detect_format, read_labels
from .labels import Entry, Labels
from .names import FrameName, as_frame, clean_name, unwrap_address, without_suffix
from .oddities import Oddities
from .pictures import Picture, picture_of_clip, picture_of_file
from .placement import refuse_fractions


class Located(NamedTuple):
    entry: Entry
    file: str | None
    """A file or a frame below the images folder. A missing one is an error only once it is selected."""


@dataclass(frozen=True)
class Catalogue:
    images: dict[str, Located]
    face_numbers: dict[str, bool]
    """Whether each numbered class is a face."""
    folder: ImageFolder | None
    _clips: dict[str, video.Clip] = field(default_factory=dict)

    def picture(self, name: str) -> Picture:
        """Reads a video once, however many of its frames are labelled."""
        path = self.file(name)
        where = self.images[name].entry.where
        if name.lower().endswith(video.SUFFIXES):
            raise FacegateError(
                f"{where}: {name} is a video; name one of its frames, as in {FrameName(name, 0)}"
            )
        frame = as_frame(path.as_posix())
        if frame is None:
            return picture_of_file(path)
        if frame.video not in self._clips:
            self._clips[frame.video] = video.read_clip(Path(frame.video))
        clip = self._clips[frame.video]
        if frame.number >= len(clip.times):
            raise FacegateError(
                f"{where}: there is no frame {name}; that video's frames are 0 to {len(clip.times) - 1}"
            )
        return picture_of_clip(clip, frame.number)

    def file(self, name: str) -> Path:
        assert self.folder is not None
        entry, file = self.images[name]
        if file is not None:
            return self.folder.root / file
        if unread := self.folder.find_unread(name):
            raise FacegateError(
                f"{entry.where}: {self.folder.root / unread} is in a format that is not read; "
                "save it as PNG or JPEG"
            )
        missing = sum(image.file is None for image in self.images.values())
        raise FacegateError(
            f"{entry.where}: the image {name} is not in {self.folder.root} "
            f"({missing} of the {len(self.images)} labelled images are missing)"
        )


def read_catalogue(config: DatasetConfig, oddities: Oddities, *, with_images: bool) -> Catalogue:
    """YOLO's labels mean nothing without their images, so those are always looked for."""
    if config.labels is None or config.format == "demo":
        label_format, labels = "demo", demo.labels()
    else:
        label_format = config.format or detect_format(config.labels)
        labels = read_labels(label_format, config.labels, config.split)
    if not labels.entries:
        cause = [f"the dataset is empty: {config.labels} lists no image.", *labels.oddities.sentences()]
        raise FacegateError(" ".join(cause))
    oddities.extend(labels.oddities)
    faces = keep_faces(labels, config, oddities)
    refuse_fractions(labels.entries)
    folder = _images_folder(config, labels) if with_images or label_format == "yolo" else None
    images = _locate(labels.entries, folder, oddities)
    # With one label file per image, a forgotten file would otherwise go unnoticed.
    if folder and config.labels and (config.labels.is_dir() or config.labels.suffix.lower() != ".txt"):
        if label_format == "yolo":
            for name, file in _unlabelled(images, folder, labels, oddities).items():
                images[name] = Located(Entry(file, name), file)
                oddities.add("Images with no label file, taken to have no face", name)
        elif label_format in ("voc", "labelme") and config.labels.is_dir():
            for name in _unlabelled(images, folder, labels, oddities):
                oddities.add("Images with no label file, left out", name)
    face_numbers = {number: class_key(name) in faces for number, name in labels.class_names.items()}
    return Catalogue(images, face_numbers, folder)


def _images_folder(config: DatasetConfig, labels: Labels) -> ImageFolder:
    """The first likely place that has a labelled image."""
    assert config.labels is not None
    if config.images is not None:
        places = [config.images]
        # `images` may be the whole export, of which the labels mean one split.
        if labels.images_folder and labels.images_folder.resolve().is_relative_to(config.images.resolve()):
            places.append(labels.images_folder)
    else:
        own = config.labels if config.labels.is_dir() else config.labels.parent
        above = own.absolute().parent
        places = [labels.images_folder or own, own / "images", above / "JPEGImages", above / "images"]
    for place in filter(Path.is_dir, places):
        folder = ImageFolder(place)
        for entry in labels.entries:
            if _find(entry.name, entry, folder) or _find(entry.other_name, entry, folder):
                return folder
    return ImageFolder(places[0])


def _locate(entries: list[Entry], folder: ImageFolder | None, oddities: Oddities) -> dict[str, Located]:
    taken = set()
    if folder and any(entry.other_name for entry in entries):
        taken = {file for entry in entries for file in _find(entry.name, entry, folder)}
    located: dict[str, Located] = {}
    for entry in entries:
        file = _file_of(entry, folder, taken) if folder else None
        name = clean_name(file or entry.name)
        if folder is None and ("?" in name or name.startswith("/")):
            name = clean_name(unwrap_address(name))
        if name not in located:
            located[name] = Located(entry, file)
            continue
        first = located[name].entry
        if _content(first) != _content(entry) or first.identifier != entry.identifier:
            raise FacegateError(
                f"{entry.where}: {name} already has an entry that differs from this one ({first.where}); "
                "keep one of the two"
            )
        oddities.add("Repeated entries for an image, used once", name)
    return located


def _content(entry: Entry) -> object:
    return entry.size, entry.rival_sizes, sorted((label.box, label.ignore) for label in entry.labels)


def _file_of(entry: Entry, folder: ImageFolder, taken: set[str]) -> str | None:
    """`taken` are the files that some entry is named after. An `other_name` that points at one is stale."""
    found = _find(entry.name, entry, folder)
    other = _find(entry.other_name, entry, folder)
    if both := [file for file in found if file in other]:
        found = both
    elif found:
        found = found + [file for file in other if file not in taken]
    else:
        found = other
    if len(found) > 1:
        raise FacegateError(
            f"{entry.where}: these labels could belong to {found[0]} or to {found[1]} in {folder.root}; "
            "rename or remove one"
        )
    return found[0] if found else None


def _find(name: str | None, entry: Entry, folder: ImageFolder) -> list[str]:
    if name is None:
        return []
    found = folder.find(name)
    if not found and entry.subfolder:
        return folder.find(posixpath.join(entry.subfolder, name))
    return found


def _unlabelled(
    labelled: Iterable[str], folder: ImageFolder, labels: Labels, oddities: Oddities
) -> dict[str, str]:
    """The files of the other images, by name."""
    if labels.image_names is None:
        files = folder.all_images(oddities)
    else:
        files = [file for name in labels.image_names for file in folder.find(name)]
    names = set(labelled)
    stems = {without_suffix(name) for name in names}
    others = {}
    for file in files:
        name = clean_name(file)
        if name in names:
            continue
        if without_suffix(name) in stems:
            oddities.add("Copies of a labelled image in another format, left out", name)
        else:
            others[name] = file
    return others
