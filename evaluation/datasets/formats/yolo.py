"""YOLO: one text file per image, with a class, a centre and sides in fractions of the image."""

from pathlib import Path

from ...errors import FacegateError
from ..labels import Entry, Label, Labels, from_centre
from ..text import files_at, read_lines, row_numbers

_NAME_FILES = ("classes.txt", "obj.names", "_darknet.labels")


def read(path: Path) -> Labels:
    if path.is_file() and path.suffix.lower() != ".txt":
        raise FacegateError(f"{path}: YOLO labels are a folder of .txt files, such as labels/val")
    root = path if path.is_dir() else path.parent
    names_file = next(
        (
            folder / name
            for folder in (root, root.parent)
            for name in _NAME_FILES
            if (folder / name).is_file()
        ),
        None,
    )
    names = {str(index): name for index, (_, name) in enumerate(read_lines(names_file))} if names_file else {}
    entries = [
        Entry(
            str(file),
            file.relative_to(root).with_suffix("").as_posix(),
            [_label(where, line, names) for where, line in read_lines(file)],
            fractions=True,
        )
        for file in files_at(path, ".txt")
        if file.name not in _NAME_FILES
    ]
    return Labels(entries, names)


def _label(where: str, line: str, names: dict[str, str]) -> Label:
    cells = line.split()
    # Key points follow the box in threes. An odd count may as well be a polygon, which has no box.
    if len(cells) != 5 and not (len(cells) > 5 and len(cells) % 6 == 2):
        raise FacegateError(
            f"{where}: expected class, centre x, centre y, width and height; found {len(cells)} values "
            f"({line[:40]!r}). Remove scores and landmarks, and turn polygons into boxes"
        )
    category, *box = row_numbers(cells[:5], where)
    if category < 0 or not category.is_integer():
        raise FacegateError(f"{where}: the class {cells[0]} is not a whole number from 0 up")
    if max(box) >= 2:
        raise FacegateError(f"{where}: {max(box):g} is not a fraction of the image, which YOLO boxes are")
    number = str(int(category))
    return Label(where, from_centre(*box), names.setdefault(number, number))
