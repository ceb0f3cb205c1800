"""YOLO: one text file per image, with a class and a shape in fractions of the image on each line."""

from pathlib import Path

from ...errors import FacegateError
from ..labels import Entry, Label, Labels
from ..oddities import Oddities
from .yolo_export import open_export
from .yolo_points import point_reader
from .yolo_rows import Row, box_of, read_rows, rows_with_key_points


def read(path: Path, split: str | None = None) -> Labels:
    oddities = Oddities()
    export = open_export(path, split, oddities)
    rows = {name: read_rows(file) for name, file in export.label_files.items()}
    every_row = [row for of_image in rows.values() for row in of_image]
    with_key_points = rows_with_key_points(every_row, export.description, oddities)
    points_of = point_reader(
        [row for row in every_row if len(row.values) in with_key_points], export.description
    )
    names = dict(export.class_names)

    def label(row: Row) -> Label:
        if row.category < 0 or not row.category.is_integer():
            raise FacegateError(
                f"{row.where}: the class {row.written_category} is not a whole number from 0 up"
            )
        number = str(int(row.category))
        box = box_of(row, with_key_points)
        return Label(row.where, box, names.setdefault(number, number), points=points_of(row))

    entries = [
        Entry(str(file), name, [label(row) for row in rows[name]], fractions=True)
        for name, file in export.label_files.items()
    ]
    return Labels(
        entries, names, oddities, images_folder=export.images_folder, image_names=export.image_names
    )
