"""The rows of YOLO's label files: a box, a box with key points, or a polygon. A confidence may end each.

Nothing in a long row says which of the last two it is. Where data.yaml does not say either, the shapes do:
key points lie in their box, and a polygon's corners go around an area.
"""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Literal, NamedTuple

import cv2
import numpy as np

from ...errors import FacegateError
from ..labels import Box, from_centre
from ..oddities import Oddities
from ..text import read_lines, row_numbers
from .shapes import around_points
from .yolo_description import Description

_Kind = Literal["key points", "polygon"]

_BOX_LENGTHS = (4, 5)
_ROWS_TO_JUDGE = 200
_AGREEMENT = 0.9
_MOST_KEY_POINTS = 500
_CLEAR_OUTLINE = 0.8
_FAIR_OUTLINE = 0.6
_NO_OUTLINE = 0.4
"""Shares of their convex hull that a row's points enclose."""


class Row(NamedTuple):
    where: str
    category: float
    written_category: str
    values: list[float]


def read_rows(path: Path) -> list[Row]:
    rows = []
    for where, line in read_lines(path):
        cells = line.split()
        if len(cells) < 5:
            raise FacegateError(
                f"{where}: expected class, centre x, centre y, width and height; "
                f"found {len(cells)} values ({line[:40]!r})"
            )
        # A key point that was not labelled is written as -1, or as nan.
        more = ["-1" if cell.lower() == "nan" else cell for cell in cells[5:]]
        category, *values = row_numbers(cells[:5] + more, where)
        rows.append(Row(where, category, cells[0], values))
    return rows


def box_of(row: Row, with_key_points: set[int]) -> Box:
    """`with_key_points` is what `rows_with_key_points` gave."""
    if len(row.values) in _BOX_LENGTHS or len(row.values) in with_key_points:
        coordinates = row.values[:4]
        box = from_centre(*coordinates)
    else:
        coordinates = _corners(row.values).ravel().tolist()
        box = around_points(_corners(row.values).tolist())
    if largest := [value for value in coordinates if value >= 2]:
        raise FacegateError(
            f"{row.where}: {max(largest):g} is not a fraction of the image, which YOLO boxes are"
        )
    return box


def rows_with_key_points(rows: list[Row], description: Description, oddities: Oddities) -> set[int]:
    """The lengths of the rows that are a box with key points. Other long rows are polygons."""
    by_length: dict[int, list[Row]] = defaultdict(list)
    for row in rows:
        if len(row.values) == 5:
            oddities.add("Rows with a sixth value, such as a confidence, that is not used", row.where)
        elif len(row.values) > 5:
            by_length[len(row.values)].append(row)
    if description.kpt_shape is not None:
        _refuse_other_lengths(by_length, *description.kpt_shape)
        return set(by_length)
    if description.task in ("segment", "obb") or not by_length:
        return set()
    if _kind_of_all(by_length) == "polygon":
        kind, lengths = "Rows read as polygons", set()
    else:
        kind, lengths = "Rows read as a box with key points", set(by_length)
    for long_rows in by_length.values():
        oddities.add(kind, long_rows[0].where, len(long_rows))
    return lengths


def _refuse_other_lengths(by_length: dict[int, list[Row]], points: int, values_per_point: int) -> None:
    expected = 4 + points * values_per_point
    for length, rows in by_length.items():
        if length not in (expected, expected + 1):
            raise FacegateError(
                f"{rows[0].where}: the row has {length + 1} values, and kpt_shape "
                f"[{points}, {values_per_point}] needs {expected + 1}"
            )


def _kind_of_all(by_length: dict[int, list[Row]]) -> _Kind:
    judged = [row for rows in by_length.values() for row in rows[:_ROWS_TO_JUDGE]]
    marked = sum(_has_key_point_marks(row.values) for row in judged)
    # Every row of a set has as many key points, with or without a confidence.
    lengths_vary = max(by_length) - min(by_length) > 1
    if len(by_length) > 2 and marked <= (1 - _AGREEMENT) * len(judged):
        return "polygon"
    votes = Counter(_kind(row.values) for row in judged)
    decided = votes["polygon"] + votes["key points"]
    if votes["polygon"] and votes["polygon"] >= _AGREEMENT * decided:
        return "polygon"
    may_be_key_points = marked == len(judged) or not lengths_vary
    if may_be_key_points and votes["key points"] and votes["key points"] >= _AGREEMENT * decided:
        return "key points"
    raise FacegateError(
        f"{judged[0].where}: rows of {len(judged[0].values) + 1} values could be polygons or boxes with key "
        "points; in the export's data.yaml, state `task: segment` or a kpt_shape such as [5, 3]"
    )


def _kind(values: list[float]) -> _Kind | None:
    if _has_key_point_marks(values):
        return "key points"
    corners = _corners(values).astype(np.float32)
    if len(corners) > _MOST_KEY_POINTS:
        return "polygon"
    in_box = any(points_lie_in_box(values, width) for width in (2, 3))
    if _crosses_itself(corners):
        return "key points" if in_box else None
    hull = cv2.contourArea(cv2.convexHull(corners))
    enclosed = cv2.contourArea(corners) / hull if hull else 0
    if not in_box:
        return "polygon" if enclosed >= _FAIR_OUTLINE else None
    # Any three points go around an area.
    if enclosed >= _CLEAR_OUTLINE and len(corners) > 3:
        return "polygon"
    return "key points" if enclosed < _NO_OUTLINE else None


def _crosses_itself(corners: np.ndarray) -> bool:
    edges = np.roll(corners, -1, axis=0) - corners
    offsets = corners[None, :] - corners[:, None]
    # On which side of each edge (rows) each corner (columns) lies.
    sides = edges[:, None, 0] * offsets[..., 1] - edges[:, None, 1] * offsets[..., 0]
    straddles = sides * np.roll(sides, -1, axis=1) < 0
    return bool((straddles & straddles.T).any())


def _has_key_point_marks(values: list[float]) -> bool:
    """Values that no polygon has: those of missing points, or a visibility after every point."""
    more = _corners(values).ravel()[4:]
    if (more <= -0.5).any() or (more >= 1.5).any() or not more.any():
        return True
    visibilities = values[6::3]
    if len(values) % 3 == 0 or not visibilities:
        return False
    return 2 in visibilities or (len(visibilities) > 2 and set(visibilities) <= {0, 1})


def key_points(values: list[float], width: int) -> np.ndarray:
    """(K, width) of a row's values."""
    return np.reshape(values[4 : len(values) - (len(values) - 4) % width], (-1, width))


def points_lie_in_box(values: list[float], width: int) -> bool:
    """With `width` values to a point. They may stick out by a quarter of the box, as in a profile."""
    if (len(values) - 4) % width > 1:
        return False
    points = key_points(values, width)[:, :2]
    points = points[(points > 0).any(axis=1)]  # a missing one is at 0, 0 or -1, -1
    return bool((np.abs(points - values[:2]) <= 0.75 * np.array(values[2:4])).all())


def _corners(values: list[float]) -> np.ndarray:
    """An odd value at the end is a confidence."""
    return np.reshape(values[: len(values) // 2 * 2], (-1, 2))
