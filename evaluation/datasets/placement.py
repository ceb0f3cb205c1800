"""Puts an entry's boxes on the pixels that the detector will see, or says why they do not belong there."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..config.dataset import DatasetConfig
from ..errors import FacegateError
from . import point_placement
from .images import Frame
from .labels import Entry, Label
from .oddities import Oddities
from .sample import UNKNOWN

_MOSTLY_OUTSIDE = "Faces with less than half of their box inside the image"


class Placed(NamedTuple):
    """As the fields of `Sample`."""

    width: int
    height: int
    faces: np.ndarray
    ignored: np.ndarray
    attributes: dict[str, tuple[str, ...]]
    points: np.ndarray


def refuse_fractions(entries: Iterable[Entry]) -> None:
    """Boxes in 0..1, read as pixels, would all sit in the image's first pixel."""
    first = None
    for entry in entries:
        if entry.fractions:
            continue
        for label in entry.labels:
            if max(label.box) >= 2:
                return
            if first is None and any(label.box):
                first = label
    if first is not None:
        raise FacegateError(
            f"{first.where}: every box is in fractions of the image; this format needs pixels"
        )


def refuse_misfit(faces: int, config: DatasetConfig, oddities: Oddities) -> None:
    """Once all are placed. A few faces are cut off in any set; many mean that the numbers were misread."""
    if (count := oddities.count(_MOSTLY_OUTSIDE)) >= max(5, faces / 5):
        raise FacegateError(
            f"{config.labels}: {count} of the {faces} faces are mostly outside their image; "
            "were the images resized, or are x2 and y2 given as width and height?"
        )


def place(
    name: str, entry: Entry, frame: Frame, config: DatasetConfig, oddities: Oddities, points_per_face: int = 0
) -> Placed:
    """With no `points_per_face`, the points are left out."""
    labels = _with_area(name, entry, oddities)
    boxes, on_stored = _upright(name, entry, labels, frame, config, oddities)
    ignore = np.array([label.ignore for label in labels], bool)

    clipped = _clip(boxes, frame.upright)
    outside = (clipped[:, 2:] <= clipped[:, :2]).any(axis=1)
    # The images of a known set are certain to be the labelled ones, and its labels are not the user's to fix.
    if (outside & ~ignore).any() and config.name is None:
        label = labels[np.argmax(outside & ~ignore)]
        raise FacegateError(
            f"{label.where}: the box {_show(label)} is wholly outside {name}, which is "
            f"{_sides(frame.upright)}; was the image resized, or are the columns mixed up?"
        )
    oddities.add("Boxes wholly outside their image, left out", name, int(outside.sum()))
    oddities.add(
        "Boxes partly outside their image, clipped",
        name,
        int((_sticks_out(boxes, frame.upright) & ~outside).sum()),
    )
    inside = (_extents(clipped) / np.maximum(_extents(boxes), 1e-9)).prod(axis=1)

    size = frame.shrunk(config.max_side)
    scale = np.tile(np.divide(size, frame.upright), 2)
    ignore |= (_extents(clipped)[:, 1] * scale[1]).round(2) < config.min_face
    trim = _extents(boxes) * np.subtract(1, config.box_scale) / 2 * ~ignore[:, None]
    boxes = _clip((boxes + np.hstack([trim, -trim])) * scale, size).round(2) + 0.0  # no -0.0
    visible = (boxes[:, 2:] > boxes[:, :2]).all(axis=1) & ~outside
    oddities.add(
        "Boxes that shrinking or trimming left no area, left out", name, int((~visible & ~outside).sum())
    )

    rows = np.flatnonzero(visible)
    rows = rows[np.lexsort((ignore[rows], *boxes[rows].T[::-1]))]
    repeated = np.zeros(len(rows), bool)
    repeated[1:] = (boxes[rows[1:]] == boxes[rows[:-1]]).all(axis=1)
    oddities.add("Repeated boxes, used once", name, int(repeated.sum()))
    rows = rows[~repeated]

    faces = rows[~ignore[rows]]
    oddities.add(_MOSTLY_OUTSIDE, name, int((inside[faces] < 0.5).sum()))
    described = [labels[row].attributes for row in faces]
    keys = sorted({key for attributes in described for key in attributes})
    attributes = {key: tuple(each.get(key) or UNKNOWN for each in described) for key in keys}
    points = point_placement.as_array([labels[row] for row in faces], points_per_face)
    if points.size:
        if entry.fractions:
            points *= frame.stored if on_stored else frame.upright
        if on_stored:
            points = point_placement.turned(name, points, frame, oddities)
        points = point_placement.checked(name, points, clipped[faces], frame.upright, oddities)
        points = (points * scale[:2]).round(2)
    return Placed(*size, boxes[faces], boxes[rows[ignore[rows]]], attributes, points)


def _with_area(name: str, entry: Entry, oddities: Oddities) -> list[Label]:
    kept = []
    for label in entry.labels:
        x1, y1, x2, y2 = label.box
        if x2 < x1 or y2 < y1:
            raise FacegateError(
                f"{label.where}: the box {_show(label)} of {name} ends before it starts; "
                "are width and height mixed up with x2 and y2?"
            )
        if x2 > x1 and y2 > y1:
            kept.append(label)
        else:
            oddities.add("Boxes without area, left out", name)
    return kept


def _upright(
    name: str, entry: Entry, labels: list[Label], frame: Frame, config: DatasetConfig, oddities: Oddities
) -> tuple[np.ndarray, bool]:
    """The boxes, and whether they were drawn on the stored pixels: tools differ on applying EXIF rotation."""
    sizes = {"upright": frame.upright, "stored": frame.stored}
    stated = (entry.size,) if entry.size else entry.rival_sizes
    fitting = [view for view in sizes if _fits(stated, sizes[view], entry.fractions)]
    if not fitting:
        sides = " or ".join(map(_sides, stated))
        raise FacegateError(
            f"{entry.where}: the labels are for an image of {sides}, but {name} is "
            f"{_sides(frame.upright)}; use the image that was labelled, or correct the labels"
        )
    # A tool may state the stored size and draw upright, but one that states the upright size has turned it.
    certain = frame.orientation == 1 or fitting == ["upright"]
    view = "upright" if certain else config.labelled_on or fitting[0]
    if entry.rival_sizes:
        oddities.add("Images with boxes that state another image's size, as pasted ones do", name)
    rows = [label.box_at(sizes[view]) if label.box_at else label.box for label in labels]
    boxes = np.array(rows, float).reshape(-1, 4)
    if entry.fractions:
        boxes = boxes * np.tile(sizes[view], 2)
    if not certain and config.labelled_on is None and len(boxes):
        other = sizes["stored" if view == "upright" else "upright"]
        if (
            not entry.fractions
            and _sticks_out(boxes, sizes[view]).any()
            and not _sticks_out(boxes, other).any()
        ):
            raise FacegateError(
                f"{entry.where}: {name} has an EXIF rotation, and its boxes do not fit the {view} pixels "
                f'({_sides(sizes[view])}); set labelled_on to "stored" or "upright", '
                "whichever they were drawn on"
            )
        if view == "stored":
            oddities.add("EXIF-rotated images labelled on their stored pixels, with the boxes turned", name)
        else:
            oddities.add("EXIF-rotated images taken to be labelled upright (see labelled_on)", name)
    return (frame.turn_boxes(boxes), True) if view == "stored" else (boxes, False)


def _fits(stated: tuple[tuple[float, float], ...], size: tuple[int, int], fractions: bool) -> bool:
    if not stated:
        return True
    if fractions:  # these hold for a resized copy too
        return any(math.isclose(width * size[1], height * size[0], rel_tol=0.01) for width, height in stated)
    return size in stated


def _extents(boxes: np.ndarray) -> np.ndarray:
    return boxes[:, 2:] - boxes[:, :2]


def _clip(boxes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return np.clip(boxes, 0, size * 2)


def _sticks_out(boxes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """By more than a pixel, which tools that count from 1 are off by."""
    return np.abs(boxes - _clip(boxes, size)).max(axis=1) > 1


def _show(label: Label) -> str:
    return "x1={:g}, y1={:g}, x2={:g}, y2={:g}".format(*label.box)


def _sides(size: tuple[float, float]) -> str:
    return "{:g}×{:g}".format(*size)
