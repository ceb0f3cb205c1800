"""Saved detections: WIDER's text files or COCO results, matched to the labelled images."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import FacegateError, nearest
from .catalogue import Catalogue
from .formats.blocks import read_blocks
from .formats.json_file import Identifier, Number, Record, identifier_text, read_json
from .oddities import Oddities
from .selection import NameIndex
from .text import files_at


class _Result(Record):
    image_id: Identifier
    bbox: tuple[Number, Number, Number, Number]
    score: Number
    category_id: Identifier | None = None

    @property
    def category(self) -> str | None:
        return None if self.category_id is None else identifier_text(self.category_id)


class _Found(NamedTuple):
    where: str
    written: str
    name: str | None
    """Of the labelled image, if there is one."""
    rows: list[list[float]]
    """x, y, width, height, score."""


def read_predictions(
    path: Path, catalogue: Catalogue, oddities: Oddities, *, skip_unknown: bool = False
) -> dict[str, np.ndarray]:
    """(N, 5) rows of x1, y1, x2, y2, score for every labelled image."""
    read = _coco_results if path.suffix.lower() == ".json" else _wider_text
    found: dict[str, _Found] = {}
    for each in read(path, catalogue):
        if each.name is None:
            if not skip_unknown:
                known = (entry.identifier or name for name, (entry, _) in catalogue.images.items())
                raise FacegateError(
                    f"{each.where}: the labels have no image {each.written!r}; "
                    f"{nearest(each.written, known)}\n"
                    "If the labels cover only some of the predicted images, add --skip-unknown."
                )
            oddities.add("Predicted images that are not in the labels, left out", each.written)
        elif found.setdefault(each.name, each) is not each:
            raise FacegateError(
                f"{each.where}: {each.name} already has predictions ({found[each.name].where})"
            )
    if not found:
        raise FacegateError(f"{path} has no predictions for any labelled image")

    predictions = {}
    for name in catalogue.images:
        if name not in found:
            oddities.add("Labelled images without predictions, counted as nothing found", name)
        rows = np.array(found[name].rows if name in found else [], float).reshape(-1, 5)
        if (rows[:, 2:4] < 0).any():
            raise FacegateError(f"{found[name].where}: a box of {name} has a negative width or height")
        rows[:, 2:4] += rows[:, :2]
        predictions[name] = rows
    if 0 < max(rows[:, :4].max(initial=0) for rows in predictions.values()) < 2:
        raise FacegateError(f"{path}: every box is in fractions of the image; predictions need pixels")
    return predictions


def _wider_text(path: Path, catalogue: Catalogue) -> Iterator[_Found]:
    """Some scorers go by a file's name and others by its first line, so the two must not disagree."""
    index = NameIndex(catalogue.images)
    for file in files_at(path, ".txt"):
        blocks = list(read_blocks(file, (5,), "x, y, width, height and score"))
        by_file = None
        if file != path and len(blocks) == 1:
            by_file = index.get(file.relative_to(path).as_posix()[: -len(".txt")], str(file))
        for where, written, rows in blocks:
            agrees = by_file is not None and NameIndex([by_file]).get(written, where)
            name = by_file if agrees else index.get(written, where)
            if by_file and name and name != by_file:
                raise FacegateError(f"{where}: the file is named after {by_file}, but this line names {name}")
            yield _Found(where, written, by_file or name, [values for _, values in rows])


def _coco_results(path: Path, catalogue: Catalogue) -> Iterator[_Found]:
    """With COCO labels an image_id is an id; with others it is the image's name."""
    results: list[_Result] = read_json(path, list[_Result], "a list of COCO results")
    faces = _face_categories({result.category for result in results}, catalogue.face_numbers, path)
    rows, first = defaultdict(list), {}
    for position, result in enumerate(results):
        image_id = identifier_text(result.image_id)
        first.setdefault(image_id, position)
        if result.category in faces:
            rows[image_id].append([*result.bbox, result.score])
    by_id = {entry.identifier: name for name, (entry, _) in catalogue.images.items() if entry.identifier}
    index = NameIndex(catalogue.images)
    for image_id, position in first.items():
        where = f"{path}, [{position}]"
        yield _Found(
            where, image_id, by_id.get(image_id) if by_id else index.get(image_id, where), rows[image_id]
        )


def _face_categories(used: set[str | None], is_face: dict[str, bool], path: Path) -> set[str | None]:
    if len(used) <= 1 and (all(is_face.values()) or len(is_face) == 1 or None in used):
        return used  # one class on both sides, whether it is numbered 0 or 1
    if unknown := used - is_face.keys():
        raise FacegateError(
            f"{path}: the labels do not say whether category_id {min(map(str, unknown))} is a face; "
            "keep only the faces in the results"
        )
    faces: set[str | None] = {number for number in is_face if is_face[number]}
    if used and not used & faces:
        raise FacegateError(f"{path}: no result has the category_id of a face ({', '.join(map(str, faces))})")
    return faces
