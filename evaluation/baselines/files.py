"""A stored curve: a JSON file for people to review, and beside it each image's detections.

The second file is named after its content and written first. Replacing the JSON file is thus the one step
that changes a curve, and a kill at any moment leaves it wholly old or wholly new.
"""

import glob
import json
import lzma
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import FacegateError
from ..files import fingerprint, merge_conflict_line, refuse_lfs_pointer, write_atomically
from .align import ImageId

FORMAT = 1
MAX_UNPACKED_BYTES = 2 << 30
_DETAILS_SUFFIX = r"\.[0-9a-f]{16}\.xz"


class NewerFormatError(FacegateError):
    """A later facegate wrote the file, so this one must neither read nor replace it."""


class StoredFiles(NamedTuple):
    """A curve's two files as they are on disk."""

    text: bytes
    details: bytes | None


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
    accepted: str = ""
    """The reason that was given for recording it over a better baseline, or one that was not comparable."""


def read_files(path: Path) -> StoredFiles | None:
    """None where the curve has not been recorded."""
    try:
        if not path.exists():
            return None
        text = path.read_bytes()
        name = _details_name(text)
        if name and path.with_name(name).is_file():
            return StoredFiles(text, path.with_name(name).read_bytes())
        return StoredFiles(text, None)
    except OSError as error:
        raise FacegateError(f"cannot read the baseline {error.filename}: {error.strerror}") from error


def stored_curves(folder: Path) -> set[Path]:
    """The JSON files of all baselines in a folder, which may hold other files too."""
    paths = {*folder.glob("*/*.json"), *folder.glob("_*/*/*.json")}
    return {path for path in paths if _other_files(path) or _details_name(_start_of(path))}


def parse(files: StoredFiles, name: str) -> Baseline:
    refuse_lfs_pointer(files.text, f"the baseline {name}")
    refuse_lfs_pointer(files.details or b"", f"the .xz file beside the baseline {name}")
    if line := merge_conflict_line(files.text.decode(errors="replace")):
        raise FacegateError(
            f"the baseline {name} has an unresolved merge conflict at line {line}. Take the detector's whole "
            "folder from the branch whose model was accepted, with `git checkout BRANCH -- FOLDER`."
        )
    try:
        return _parse(files, name)
    except (ValueError, LookupError, TypeError, RecursionError, lzma.LZMAError) as error:
        cause = error if isinstance(error, ValueError | lzma.LZMAError) else "it is not a facegate baseline"
        raise FacegateError(
            f"the baseline {name} is damaged: {cause}. Restore it from version control, "
            "or record it again from the accepted model with `facegate record --accept REASON`."
        ) from error


def write(path: Path, baseline: Baseline) -> bool:
    """Store a whole curve, and say whether that changed anything."""
    levels = sorted(baseline.levels)
    details = [baseline.details[level] for level in levels]
    index = {"format": FORMAT, "images": baseline.images, "sizes": [len(part) for part in details]}
    if baseline.damage:
        index["damage"] = baseline.damage
    content = b"".join([json.dumps(index).encode(), b"\n", *details])
    details_path = path.with_name(f"{path.stem}.{fingerprint(content)}.xz")

    document: dict[str, Any] = {"format": FORMAT}
    if baseline.accepted:
        document["accepted"] = baseline.accepted
    document |= baseline.header._asdict() | {"details": details_path.name}
    text = _layout(document, [baseline.levels[level] for level in levels])

    changed = not _holds(path, text)
    if changed:
        write_atomically(details_path, lzma.compress(content, preset=2))
        write_atomically(path, text)
    for other in _other_files(path):
        if other != details_path:
            other.unlink(missing_ok=True)
    return changed


def _layout(document: dict[str, Any], rows: list[dict[str, Any]]) -> str:
    """One line per key and per level, so that a diff is easy to read."""
    document = document | {"checksum": fingerprint(document | {"levels": rows})}
    lines = ["{"]
    for key, value in document.items():
        lines.append(f' "{key}": {json.dumps(value, sort_keys=True, ensure_ascii=key != "accepted")},')
    lines += [' "levels": [', ",\n".join(f"  {json.dumps(row)}" for row in rows), " ]", "}", ""]
    return "\n".join(lines)


def _parse(files: StoredFiles, name: str) -> Baseline:
    document = json.loads(files.text)
    if document["format"] > FORMAT:
        raise NewerFormatError(
            f"the baseline {name} has the newer format {document['format']}, "
            f"and this facegate reads up to format {FORMAT}; upgrade facegate"
        )
    if document.pop("checksum") != fingerprint(document):
        raise ValueError("it was edited or merged after it was recorded")
    if files.details is None:
        raise ValueError(f"its detections, {document['details']}, are missing")
    unpacker = lzma.LZMADecompressor()
    content = unpacker.decompress(files.details, MAX_UNPACKED_BYTES)
    if not unpacker.eof or not document["details"].endswith(f".{fingerprint(content)}.xz"):
        raise ValueError(f"{document['details']} does not hold the detections that were recorded")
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
        accepted=document.get("accepted", ""),
    )


def _holds(path: Path, text: str) -> bool:
    """Whether the curve is stored already. Recording it again keeps the reason for which it was accepted."""
    files = read_files(path)
    if files is None:
        return False
    try:
        parse(files, path.name)
    except NewerFormatError:
        raise
    except FacegateError:
        return False
    ignored = {"accepted": None, "checksum": None}
    return json.loads(files.text) | ignored == json.loads(text) | ignored


def _details_name(text: bytes) -> str | None:
    named = re.search(rb'"details": *"([\w.-]+' + _DETAILS_SUFFIX.encode() + rb')"', text)
    return named[1].decode() if named else None


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1 << 20)


def _other_files(path: Path) -> list[Path]:
    """Beside a curve's JSON file: its detections of any age, and what a killed write left."""
    stem = re.escape(path.stem)
    ours = re.compile(rf"{stem}{_DETAILS_SUFFIX}|\.{stem}({_DETAILS_SUFFIX}|\.json)\.\w{{8}}\.tmp")
    return [other for other in path.parent.glob(f"*{glob.escape(path.stem)}.*") if ours.fullmatch(other.name)]
