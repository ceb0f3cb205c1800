"""A stored curve: a JSON file for people to review, and beside it each image's detections.

The detections' file is named after its content, so a model that becomes the anchor keeps its file.
"""

import json
import lzma
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import FacegateError
from ..files import fingerprint, merge_conflict_line, refuse_lfs_pointer
from .align import ImageId

FORMAT = 2
DETAILS_FORMAT = 1
MAX_UNPACKED_BYTES = 2 << 30


class NewerFormatError(FacegateError):
    """A later facegate wrote the file, so this one must neither read nor replace it."""


class StoredFiles(NamedTuple):
    """A curve's files as they are on disk."""

    text: bytes
    details: dict[str, bytes]
    """By name, the .xz files that the text names and that exist."""


class Header(NamedTuple):
    """What was measured."""

    detector: dict[str, Any]
    distortion: dict[str, Any]
    dataset: dict[str, Any]
    seed: int


@dataclass(frozen=True)
class Baseline:
    header: Header
    images: list[ImageId]
    levels: Mapping[float, dict[str, Any]]
    """The line of each level."""
    details: Mapping[float, bytes]
    """Per level, what the paired comparison needs of each image."""
    damage: list[list[list[float]]] = field(default_factory=list)
    """Of a user's distortion, per level in ascending order and per image; see `DistortedImages.damage`."""
    anchor: Baseline | None = None
    """An earlier model that candidates are held to as well. None where this one is the anchor itself."""
    focus: list[list[list[float]]] = field(default_factory=list)
    """Of a close-up without labels: per image, the one box or none that it was cropped about."""


class Encoded(NamedTuple):
    text: str
    details: dict[str, bytes]
    """By name, the content of each .xz file before it is compressed."""


def read_files(path: Path) -> StoredFiles | None:
    """None where the curve has not been recorded."""
    try:
        if not path.exists():
            return None
        text = path.read_bytes()
        beside = [path.with_name(name) for name in _details_names(text)]
        return StoredFiles(text, {other.name: other.read_bytes() for other in beside if other.is_file()})
    except OSError as error:
        raise FacegateError(f"cannot read the baseline {error.filename}: {error.strerror}") from error


def stored_curves(folder: Path) -> set[Path]:
    """The JSON files of all baselines in a folder, which may hold other files too."""
    paths = {*folder.glob("*/*.json"), *folder.glob("_*/*/*.json")}
    return {path for path in paths if _details_names(_start_of(path)) or details_beside(path)}


def details_beside(path: Path) -> list[Path]:
    """A curve's detections of any age. Only a file that is named after its own content is taken for ours."""
    found = []
    for other in sorted(path.parent.glob("*.xz")):
        if other.name.startswith(f"{path.stem}.") and other.is_file():
            content = unpacked(other.read_bytes())
            if content is not None and other.name == _details_name(path.stem, content):
                found.append(other)
    return found


def unpacked(packed: bytes) -> bytes | None:
    """None unless it is a whole .xz file."""
    unpacker = lzma.LZMADecompressor()
    try:
        content = unpacker.decompress(packed, MAX_UNPACKED_BYTES)
    except lzma.LZMAError:
        return None
    return content if unpacker.eof else None


def parse(files: StoredFiles, name: str) -> Baseline:
    refuse_lfs_pointer(files.text, f"the baseline {name}")
    for packed in files.details.values():
        refuse_lfs_pointer(packed, f"the .xz file beside the baseline {name}")
    if line := merge_conflict_line(files.text.decode(errors="replace")):
        raise FacegateError(
            f"the baseline {name} has an unresolved merge conflict at line {line}. Take the detector's whole "
            "folder from the branch whose model was accepted, with `git checkout BRANCH -- FOLDER`."
        )
    try:
        return _parse(files, name)
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        cause = error if isinstance(error, ValueError) else "it is not a facegate baseline"
        raise FacegateError(
            f"the baseline {name} is damaged: {cause}. Restore it from version control, "
            "or record it again from the accepted model with `facegate record --accept REASON`."
        ) from error


def encode(baseline: Baseline, stem: str) -> Encoded:
    """`stem` is the JSON file's name without its suffix."""
    details: dict[str, bytes] = {}

    def describe(model: Baseline) -> dict[str, Any]:
        content = _details_content(model)
        name = _details_name(stem, content)
        details[name] = content
        rows = [model.levels[level] for level in sorted(model.levels)]
        return model.header._asdict() | {"details": name, "levels": rows}

    document = {"format": FORMAT} | describe(baseline)
    if baseline.anchor:
        document["anchor"] = describe(baseline.anchor)
    return Encoded(_layout(document), details)


def _details_content(baseline: Baseline) -> bytes:
    details = [baseline.details[level] for level in sorted(baseline.levels)]
    index = {"format": DETAILS_FORMAT, "images": baseline.images, "sizes": [len(part) for part in details]}
    if baseline.damage:
        index["damage"] = baseline.damage
    if baseline.focus:
        index["focus"] = baseline.focus
    return b"".join([json.dumps(index).encode(), b"\n", *details])


def _details_name(stem: str, content: bytes) -> str:
    return f"{stem}.{fingerprint(content)}.xz"


def _layout(document: dict[str, Any]) -> str:
    """One line per key and per level, so that a diff is easy to read."""
    head = document | {"checksum": fingerprint(document)}
    rows = head.pop("levels")
    lines = ["{", *(f' "{key}": {json.dumps(value, sort_keys=True)},' for key, value in head.items())]
    lines += [' "levels": [', ",\n".join(f"  {json.dumps(row)}" for row in rows), " ]", "}", ""]
    return "\n".join(lines)


def _parse(files: StoredFiles, name: str) -> Baseline:
    """Format 1 differs only in that it has no anchor, and may hold a reason."""
    document = json.loads(files.text)
    if document["format"] > FORMAT:
        raise NewerFormatError(
            f"the baseline {name} has the newer format {document['format']}, "
            f"and this facegate reads up to format {FORMAT}; upgrade facegate"
        )
    if document.pop("checksum") != fingerprint(document):
        raise ValueError("it was edited or merged after it was recorded")
    return _model(document, files.details)


def _model(document: dict[str, Any], packed: Mapping[str, bytes]) -> Baseline:
    name = document["details"]
    if name not in packed:
        raise ValueError(f"its detections, {name}, are missing")
    content = unpacked(packed[name])
    if content is None or not name.endswith(f".{fingerprint(content)}.xz"):
        raise ValueError(f"{name} does not hold the detections that were recorded")
    line, _, rest = content.partition(b"\n")
    index = json.loads(line)
    details, start = {}, 0
    for row, size in zip(document["levels"], index["sizes"], strict=True):
        details[row["level"]] = rest[start : start + size]
        start += size
    return Baseline(
        header=Header(*(document[key] for key in Header._fields)),
        images=[ImageId(*image) for image in index["images"]],
        levels={row["level"]: row for row in document["levels"]},
        details=details,
        damage=index.get("damage", []),
        focus=index.get("focus", []),
        anchor=_model(document["anchor"], packed) if "anchor" in document else None,
    )


def _details_names(text: bytes) -> list[str]:
    return [name.decode() for name in re.findall(rb'"details": *"([\w.-]+\.[0-9a-f]{16}\.xz)"', text)]


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1 << 20)
