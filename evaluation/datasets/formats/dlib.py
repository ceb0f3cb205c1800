"""The XML file of dlib's imglab."""

from pathlib import Path

from ...errors import FacegateError
from ..labels import Entry, Label, Labels, Points, flag, from_corner, stated_size
from .points import as_points
from .xml_file import Element, read_xml


def read(path: Path) -> Labels:
    root = read_xml(path, "dataset", "a dlib label file")
    # A box leaves out the parts that cannot be seen. Names that are numbers go in their order.
    names = {part.text("name") for part in root.descendants("part")}
    parts = sorted(names, key=lambda name: (len(name) if name.isdecimal() else 0, name))
    return Labels([_entry(image, parts) for image in root.descendants("image")])


def _points(box: Element, names: list[str]) -> Points:
    given: dict[str, list[float]] = {}
    for part in box.all("part"):
        if not (name := part.text("name")):
            raise FacegateError(f"{part.where}: <part> has no name")
        if name in given:
            raise FacegateError(f"{part.where}: the box already has a part named {name!r}")
        given[name] = part.numbers("x", "y")
    return as_points(given.get(name, (None, None)) for name in names)


def _entry(image: Element, parts: list[str]) -> Entry:
    if not image.text("file"):
        raise FacegateError(f"{image.where}: <image> has no file")
    labels = [
        Label(
            box.where,
            from_corner(*box.numbers("left", "top", "width", "height")),
            box.text("label") or "face",
            flag(box.text("ignore"), box.where),
            points=_points(box, parts),
        )
        for box in image.descendants("box")
    ]
    return Entry(
        image.where, image.text("file"), labels, stated_size(image.numbers("width", "height", default="0"))
    )
