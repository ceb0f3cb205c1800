"""Where the label files and images of a YOLO export are, as Ultralytics, Roboflow and CVAT lay them out."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from ...errors import FacegateError, nearest
from ...phrases import listed
from ..images import SUFFIXES
from ..names import as_frame, clean_name, is_picture_name
from ..oddities import Oddities
from ..text import files_at, names_below, read_lines
from .yolo_description import (
    NAME_FILES,
    YAML_SUFFIXES,
    Description,
    find_description,
    names_from_text_file,
    read_description,
)

_LISTS = ("train", "val", "valid", "validation", "test")


@dataclass(frozen=True)
class Export:
    description: Description
    class_names: dict[str, str]
    label_files: dict[str, Path]
    """By the name of their image."""
    images_folder: Path
    image_names: list[str] | None = None
    """The images of the split, if they are not simply all those in the folder."""


def open_export(path: Path, split: str | None, oddities: Oddities) -> Export:
    """`path` is a data.yaml, an export's or a split's folder, a folder of label files, or one of them."""
    is_yaml = path.suffix.lower() in YAML_SUFFIXES
    if path.is_file() and not is_yaml and path.suffix.lower() != ".txt":
        raise FacegateError(
            f"{path}: YOLO labels are a data.yaml or a folder of .txt files, such as labels/val"
        )
    if not path.exists():
        raise FacegateError(f"there is no file or folder {path}")
    folder = path if path.is_dir() else path.parent
    yaml_file = path if is_yaml else find_description(folder)
    description = read_description(yaml_file) if yaml_file else Description()

    places = [path]
    if is_yaml or (path.is_dir() and (split is not None or _is_export(path))):
        splits = {}
        if yaml_file and yaml_file.parent.samefile(folder):
            splits = _stated_splits(description, folder)
        if splits and split is None and "val" in description.splits() and "val" not in splits:
            oddities.add("Splits for validation that do not exist, replaced by another", str(yaml_file))
        places = _choose(splits or _splits_on_disk(folder), split, path, oddities)
    elif split is not None:
        raise FacegateError(f"split chooses a part of a YOLO export, and {path} is a single label file")

    if len(places) == 1 and not _is_image_list(places[0]):
        labels = _parallel(places[0], "images", "labels") if places[0] != path else path
        root = labels if labels.is_dir() else labels.parent
        files = [file for file in files_at(labels, ".txt") if is_label_file(file)]
        label_files = {file.relative_to(root).with_suffix("").as_posix(): file for file in files}
        names = names_from_text_file(root) or names_from_text_file(folder)
        if is_yaml or not names:
            names = description.class_names() or names
        return Export(description, names, label_files, _parallel(root, "labels", "images"))
    return _export_of_images(places, folder, description)


def is_label_file(file: Path) -> bool:
    if file.name in NAME_FILES or re.fullmatch(r"readme(\..+)?\.txt", file.name.lower()):
        return False
    return not (file.stem.lower() in _LISTS and _is_image_list(file))


def _is_image_list(path: Path) -> bool:
    if not path.is_file():
        return False
    return any(is_picture_name(line) for _, line in read_lines(path))


def _is_export(folder: Path) -> bool:
    """Rather than a folder of label files."""
    if any(is_label_file(file) for file in folder.glob("[!.]*.txt")):
        return False
    return any(found.is_dir() for name in ("labels", "*/labels", "obj_*_data") for found in folder.glob(name))


def _stated_splits(description: Description, folder: Path) -> dict[str, list[Path]]:
    """Those that exist: Roboflow names all three, whichever it exported."""
    splits = {}
    for name, paths in description.splits().items():
        places = {written: _find(written, folder, description.path) for written in paths}
        missing = [written for written, place in places.items() if place is None]
        if not missing:
            splits[name] = [place for place in places.values() if place is not None]
        elif len(missing) < len(places):
            raise FacegateError(f"{folder}: the split {name} names {missing[0]}, which does not exist")
    return splits


def _splits_on_disk(folder: Path) -> dict[str, list[Path]]:
    labels = folder / "labels"
    if labels.is_dir():
        parts = [part for part in sorted(labels.iterdir()) if part.is_dir() and part.name.lower() in _LISTS]
        return {part.name: [part] for part in parts} or {"": [labels]}
    splits = {part.parent.name: [part] for part in sorted(folder.glob("*/labels"))}
    for part in sorted(folder.glob("obj_*_data")):
        splits[part.name.removeprefix("obj_").removesuffix("_data")] = [part]
    return splits or {"": [folder]}


def _choose(splits: dict[str, list[Path]], wanted: str | None, path: Path, oddities: Oddities) -> list[Path]:
    """Without a wish, the only split, or else the one for validation."""
    if "" in splits:
        if wanted is not None:
            raise FacegateError(f"split: {path} has no splits")
        return splits[""]
    matching = [name for name in splits if _split_key(name) == _split_key(wanted or "val")]
    if wanted is not None and not matching:
        raise FacegateError(f"split: {path} has no split {wanted!r}; {nearest(wanted, splits)}")
    if not matching and len(splits) > 1:
        raise FacegateError(
            f"{path} has the splits {listed(splits)}; set split, or give one's folder as labels"
        )
    chosen = (matching or list(splits))[0]
    if wanted is None:
        for name in splits:
            if splits[name] != splits[chosen]:
                oddities.add(f"Splits other than {chosen}, left out (see split)", name)
    return splits[chosen]


def _split_key(name: str) -> str:
    if name.lower() in ("valid", "validation"):
        return "val"
    return name.lower()


def _find(written: str, folder: Path, stated_root: str | None) -> Path | None:
    """Exports keep the paths of the machine that made them, and Roboflow's start with a stray ../."""
    path = Path(clean_name(written))
    inside = [part for part in path.parts if part not in ("..", "/")]
    candidates = [folder.joinpath(*inside), folder / path]
    if stated_root:
        candidates.insert(0, folder / clean_name(stated_root) / path)
    # One part alone, such as images, would not tell the splits apart.
    candidates += [folder.joinpath(*inside[start:]) for start in range(1, len(inside) - 1)]
    for candidate in candidates:
        labels = _swapped(candidate, "images", "labels")
        if is_picture_name(candidate.name):
            labels = _label_file(labels)
        if os.path.exists(candidate) or os.path.exists(labels):
            return Path(os.path.normpath(candidate))
    return None


def _export_of_images(places: list[Path], folder: Path, description: Description) -> Export:
    """For a split that is a list of images, or several folders."""
    images = []
    for place in places:
        if place.is_dir():
            images += [place / name for name in names_below(place, SUFFIXES)]
            images += _labelled_frames(place)
            continue
        for where, line in read_lines(place):
            image = _find(line, place.parent, None) or _find(line, folder, description.path)
            if image is None:
                raise FacegateError(f"{where}: neither the image {line} nor its label file is below {folder}")
            images.append(image)
    if not images:
        raise FacegateError(f"{listed(places)} hold no image")
    root = Path(os.path.commonpath([os.path.abspath(image.parent) for image in images]))
    names = [Path(os.path.abspath(image)).relative_to(root).as_posix() for image in images]
    label_files = {}
    for name, image in zip(names, images, strict=True):
        for file in (_label_file(_swapped(image, "images", "labels")), _label_file(image)):
            if file.is_file():
                label_files.setdefault(name, file)
    class_names = description.class_names() or names_from_text_file(folder)
    return Export(description, class_names, label_files, root, names)


def _labelled_frames(images: Path) -> list[Path]:
    """A video's frames are no files, so only their label files tell which belong to the set."""
    names = [name[: -len(".txt")] for name in names_below(_parallel(images, "images", "labels"), (".txt",))]
    return [images / name for name in names if as_frame(name)]


def _label_file(image: Path) -> Path:
    if as_frame(image.name):
        return image.with_name(f"{image.name}.txt")
    return image.with_suffix(".txt")


def _parallel(folder: Path, old: str, new: str) -> Path:
    """labels/val for images/val, or the reverse. Without such a folder, both kinds lie together."""
    path = Path(os.path.abspath(folder))
    for part in (path, *path.parents):
        if part.name == old and (parallel := part.with_name(new) / path.relative_to(part)).is_dir():
            return parallel
    return folder


def _swapped(path: Path, old: str, new: str) -> Path:
    """With the last folder named `old` renamed."""
    for part in (path, *path.parents):
        if part.name == old:
            return part.with_name(new) / path.relative_to(part)
    return path
