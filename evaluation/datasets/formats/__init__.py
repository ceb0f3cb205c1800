"""Label files -> `Labels`. Each format is the `read` of the module of its name."""

from importlib import import_module
from pathlib import Path

from ...config.dataset import LabelFormat
from ...errors import FacegateError
from ..labels import Labels
from .detect import detect_format

__all__ = ["detect_format", "read_labels"]


def read_labels(label_format: LabelFormat, path: Path, split: str | None = None) -> Labels:
    """What the label file or folder says, as it says it."""
    module = import_module(f".{label_format}", __package__)
    if label_format == "yolo":
        return module.read(path, split)
    if split is not None:
        raise FacegateError(f"split chooses a part of a YOLO export, and {path} is read as {label_format}")
    return module.read(path)
