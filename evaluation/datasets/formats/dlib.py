"""The XML file of dlib's imglab."""

from pathlib import Path

from ...errors import FacegateError
from ..labels import Entry, Label, Labels, flag, from_corner, stated_size
from .xml_file import Element, read_xml


def read(path: Path) -> Labels:
    return Labels(
        [_entry(image) for image in read_xml(path, "dataset", "a dlib label file").descendants("image")]
    )


def _entry(image: Element) -> Entry:
    if not image.text("file"):
        raise FacegateError(f"{image.where}: <image> has no file")
    labels = [
        Label(
            box.where,
            from_corner(*box.numbers("left", "top", "width", "height")),
            box.text("label") or "face",
            flag(box.text("ignore"), box.where),
        )
        for box in image.descendants("box")
    ]
    return Entry(
        image.where, image.text("file"), labels, stated_size(image.numbers("width", "height", default="0"))
    )
