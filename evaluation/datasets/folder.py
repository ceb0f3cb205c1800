"""Finds the file that a label means, whichever system the name was written on."""

import os
import posixpath
import re
import unicodedata
from collections import defaultdict
from pathlib import Path

from ..errors import FacegateError
from .images import SUFFIXES, UNREAD_SUFFIXES
from .oddities import Oddities
from .text import names_below


def clean_name(name: str) -> str:
    """Forward slashes, and accents composed (macOS stores them apart)."""
    return posixpath.normpath(unicodedata.normalize("NFC", name.strip()).replace("\\", "/"))


def without_suffix(name: str) -> str:
    stem, suffix = posixpath.splitext(name)
    return stem if suffix.lower() in SUFFIXES else name


class ImageFolder:
    """Lists each subfolder once, and only if a label points into it."""

    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise FacegateError(f"there is no images folder {root}")
        self.root = root
        self._parts = tuple(clean_name(os.path.abspath(root)).split("/"))
        self._listings: dict[str, dict[str, list[str]]] = {}

    def find(self, name: str) -> list[str]:
        """The paths below the root that `name` can mean: none if it is missing, several if it is unclear."""
        name = clean_name(name)
        parts = tuple(name.split("/"))
        absolute = re.match(r"/|\w+:/", name)
        for start in range(len(parts)):
            # Of a relative name only the root's own folders may go: train/1.jpg is not val/1.jpg.
            may_start = absolute or not start or parts[:start] == self._parts[-start:]
            if may_start and (found := self._below(parts[start:])):
                return found
        return []

    def all_images(self, oddities: Oddities) -> list[str]:
        images = []
        for name in names_below(self.root, SUFFIXES + UNREAD_SUFFIXES):
            if name.lower().endswith(SUFFIXES):
                images.append(name)
            else:
                oddities.add("Pictures in a format that is not read, left out", name)
        return images

    def _below(self, parts: tuple[str, ...]) -> list[str]:
        found = [""]
        for part in parts:
            found = [
                posixpath.join(folder, child) for folder in found for child in self._children(folder, part)
            ]
        return found

    def _children(self, folder: str, name: str) -> list[str]:
        """The exact name, or else the name in another case or with an image suffix added."""
        if name == "..":
            return [name]
        if folder not in self._listings:
            self._listings[folder] = listing = defaultdict(list)
            path = self.root / folder
            try:
                children = sorted(os.listdir(path)) if path.is_dir() else []
            except OSError as error:
                raise FacegateError(f"cannot read {path}: {error.strerror}") from None
            for child in children:
                folded = clean_name(child).casefold()
                for key in {folded, without_suffix(folded)}:
                    listing[key].append(child)
        similar = self._listings[folder].get(name.casefold(), [])
        return [
            child for child in similar if name in (clean_name(child), without_suffix(clean_name(child)))
        ] or similar
