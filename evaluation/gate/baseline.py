"""A stored curve: a JSON file for people to review, and beside it each image's detections.

The second file is named after its content and written first. Replacing the JSON file is thus the one step
that changes a curve, and a kill at any moment leaves it wholly old or wholly new.
"""

import glob
import json
import lzma
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import FacegateError
from ..files import fingerprint, write_atomically

FORMAT = 1
MAX_UNPACKED_BYTES = 2 << 30
_DETAILS = r"\.[0-9a-f]{16}\.xz"

Files = tuple[bytes, bytes | None] | None
"""A curve's two files as they are on disk, or None where it has not been recorded."""


class NewerFormatError(FacegateError):
    """A later facegate wrote the file, so this one must neither read nor replace it."""


@dataclass(frozen=True)
class Baseline:
    header: dict[str, Any]
    """detector, distortion, dataset and seed."""
    images: list[list[str]]
    """Per image: its name, and fingerprints of its pixels and of its labels."""
    levels: Mapping[float, dict[str, Any]]
    """The line of each level."""
    details: Mapping[float, bytes]
    """Per level, what the paired comparison needs of each image."""


def read_files(path: Path) -> Files:
    try:
        if not path.exists():
            return None
        text = path.read_bytes()
        named = re.search(rb'"details": *"([\w.-]+' + _DETAILS.encode() + rb')"', text)
        details = path.with_name(named[1].decode()) if named else None
        return text, details.read_bytes() if details and details.is_file() else None
    except OSError as error:
        raise FacegateError(f"cannot read the baseline {error.filename}: {error.strerror}") from error


def parse(files: Files, name: str) -> Baseline | None:
    if files is None:
        return None
    try:
        return _parse(*files, name)
    except (ValueError, LookupError, TypeError, RecursionError, lzma.LZMAError) as error:
        cause = error if isinstance(error, ValueError | lzma.LZMAError) else "it is not a facegate baseline"
        raise FacegateError(
            f"the baseline {name} is damaged: {cause}. "
            "Restore it from version control, or record it again with --snapshot-update."
        ) from error


def _parse(text: bytes, packed: bytes | None, name: str) -> Baseline:
    document = json.loads(text)
    if document["format"] > FORMAT:
        raise NewerFormatError(
            f"the baseline {name} has the newer format {document['format']}, "
            f"and this facegate reads up to format {FORMAT}; upgrade facegate"
        )
    if document.pop("checksum") != fingerprint(document):
        raise ValueError("it was edited or merged after it was recorded")
    if packed is None:
        raise ValueError(f"its detections, {document['details']}, are missing")
    unpacker = lzma.LZMADecompressor()
    content = unpacker.decompress(packed, MAX_UNPACKED_BYTES)
    if not unpacker.eof or not document["details"].endswith(f".{fingerprint(content)}.xz"):
        raise ValueError(f"{document['details']} does not hold the detections that were recorded")
    line, _, rest = content.partition(b"\n")
    index, levels, details, start = json.loads(line), {}, {}, 0
    for row, size in zip(document["levels"], index["sizes"], strict=True):
        levels[row["level"]], details[row["level"]] = row, rest[start : start + size]
        start += size
    header = {key: document[key] for key in ("detector", "distortion", "dataset", "seed")}
    return Baseline(header, index["images"], levels, details)


def write(path: Path, baseline: Baseline) -> bool:
    """Store a whole curve, and say whether that changed anything."""
    levels = sorted(baseline.levels)
    index = {
        "format": FORMAT,
        "images": baseline.images,
        "sizes": [len(baseline.details[level]) for level in levels],
    }
    content = b"".join([json.dumps(index).encode(), b"\n", *(baseline.details[level] for level in levels)])
    details = path.with_name(f"{path.stem}.{fingerprint(content)}.xz")
    document = {"format": FORMAT, **baseline.header, "details": details.name}
    rows = [baseline.levels[level] for level in levels]
    document["checksum"] = fingerprint(document | {"levels": rows})
    lines = [f' "{key}": {json.dumps(value, sort_keys=True)},' for key, value in document.items()]
    text = "\n".join(
        ["{", *lines, ' "levels": [', ",\n".join(f"  {json.dumps(row)}" for row in rows), " ]", "}", ""]
    )

    changed = not _holds(path, text)
    if changed:
        write_atomically(details, lzma.compress(content, preset=2))
        write_atomically(path, text)
    leftover = re.compile(rf"\.?{re.escape(path.stem)}({_DETAILS}|({_DETAILS}|\.json)\.\w{{8}}\.tmp)")
    for other in path.parent.glob(f"*{glob.escape(path.stem)}.*"):
        if other != details and leftover.fullmatch(other.name):
            other.unlink(missing_ok=True)
    return changed


def _holds(path: Path, text: str) -> bool:
    files = read_files(path)
    try:
        parse(files, path.name)
    except NewerFormatError:
        raise
    except FacegateError:
        return False
    return files is not None and json.loads(files[0]) == json.loads(text)
