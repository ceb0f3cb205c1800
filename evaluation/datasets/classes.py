"""Which classes are faces."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from ..config.dataset import DatasetConfig
from ..errors import FacegateError, nearest
from .labels import Label, Labels
from .oddities import Oddities


@dataclass
class _Use:
    """Of a class: its first box, and how many it has."""

    where: str
    image: str
    count: int = 1


@dataclass(frozen=True, slots=True)
class _Faces:
    """Those of an image's labels that are faces, picked anew each time so that no copy is held."""

    labels: Iterable[Label]
    classes: set[str]
    with_parts: bool

    def __iter__(self) -> Iterator[Label]:
        for label in self.labels:
            key = class_key(label.category)
            if key not in self.classes or (label.is_part and not self.with_parts):
                continue
            if len(self.classes) > 1:
                yield label._replace(attributes={**label.attributes, "class": key})
            else:
                yield label


@lru_cache(maxsize=4096)
def class_key(name: str | int) -> str:
    return unicodedata.normalize("NFC", str(name)).strip().casefold()


def keep_faces(labels: Labels, config: DatasetConfig, oddities: Oddities) -> set[str]:
    """Drop the labels of other classes, and return the `class_key`s of the faces."""
    objects: dict[str, _Use] = {}
    parts = set()
    for entry in labels.entries:
        for label in entry.labels:
            key = class_key(label.category)
            if label.is_part:
                parts.add(key)
            elif key in objects:
                objects[key].count += 1
            else:
                objects[key] = _Use(label.where, entry.name)
    if "" in objects and len(objects) > 1:
        raise FacegateError(
            f"{objects[''].where}: this box has no class although others do, so it may or may not be a face"
        )
    if config.classes is None:
        faces = _sole_class(set(objects), parts, labels, config, oddities)
    else:
        faces = _named_classes(config.classes, set(objects) | parts, labels)
    others = f"Boxes of other classes ({_listed(set(objects) - faces)}), left out"
    for key, use in objects.items():
        if key not in faces:
            oddities.add(others, use.image, use.count)
    if parts or len(faces) > 1 or faces != set(objects):
        for entry in labels.entries:
            entry.labels = _Faces(entry.labels, faces, with_parts=config.classes is not None)
    return faces


def _sole_class(
    used: set[str], parts: set[str], labels: Labels, config: DatasetConfig, oddities: Oddities
) -> set[str]:
    if len(used) > 1:
        raise FacegateError(
            f"{config.labels} has several classes ({_listed(used | parts)}); "
            "set classes to those that are faces"
        )
    for name in used:
        if not name or "face" in name or name.isdecimal():
            continue
        if "face" in parts or "face" in map(class_key, labels.class_names.values()):
            raise FacegateError(
                f"{config.labels} knows the class 'face', but every object in it is of the class {name!r}; "
                "set classes to the one that is meant"
            )
        oddities.add("Classes taken for faces because there is no other", repr(name))
    return used


def _named_classes(classes: list[str | int], used: set[str], labels: Labels) -> set[str]:
    known = used | set(map(class_key, labels.class_names.values()))
    faces = set()
    for wanted in classes:
        key = class_key(wanted)
        if key not in known:
            key = class_key(labels.class_names.get(str(wanted), wanted))
        if known and key not in known:
            raise FacegateError(
                f"classes: the labels have no class {wanted!r}; {nearest(key, sorted(known))}"
            )
        faces.add(key)
    return faces


def _listed(classes: set[str]) -> str:
    shown = [repr(name) for name in sorted(classes)[:20]]
    if len(classes) > 20:
        shown.append("…")
    return ", ".join(shown)
