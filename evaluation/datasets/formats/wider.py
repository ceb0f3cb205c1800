"""WIDER FACE's wider_face_*_bbx_gt.txt, or one of the lists that are made from it."""

from functools import cache
from itertools import islice
from pathlib import Path

from ...errors import FacegateError
from ..labels import Entry, Label, Labels, from_corner
from ..text import read_lines
from .blocks import read_blocks
from .wider_list import read_list

_COLUMNS = {
    "blur": ("clear", "normal", "heavy"),
    "expression": ("typical", "exaggerated"),
    "illumination": ("normal", "extreme"),
    "invalid": ("no", "yes"),
    "occlusion": ("none", "partial", "heavy"),
    "pose": ("typical", "atypical"),
}


def read(path: Path) -> Labels:
    start = [line for _, line in islice(read_lines(path), 2)]
    if start and start[0].startswith("#") and not start[-1].isdecimal():
        return read_list(path)
    blocks = read_blocks(path, (4, 10), "x, y, width, height and either six attributes or none")
    return Labels([Entry(where, name, [_label(*row) for row in rows]) for where, name, rows in blocks])


def _label(where: str, values: list[float]) -> Label:
    x, y, width, height, *codes = values
    try:
        invalid, attributes = _words(*codes)
    except ValueError as error:
        raise FacegateError(f"{where}: {error}") from None
    # The official files have slivers of negative width, cut off at the image's edge.
    return Label(where, from_corner(x, y, max(width, 0), max(height, 0)), "face", invalid, attributes)


@cache
def _words(*codes: float) -> tuple[bool, dict[str, str]]:
    attributes = {}
    for (name, words), code in zip(_COLUMNS.items(), codes, strict=False):
        if code not in range(len(words)):
            raise ValueError(f"{name} is {code:g}, and must be a whole number from 0 to {len(words) - 1}")
        attributes[name] = words[int(code)]
    return attributes.pop("invalid", "no") == "yes", attributes
