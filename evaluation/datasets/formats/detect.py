"""Tells the format of labels from their content."""

import codecs
import re
from pathlib import Path

import msgspec

from ...config.dataset import LabelFormat
from ...errors import FacegateError
from ...phrases import listed
from ..text import names_below, read_start
from .csv_table import has_header
from .json_file import read_json
from .yolo_description import YAML_SUFFIXES

_FILES_TO_TRY = 20
"""Of each suffix in a folder."""
_ONE_FILE_PER_IMAGE = ("voc", "yolo", "labelme")
_XML_ROOTS: dict[str, LabelFormat] = {"annotation": "voc", "annotations": "cvat", "dataset": "dlib"}
_YOLO_ROW = re.compile(
    r"\d+(\.0*(e\+0+)?)?(\s+(-?[01]?[.,]\d+|[01]|-?\d(\.\d+)?e[-+]\d+)){4}(\s.*)?", re.IGNORECASE
)


def detect_format(path: Path) -> LabelFormat:
    """The format of a label file or folder. If the files leave a doubt, the error says why."""
    if path.is_dir():
        return _format_of_folder(path)
    if label_format := _format_of_file(path):
        return label_format
    start = _start(path)
    if not start:
        cause = "it is empty"
    elif start.startswith("PK"):
        cause = "it is an archive or a workbook; unpack it, or save it as CSV"
    elif start.startswith("[") and '"score"' in start:
        cause = "it holds predictions, not labels"
    else:
        first_line = start.splitlines()[0][:60]
        cause = f"it starts with {first_line!r}; name the format to learn what that expects"
    raise FacegateError(f"cannot tell the format of {path}: {cause}")


def _format_of_folder(folder: Path) -> LabelFormat:
    names = names_below(folder, (".txt", ".xml", ".json", ".csv", ".tsv"))
    examples: dict[LabelFormat, str] = {}
    for suffix in (".txt", ".xml", ".json", ".csv", ".tsv"):
        files = [name for name in names if name.lower().endswith(suffix) and _has_content(folder / name)]
        for name in files[:: len(files) // _FILES_TO_TRY + 1]:
            if label_format := _format_of_file(folder / name):
                examples.setdefault(label_format, name)
    if not examples:
        raise FacegateError(f"cannot tell the format of {folder}: it holds no label file of a known format")
    if len(examples) > 1:
        kinds = listed(f"{label_format} ({name})" for label_format, name in examples.items())
        raise FacegateError(f"cannot tell the format of {folder}: it holds {kinds}; name the format")
    ((label_format, name),) = examples.items()
    if label_format not in (*_ONE_FILE_PER_IMAGE, "fddb"):
        raise FacegateError(
            f"{folder} is a folder, and {label_format} labels are one file, such as {folder / name}"
        )
    return label_format


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _start(path: Path) -> str:
    """Enough to tell the format, for which only ASCII matters."""
    return read_start(path).removeprefix(codecs.BOM_UTF8).decode(errors="replace").strip()


def _format_of_file(path: Path) -> LabelFormat | None:
    start = _start(path)
    if path.suffix.lower() in YAML_SUFFIXES:
        return "yolo"
    if start.startswith("<"):
        root = re.search(r"<(?:[\w.-]+:)?(\w+)", re.sub(r"(?s)<!--.*?-->", "", start))
        return _XML_ROOTS.get(root[1].lower()) if root else None
    if re.match(r'\{\s*"|\[\s*\{', start):
        return _format_of_json(path, start)
    if label_format := _format_of_text([line.strip() for line in start.splitlines() if line.strip()], path):
        return label_format
    return "csv" if has_header(read_start(path), path) else None


def _format_of_json(path: Path, start: str) -> LabelFormat | None:
    if start.startswith("["):
        is_task = re.search(r'"(annotations|completions|annotation_id|original_width)"\s*:', start)
        return "labelstudio" if is_task else None
    first_line = start.partition("\n")[0]
    if re.search(r'"content"\s*:', first_line) and re.search(r'"annotation"\s*:', first_line):
        return "dataturks"
    keys = read_json(path, dict[str, msgspec.Raw], "a label file of a known format")
    if "images" in keys and "annotations" in keys:
        return "coco"
    return "labelme" if "shapes" in keys else None


def _format_of_text(lines: list[str], path: Path) -> LabelFormat | None:
    if not lines:
        return None
    if _YOLO_ROW.fullmatch(lines[0]):
        return "yolo"
    rows = [line.split() for line in lines[1:] if re.fullmatch(r"[-+.,\deE]+(\s+[-+.,\deE]+){3,}", line)]
    if not rows:
        return None
    if lines[1].isdecimal():
        if len(rows[0]) in (4, 10):
            return "wider"
        # Five values may as well be a box and its score.
        if len(rows[0]) == 6 or path.name.lower().endswith("ellipselist.txt"):
            return "fddb"
        return None
    if lines[0].startswith("#") and all(line[0] in "#-.0123456789" for line in lines):
        return "wider"
    return None
