"""Which classes are faces, which file each entry means, and which images are used."""

import hashlib
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

from ..config.dataset import DatasetConfig
from ..errors import FacegateError, nearest
from .folder import ImageFolder, clean_name, without_suffix
from .labels import Entry, Labels
from .oddities import Oddities
from .text import read_lines


def class_key(name: object) -> str:
    return unicodedata.normalize("NFC", str(name)).strip().casefold()


def keep_faces(labels: Labels, config: DatasetConfig, oddities: Oddities) -> set[str]:
    """Drop the labels of other classes, and return the `class_key`s of the faces."""
    keys = {name: class_key(name) for name in {x.category for entry in labels.entries for x in entry.labels}}
    used = set(keys.values())
    if "" in used and len(used) > 1:
        where = next(x.where for entry in labels.entries for x in entry.labels if not keys[x.category])
        raise FacegateError(
            f"{where}: this box has no class although others do, so it may or may not be a face"
        )
    if config.classes is None:
        if len(used) > 1:
            raise FacegateError(
                f"{config.labels} has several classes ({_listed(used)}); set classes to those that are faces"
            )
        for name in used:
            if name and "face" not in name and not name.isdecimal():
                oddities.add("Classes taken for faces because there is no other", repr(name))
        return used
    known = used | set(map(class_key, labels.class_names.values()))
    faces = set()
    for wanted in config.classes:
        key = class_key(wanted if class_key(wanted) in known else labels.class_names.get(str(wanted), wanted))
        if known and key not in known:
            raise FacegateError(
                f"classes: the labels have no class {wanted!r}; {nearest(key, sorted(known))}"
            )
        faces.add(key)
    others = f"Boxes of other classes ({_listed(used - faces)}), left out"
    for entry in labels.entries:
        kept = [label for label in entry.labels if keys[label.category] in faces]
        oddities.add(others, entry.name, len(entry.labels) - len(kept))
        entry.labels = kept
        if len(faces) > 1:
            entry.labels = [
                label._replace(attributes={**label.attributes, "class": keys[label.category]})
                for label in entry.labels
            ]
    return faces


def _listed(classes: set[str]) -> str:
    return ", ".join(map(repr, sorted(classes)[:20])) + (", …" if len(classes) > 20 else "")


def locate(
    entries: Iterable[Entry], folder: ImageFolder | None, oddities: Oddities
) -> dict[str, tuple[Entry, Path | None]]:
    """Each entry and its file, by image name. A missing file is an error only once it is selected."""
    located: dict[str, tuple[Entry, Path | None]] = {}
    for entry in entries:
        file = folder and _file_of(entry, folder)
        name = clean_name(file or entry.name)
        if name not in located:
            located[name] = entry, folder.root / file if folder and file else None
            continue
        first = located[name][0]
        if _content(first) != _content(entry) or first.identifier != entry.identifier:
            raise FacegateError(
                f"{entry.where}: {name} already has an entry that differs from this one ({first.where}); "
                "keep one of the two"
            )
        oddities.add("Repeated entries for an image, used once", name)
    return located


def _content(entry: Entry) -> object:
    return entry.size, sorted((label.box, label.ignore) for label in entry.labels)


def _file_of(entry: Entry, folder: ImageFolder) -> str | None:
    found = folder.find(entry.name)
    other = folder.find(entry.other_name) if entry.other_name else []
    if not set(found) & set(other):
        found += other
    if len(found) > 1:
        raise FacegateError(
            f"{entry.where}: these labels could belong to {found[0]} or to {found[1]} in {folder.root}; "
            "rename or remove one"
        )
    return found[0] if found else None


class NameIndex:
    """Looks up labelled images by a name that may lack its suffix, or have fewer or more folders."""

    def __init__(self, names: Collection[str]) -> None:
        self._names = names
        self._whole: dict[str, list[str]] = defaultdict(list)
        self._shortened: dict[str, list[str]] = defaultdict(list)
        for name in names:
            whole, *shortened = _tails(name)
            self._whole[whole].append(name)
            for tail in shortened:
                self._shortened[tail].append(name)

    def get(self, written: str, where: str) -> str | None:
        name = clean_name(written)
        if name in self._names:
            return name
        tails = _tails(name)
        candidates = [
            self._whole.get(tails[0]),
            self._shortened.get(tails[0]),
            *map(self._whole.get, tails[1:]),
        ]
        found = next(filter(None, candidates), [])
        if len(found) > 1:
            raise FacegateError(f"{where}: {written!r} could be {found[0]} or {found[1]}")
        return found[0] if found else None

    def find(self, written: str, where: str) -> str:
        if (name := self.get(written, where)) is None:
            raise FacegateError(
                f"{where}: the dataset has no image {written!r}; {nearest(written, self._names)}"
            )
        return name


def _tails(name: str) -> list[str]:
    parts = without_suffix(name).split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def apply_only(names: Collection[str], config: DatasetConfig) -> Collection[str]:
    if config.only is None:
        return names
    if isinstance(config.only, Path):
        lines = [(where, line) for where, line in read_lines(config.only) if not line.startswith("#")]
    else:
        lines = [("only", name) for name in config.only]
    if not lines:
        raise FacegateError(f"{config.only} names no image, so the dataset is empty")
    index = NameIndex(names)
    return {index.find(name, where) for where, name in lines}


def apply_sample(names: Collection[str], config: DatasetConfig) -> list[str]:
    """Sorted. A larger sample contains every smaller one."""
    if config.sample is not None:
        names = sorted(names, key=_rank)[: config.sample]
    return sorted(names)


def _rank(name: str) -> bytes:
    # Salted, so that the choice is independent of anything else that hashes names, such as the folds.
    return hashlib.sha256(f"sample {name}".encode(errors="surrogateescape")).digest()
