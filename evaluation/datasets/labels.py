"""What a label file says, before any image is opened."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from ..errors import FacegateError
from .oddities import Oddities

SKIPPED = "Images that were skipped in labelling, left out"

type Box = tuple[float, float, float, float]
"""x1, y1, x2, y2."""

type Points = tuple[tuple[float, float] | None, ...]
"""x and y in the unit of the box, or None for one that is not visible."""


class Label(NamedTuple):
    where: str
    """File and line, for messages."""
    box: Box
    category: str = "face"
    ignore: bool = False
    attributes: Mapping[str, str] = MappingProxyType({})
    is_part: bool = False
    """A part of an object, such as a person's head, counts only if `classes` names it."""
    box_at: Callable[[tuple[float, float]], Box] | None = None
    """The box for an image of this size, where the size is in doubt. A turned shape's depends on it."""
    points: Points = ()


@dataclass(slots=True)
class Entry:
    """The labels of one image."""

    where: str
    name: str
    labels: Iterable[Label] = ()
    """Can be gone through any number of times."""
    size: tuple[float, float] | None = None
    """The width and height that the file states."""
    fractions: bool = False
    """Whether boxes are in fractions of the image's sides."""
    other_name: str | None = None
    """A second name under which the image may have been saved."""
    subfolder: str = ""
    """Where to look if the image is not directly in the images folder."""
    identifier: str | None = None
    """The image's id in COCO results."""
    rival_sizes: tuple[tuple[float, float], ...] = ()
    """In place of `size`, where the boxes state several. One of them has to be the image's."""


@dataclass
class Labels:
    entries: list[Entry]
    class_names: dict[str, str] = field(default_factory=dict)
    """By number, where the format numbers its classes."""
    oddities: Oddities = field(default_factory=Oddities)
    images_folder: Path | None = None
    """Where the labels say that the images are."""
    image_names: list[str] | None = None
    """The images that belong to the set, where the folder holds others too."""


def from_corner(x: float, y: float, width: float, height: float) -> Box:
    return x, y, x + width, y + height


def from_centre(x: float, y: float, width: float, height: float) -> Box:
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def from_corners(x1: float, y1: float, x2: float, y2: float) -> Box:
    return x1, y1, x2, y2


def stated_size(sides: Sequence[float | None]) -> tuple[float, float] | None:
    """Tools write 0, or nothing, for a size that they do not know."""
    width, height = sides
    return (width, height) if width and height else None


def flag(text: str, where: str) -> bool:
    """A yes or no, such as VOC's `difficult`."""
    word = text.strip().lower()
    if word in ("1", "1.0", "1,0", "true", "yes"):
        return True
    if word in ("", "0", "0.0", "0,0", "false", "no", "unspecified", "__undefined__"):
        return False
    raise FacegateError(f"{where}: {text!r} is neither 0 nor 1, so it is unclear whether to ignore the box")
