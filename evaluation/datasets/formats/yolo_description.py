"""What a YOLO export says about itself: data.yaml, or a text file of class names."""

import codecs
import os
import re
from pathlib import Path

import msgspec

from ...errors import FacegateError
from ...files import read_text
from ..text import read_lines, read_start

NAME_FILES = ("classes.txt", "obj.names", "_darknet.labels")
YAML_SUFFIXES = (".yaml", ".yml")


class Description(msgspec.Struct):
    """The keys of data.yaml."""

    path: str | None = None
    train: str | list[str] | None = None
    val: str | list[str] | None = None
    valid: str | list[str] | None = None
    test: str | list[str] | None = None
    names: list[str | float | bool] | dict[int, str | float | bool] | str | None = None
    kpt_shape: tuple[int, int] | None = None
    task: str | None = None

    def splits(self) -> dict[str, list[str]]:
        """The image folders, or text files of image paths, of each."""
        stated = {"train": self.train, "val": self.val or self.valid, "test": self.test}
        return {name: [paths] if isinstance(paths, str) else paths for name, paths in stated.items() if paths}

    def class_names(self) -> dict[str, str]:
        if isinstance(self.names, str):
            return {"0": self.names}
        numbered = self.names.items() if isinstance(self.names, dict) else enumerate(self.names or [])
        return {str(number): str(name).removesuffix(".0") for number, name in numbered}


def read_description(path: Path) -> Description:
    import yaml

    try:
        return msgspec.convert(yaml.safe_load(read_text(path)) or {}, Description, strict=False)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise FacegateError(f"{path}, line {line}: not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, msgspec.ValidationError, RecursionError, ValueError) as error:
        raise FacegateError(f"{path}: not the data.yaml of a YOLO export: {error}") from None


def find_description(folder: Path) -> Path | None:
    """In the folder or the two above it, as for valid/labels and labels/val."""
    folder = Path(os.path.abspath(folder))
    for candidate in (folder, *folder.parents[:2]):
        files = sorted(file for suffix in YAML_SUFFIXES for file in candidate.glob(f"[!.]*{suffix}"))
        files = [file for file in files if _describes_an_export(file)]
        if candidate / "data.yaml" in files:
            return candidate / "data.yaml"
        if len({tuple(read_description(file).class_names().items()) for file in files}) > 1:
            raise FacegateError(
                f"{candidate} has several YAML files with different class names; give one of them as labels"
            )
        if files:
            return files[0]
    return None


def _describes_an_export(file: Path) -> bool:
    """A project has other YAML files too, which need not even be readable."""
    if not (file.is_file() and os.access(file, os.R_OK)):
        return False
    keys = rb"names|kpt_shape|task|train|val" if file.name == "data.yaml" else rb"names"
    start = read_start(file).removeprefix(codecs.BOM_UTF8)
    return re.search(rb"(?m)^[{'\"]*(%b)['\" ]*:" % keys, start) is not None


def names_from_text_file(folder: Path) -> dict[str, str]:
    for candidate in (folder, folder.parent):
        for name in NAME_FILES:
            if (candidate / name).is_file():
                return {str(number): line for number, (_, line) in enumerate(read_lines(candidate / name))}
    return {}
