"""The key points in YOLO's rows."""

from collections import defaultdict
from collections.abc import Callable

from ...errors import FacegateError
from ..labels import Points
from .points import as_points, visible_points
from .yolo_description import Description
from .yolo_rows import Row, key_points, points_lie_in_box

_ROWS_TO_JUDGE = 200
_MARKS = {-1, 0, 1, 2}


def point_reader(rows: list[Row], description: Description) -> Callable[[Row], Points]:
    """For any row of the set. `rows` are those with key points."""
    by_length: dict[int, list[Row]] = defaultdict(list)
    for row in rows:
        by_length[len(row.values)].append(row)
    widths = {length: _values_per_point(alike, description) for length, alike in by_length.items()}
    marks = {mark for row in rows if widths[len(row.values)] == 3 for mark in row.values[6::3]}

    def read(row: Row) -> Points:
        if not (width := widths.get(len(row.values))):
            return ()
        values = key_points(row.values, width).tolist()
        points = visible_points(values, marks) if width == 3 else as_points(values)
        if (largest := max((max(point) for point in points if point), default=0)) >= 2:
            raise FacegateError(
                f"{row.where}: {largest:g} is not a fraction of the image, which YOLO's key points are"
            )
        return points

    return read


def _values_per_point(rows: list[Row], description: Description) -> int:
    """Of rows of one length. Ten values are five points, or three with visibilities and a confidence."""
    if description.kpt_shape is not None:
        if (width := description.kpt_shape[1]) not in (2, 3):
            raise FacegateError(f"{rows[0].where}: kpt_shape gives a point {width} values, and not 2 or 3")
        return width
    count = len(rows[0].values) - 4
    if count % 3 == 2:
        return 2
    labelled = [row.values for row in rows if max(row.values[4:-1]) > 0][:_ROWS_TO_JUDGE]

    def fit(width: int) -> tuple[bool, int, bool]:
        marked = width == 3 and all(_MARKS.issuperset(values[6::3]) for values in labelled)
        return marked, sum(points_lie_in_box(values, width) for values in labelled), count % width == 0

    return max((2, 3), key=fit)
