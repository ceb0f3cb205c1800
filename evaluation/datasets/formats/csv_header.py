"""What the columns of a CSV file mean."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ...errors import FacegateError
from ..labels import Box, from_centre, from_corner, from_corners
from .attributes import IGNORE_NAMES
from .csv_points import PointColumns, point_columns

_IMAGE = (
    "image",
    "filename",
    "imagename",
    "imagefilename",
    "imagefile",
    "imagepath",
    "filepath",
    "file",
    "path",
    "img",
    "imgname",
    "imgpath",
    "imageid",
    "name",
)
_CLASS = (
    "class",
    "classname",
    "label",
    "labelname",
    "category",
    "categoryname",
    "classid",
    "categoryid",
    "name",
)
_BOX_CELLS: dict[str, Callable[..., Box]] = {
    "xyxy": from_corners,
    "xywh": from_corner,
    "bbox": from_corner,
    "box": from_corner,
    "boundingbox": from_corner,
}
_SIDES = (("w", "h"), ("width", "height"))
_IMAGE_SIDES = (("imagewidth", "imageheight"), ("imgwidth", "imgheight"), ("imgw", "imgh"))
_ORIGINS = (("x0", "y0"), ("x1", "y1"), ("xmin", "ymin"), ("minx", "miny"), ("left", "top"), ("x", "y"))
_CENTRES = (
    ("cx", "cy"),
    ("xc", "yc"),
    ("xcenter", "ycenter"),
    ("centerx", "centery"),
    ("xcentre", "ycentre"),
)
_CORNERS = (
    ("xmin", "ymin", "xmax", "ymax"),
    ("minx", "miny", "maxx", "maxy"),
    ("left", "top", "right", "bottom"),
    ("xtl", "ytl", "xbr", "ybr"),
    ("x1", "y1", "x2", "y2"),
    ("x0", "y0", "x1", "y1"),
)
_BOX_SIDES = (("boxw", "boxh"), ("boxwidth", "boxheight"), *_SIDES)
_FORMS: list[tuple[tuple[str, ...], Callable[..., Box]]] = [
    *((names, from_corners) for names in _CORNERS),
    *((origin + sides, from_corner) for origin in _ORIGINS for sides in _BOX_SIDES),
    *((centre + sides, from_centre) for centre in _CENTRES for sides in _BOX_SIDES),
    *(((name,), to_box) for name, to_box in _BOX_CELLS.items()),
]


@dataclass(frozen=True)
class Header:
    """Column numbers."""

    length: int
    image: int
    box: list[int]
    """Four columns, or one that holds four numbers."""
    to_box: Callable[..., Box]
    size: list[int]
    """Width and height, if there are any. Beside corners, they may be the image's or the box's."""
    category: list[int]
    ignore: list[int]
    group: list[int]
    """Open Images' IsGroupOf."""
    points: list[PointColumns]
    attributes: dict[str, int]


def parse_header(cells: list[str], where: str) -> Header | None:
    """None if these cells do not name an image and a box."""
    keys = [_key(cell) for cell in cells]
    free = {key: index for index, key in enumerate(keys) if key}

    def take(choices: Iterable[tuple[str, ...]]) -> list[int]:
        names = next((names for names in choices if all(name in free for name in names)), ())
        for name in names:
            if keys.count(name) > 1:
                raise FacegateError(f"{where}: more than one column is named {cells[free[name]]!r}")
        return [free.pop(name) for name in names]

    forms = [(names, to_box) for names, to_box in _FORMS if all(name in free for name in names)]
    if not forms or not (image := take(zip(_IMAGE))):
        return None
    # Numbered points may be landmarks or a polygon's corners. Then only a box of another form can be used.
    if "x3" in free or ("x0" in free and "x2" in free):
        forms = [form for form in forms if form[0][0] not in ("x0", "x1")]
        if not forms:
            raise FacegateError(
                f"{where}: the columns hold more than two points; name the box xmin, ymin, xmax, ymax"
            )
    names, to_box = forms[0]
    box = take([names])
    size = take(_IMAGE_SIDES) or take(_SIDES)
    category = take(zip(_CLASS))
    ignore = [index for name in IGNORE_NAMES for index in take([(name,)])]
    group = take([("isgroupof",)])
    points = point_columns(free, cells, where)
    take([tuple(keys[index] for point in points for index in point[:3] if index is not None)])
    attributes = {cells[index].lower(): index for index in free.values()}
    return Header(len(cells), image[0], box, to_box, size, category, ignore, group, points, attributes)


def _key(cell: str) -> str:
    """`BBox X-min (px)` is xmin. A box's sides keep their prefix, to differ from the image's."""
    key = re.sub(r"[\W_]|\(px\)", "", cell.casefold())
    return re.sub(r"^b?box(?=[wh])|^(b?box)(?=.)", lambda match: "" if match[1] else "box", key)
