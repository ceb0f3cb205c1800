"""Where the images are, for the formats that have one label file per image."""

import os
import posixpath
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from ..folder import ImageFolder
from ..labels import Entry, Labels
from ..names import clean_name
from ..oddities import Oddities


def labels_of_files(entries: Mapping[Path, Entry], root: Path, oddities: Oddities) -> Labels:
    """Names each entry after its label file and after the image that it states, below one images folder.

    Each entry comes with the path that its file states as `other_name`. That goes stale when files are
    renamed or moved, so the label file's own name and the usual folders count too.
    """
    root = _absolute(root)
    open_folder = cache(ImageFolder)
    homes: dict[tuple[Path, str], Path] = {}
    for file, entry in entries.items():
        own, stated = key = _folders(file, entry)
        if key in homes:
            continue
        names = [file.stem, _stated_name(entry) or file.stem]
        for place in (own / stated, own, own / "images", own.parent / "JPEGImages", own.parent / "images"):
            if os.path.isdir(place) and any(map(open_folder(place).find, names)):
                homes[key] = _absolute(place)
                break
    images_folder = None
    if any(home != own for (own, _), home in homes.items()):
        images_folder = Path(os.path.commonpath(list(homes.values())))
    for file, entry in entries.items():
        key = _folders(file, entry)
        if images_folder and key in homes:
            below = homes[key].relative_to(images_folder)
        else:
            below = _absolute(file.parent).relative_to(root)
        entry.name = (below / file.stem).as_posix()
        if name := _stated_name(entry):
            entry.other_name = (below / name).as_posix()
    return Labels(list(entries.values()), oddities=oddities, images_folder=images_folder)


def _folders(file: Path, entry: Entry) -> tuple[Path, str]:
    """The label file's own, and the way from there to the one that it states."""
    return _absolute(file.parent), posixpath.dirname(clean_name(entry.other_name or ""))


def _stated_name(entry: Entry) -> str | None:
    return posixpath.basename(clean_name(entry.other_name)) if entry.other_name else None


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))
