"""Finds the file that a label means, whichever system the name was written on."""

import os
import posixpath
import re
from collections import defaultdict
from pathlib import Path

from ..errors import FacegateError
from . import video
from .images import CAMERA_SUFFIXES, SUFFIXES, UNREAD_SUFFIXES
from .names import FrameName, as_frame, clean_name, spellings, without_suffix
from .oddities import Oddities
from .text import names_below


class ImageFolder:
    """Lists each subfolder once, and only if a label points into it."""

    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise FacegateError(f"there is no images folder {root}")
        self.root = root
        self._parts = tuple(clean_name(os.path.abspath(root)).split("/"))
        self._listings: dict[str, dict[str, list[str]]] = {}

    def find(self, name: str) -> list[str]:
        """The files or frames below the root that `name` can mean: none if missing, several if unclear."""
        for spelling in spellings(name):
            if found := self._find_spelling(spelling) or self._find_frame(spelling):
                return found
        return []

    def find_unread(self, name: str) -> str | None:
        """A picture that `name` means, in a format that is not read."""
        return next((file for suffix in UNREAD_SUFFIXES for file in self.find(name + suffix)), None)

    def all_images(self, oddities: Oddities) -> list[str]:
        images = []
        for name in names_below(self.root, SUFFIXES + UNREAD_SUFFIXES):
            if name.lower().endswith(SUFFIXES):
                images.append(name)
            else:
                oddities.add("Pictures in a format that is not read, left out", name)
        return images

    def _find_frame(self, name: str) -> list[str]:
        """A frame that was saved for labelling has an image's suffix after its number."""
        frame = as_frame(without_suffix(name))
        if frame is None:
            return []
        files = [file for file in self._find_spelling(frame.video) if file.lower().endswith(video.SUFFIXES)]
        return [str(FrameName(file, frame.number)) for file in files]

    def _find_spelling(self, name: str) -> list[str]:
        parts = tuple(name.split("/"))
        is_absolute = re.match(r"/|\w+:/", name) is not None
        leads_nowhere = parts[0] == ".." and not self._below(parts[:-1])
        for start in range(len(parts)):
            # Of a relative name only the root's own folders may go: train/1.jpg is not val/1.jpg.
            may_start = is_absolute or leads_nowhere or not start or parts[:start] == self._parts[-start:]
            if may_start and (found := self._below(parts[start:])):
                return found
        return []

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
        exact = [child for child in similar if name in (clean_name(child), without_suffix(clean_name(child)))]
        children = exact or similar
        converted = [child for child in children if not child.lower().endswith(CAMERA_SUFFIXES)]
        return converted or children
