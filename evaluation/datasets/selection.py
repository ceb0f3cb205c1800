"""Which images are used."""

import hashlib
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from ..config.dataset import DatasetConfig
from ..errors import FacegateError, nearest
from .names import as_frame, clean_name, without_suffix
from .text import read_lines


class NameIndex:
    """Looks up labelled images by a name that may lack its suffix, or have fewer or more folders."""

    def __init__(self, names: Collection[str]) -> None:
        self._names = names

    @cached_property
    def _whole(self) -> dict[str, list[str]]:
        by_stem = defaultdict(list)
        for name in self._names:
            by_stem[without_suffix(name)].append(name)
        return by_stem

    @cached_property
    def _shortened(self) -> dict[str, list[str]]:
        by_tail = defaultdict(list)
        for name in self._names:
            for tail in _tails(name)[1:]:
                by_tail[tail].append(name)
        return by_tail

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
    frames = defaultdict(list)
    for name in names:
        if frame := as_frame(name):
            frames[frame.video].append(name)
    index = NameIndex({*names, *frames} if frames else names)
    chosen = (index.find(written, where) for where, written in lines)
    return {name for image_or_video in chosen for name in frames.get(image_or_video, [image_or_video])}


def apply_sample(names: Collection[str], config: DatasetConfig) -> list[str]:
    """Sorted. A larger sample contains every smaller one."""
    if config.sample is not None:
        names = sorted(names, key=_rank)[: config.sample]
    return sorted(names)


def _rank(name: str) -> bytes:
    # Salted, so that the choice is independent of anything else that hashes names, such as the folds.
    return hashlib.sha256(f"sample {name}".encode(errors="surrogateescape")).digest()
