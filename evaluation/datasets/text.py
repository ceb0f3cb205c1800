"""Files -> lines and numbers, with errors that say where."""

import math
import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from ..errors import FacegateError
from ..files import read_text, refuse_lfs_pointer

_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d?([.,])\d{3}")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([., '\u00a0\u202f’])\d{3}(?:(?!\1)[.,]\d+)?")


def read_lines(path: Path) -> Iterator[tuple[str, str]]:
    """The place and the stripped text of each line that is not blank."""
    prefix = f"{path}, line "
    for index, line in enumerate(read_text(path).split("\n"), 1):
        if line := line.strip():
            yield f"{prefix}{index}", line


def read_start(path: Path) -> bytes:
    """The first 64 KiB."""
    try:
        with path.open("rb") as file:
            start = file.read(2**16)
    except OSError as error:
        raise FacegateError(f"cannot read {path}: {error.strerror}") from None
    refuse_lfs_pointer(start, path)
    return start


def files_at(path: Path, ending: str) -> list[Path]:
    """The file itself, or the files below the folder with this ending."""
    if not path.is_dir():
        return [path]
    if not (names := names_below(path, (ending,))):
        raise FacegateError(f"{path} holds no *{ending} file")
    return [path / name for name in names]


def names_below(root: Path, endings: tuple[str, ...]) -> list[str]:
    """Sorted relative paths, without litter such as macOS's ._ files or a notebook's checkpoints."""

    def refuse(error: OSError) -> None:
        raise FacegateError(f"cannot read {error.filename}: {error.strerror}")

    names = []
    for folder, folders, files in os.walk(root, onerror=refuse, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        below = "".join(f"{part}/" for part in Path(folder).relative_to(root).parts)
        names += [below + name for name in files if name.lower().endswith(endings) and name[0] != "."]
    return sorted(names)


def decimal_marks(cells: Collection[str]) -> set[str]:
    """The marks that some cell uses in a way that cannot separate thousands."""
    found = (re.search(r"([.,])\d+$", cell) for cell in cells if not _AMBIGUOUS.fullmatch(cell))
    return {match[1] for match in found if match}


def number(text: str, where: str, marks: Collection[str]) -> float:
    """A coordinate with a decimal point or comma. `marks`, the file's decimal marks, decide 1,024."""
    plain = text.strip().replace("−", "-")
    if ambiguous := _AMBIGUOUS.fullmatch(plain):
        if len(marks) != 1:
            raise FacegateError(
                f"{where}: {text!r} may have a decimal mark or a thousands separator; "
                "save the numbers without thousands separators, and not with exactly three decimals"
            )
        if ambiguous[1] not in marks:
            plain = plain.replace(ambiguous[1], "")
    elif (grouped := _GROUPED.fullmatch(plain)) and not re.fullmatch(r"[+-]?\d+[.,]\d+", plain):
        plain = plain.replace(grouped[1], "")
    try:
        value = float(plain.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise FacegateError(f"{where}: {text[:40]!r} is not a number")
    return value


def row_numbers(cells: Collection[str], where: str) -> list[float]:
    """Numbers that a program wrote, so that a point is a decimal mark unless it is shown not to be."""
    try:
        values = list(map(float, cells))
        if math.isfinite(sum(values)):
            return values
    except ValueError:
        pass
    marks = decimal_marks(cells)
    return [number(cell, where, marks) for cell in cells]
