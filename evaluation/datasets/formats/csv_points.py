"""Which columns of a CSV file hold a face's points."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from ...errors import FacegateError
from .points import Triple

_AXIS = r"(?P<axis>x|y|v|vis|visible|visibility)"
_POINT = r"(?:landmarks?|lmk?s?|keypoints?|kps?|kpts?|points?|pts?|p|parts?)"
_SIDE = r"(?:left|right|l|r)?"
_PART = rf"{_POINT}?(?P<name>{_SIDE}(?P<part>eye|nose|mouth|ear|chin)(?:tip|corner|center|centre)?{_SIDE})"
_FORMS = (
    re.compile(rf"{_POINT}(?P<name>\d{{1,4}}){_AXIS}"),
    re.compile(rf"{_POINT}?{_AXIS}(?P<name>\d{{1,4}})"),
    re.compile(_PART + _AXIS),
    re.compile(_AXIS + _PART),
)
_USUAL_FIVE = ["eye", "eye", "nose", "mouth", "mouth"]
_PAIRS = (0, 1), (3, 4)


class PointColumns(NamedTuple):
    x: int
    y: int
    visibility: int | None
    part: str | None
    """Such as "eye", unless the point is numbered."""


def point_columns(keys: Mapping[str, int], cells: list[str], where: str) -> list[PointColumns]:
    """`keys` are the plain names of the columns that mean nothing else, with their places in `cells`."""
    axes: dict[str, dict[str, int]] = defaultdict(dict)
    parts = {}
    for key, index in keys.items():
        if match := next(filter(None, (form.fullmatch(key) for form in _FORMS)), None):
            if axes[match["name"]].setdefault(match["axis"][0], index) != index:
                other = cells[axes[match["name"]][match["axis"][0]]]
                raise FacegateError(f"{where}: the columns {other!r} and {cells[index]!r} are of one point")
            parts[match["name"]] = match.groupdict().get("part")
    names = [name for name in axes if axes[name].keys() != {"v"}]  # `mouth_visible` alone is an attribute
    # Without a word for them, up to four numbered points are a second box or its corners.
    if len(names) < len(_USUAL_FIVE) and all(f"x{name}" in keys or f"y{name}" in keys for name in names):
        return []
    for name in names:
        if missing := {"x", "y"} - axes[name].keys():
            column = cells[min(axes[name].values())]
            raise FacegateError(f"{where}: the point in {column!r} has no column for its {missing.pop()}")
    if all(name.isdecimal() for name in names):
        names.sort(key=int)
    elif sorted(parts[name] or "" for name in names) == sorted(_USUAL_FIVE):
        names.sort(key=lambda name: _USUAL_FIVE.index(parts[name]))
    return [
        PointColumns(axes[name]["x"], axes[name]["y"], axes[name].get("v"), parts[name]) for name in names
    ]


def put_left_first(faces: list[list[Triple]], columns: list[PointColumns]) -> None:
    """Of the usual five. "Left" is the image's to some and the person's to others, so most faces decide."""
    if [column.part for column in columns] != _USUAL_FIVE:
        return
    for first, second in _PAIRS:
        xs = [(face[first][0], face[second][0]) for face in faces]
        if sum((a > b) - (a < b) for a, b in xs if a is not None and b is not None) > 0:
            for face in faces:
                face[first], face[second] = face[second], face[first]
