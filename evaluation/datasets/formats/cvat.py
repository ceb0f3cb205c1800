"""The annotations.xml of CVAT's export "CVAT for images"."""

import math
from pathlib import Path

from ...errors import FacegateError
from ..labels import Box, Entry, Labels, flag, from_corner, from_corners, stated_size
from ..oddities import Oddities
from ..text import row_numbers
from .attributes import described_label
from .shapes import ROTATED, WITHOUT_AREA, around_ellipse, around_points, around_rotated
from .xml_file import Element, read_xml


def read(path: Path) -> Labels:
    root = read_xml(path, "annotations", "a CVAT label file")
    if tracks := root.all("track"):
        raise FacegateError(
            f'{tracks[0].where}: tracks name no image; export the task as "CVAT for images", with its frames'
        )
    oddities = Oddities()
    return Labels([_entry(image, oddities) for image in root.all("image")], oddities=oddities)


def _entry(image: Element, oddities: Oddities) -> Entry:
    name = image.text("name")
    if not name:
        raise FacegateError(f"{image.where}: <image> has no name")
    of_image = {}
    for tag in image.all("tag"):
        of_image |= _attributes(tag) or {tag.text("label"): "true"}
    labels = []
    for shape in image.children:
        if shape.tag == "tag" or flag(shape.text("outside"), shape.where):
            continue
        box = _box(shape, name, oddities)
        if box is None:
            oddities.add(WITHOUT_AREA, name)
        else:
            labels.append(
                described_label(shape.where, box, shape.text("label"), of_image | _attributes(shape))
            )
    size = stated_size(image.numbers("width", "height", default="0"))
    return Entry(image.where, name, labels, size, subfolder=image.text("subset"))


def _box(shape: Element, image_name: str, oddities: Oddities) -> Box | None:
    (degrees,) = shape.numbers("rotation", default="0")
    if shape.tag == "box":
        box = from_corners(*shape.numbers("xtl", "ytl", "xbr", "ybr"))
        if degrees % 360 == 0:
            return box
        oddities.add(ROTATED, image_name)
        return around_rotated(box, degrees)
    if shape.tag == "ellipse":
        x, y, radius_x, radius_y = shape.numbers("cx", "cy", "rx", "ry")
        return around_ellipse(x, y, radius_x, radius_y, math.radians(degrees))
    if shape.tag == "mask":
        return from_corner(*shape.numbers("left", "top", "width", "height"))
    if shape.tag == "polygon":
        points = [point.split(",") for point in shape.text("points").split(";")]
        if any(len(point) != 2 for point in points):
            raise FacegateError(f"{shape.where}: the points of a <polygon> must be x,y;x,y;…")
        return around_points(row_numbers(point, shape.where) for point in points)
    return None


def _attributes(element: Element) -> dict[str, str]:
    attributes = {}
    if occluded := element.text("occluded"):
        attributes["occluded"] = str(flag(occluded, element.where)).lower()
    for attribute in element.all("attribute"):
        attributes[attribute.text("name")] = attribute.content
    return attributes
