"""The stored format of a curve, and the source of recorded detections."""

from .align import Alignment, ImageId, align, describe_dataset, image_ids
from .files import Baseline, Header, NewerFormatError, StoredFiles, parse, read_files, stored_curves
from .recorded import RecordedSource, pack, unpack
from .writing import write

__all__ = [
    "Alignment",
    "Baseline",
    "Header",
    "ImageId",
    "NewerFormatError",
    "RecordedSource",
    "StoredFiles",
    "align",
    "describe_dataset",
    "image_ids",
    "pack",
    "parse",
    "read_files",
    "stored_curves",
    "unpack",
    "write",
]
