"""Writing all of a detector's curves, or none of them."""

import lzma
from collections.abc import Mapping
from pathlib import Path

from ..errors import FacegateError
from .files import Baseline, Encoded, NewerFormatError, details_beside, encode, parse, read_files, unpacked

PAGE_NAME = "recording.md"
PAGE_MARK = "<!-- facegate writes this page anew with each recording. -->"


def write(curves: Mapping[Path, Baseline], page: str) -> set[Path]:
    """Store curves of one folder, and beside them a page on what moved. Returns those that changed.

    Everything is first written under another name, so a full disk changes nothing. The detections go into
    place before the JSON files that name them, so a kill at any moment leaves each curve wholly old or new.
    """
    encoded = {path: encode(baseline, path.stem) for path, baseline in curves.items()}
    encoded = {path: curve for path, curve in encoded.items() if curve != _stored(path)}
    if not encoded:
        return set()
    files = {}
    for path, curve in encoded.items():
        for name, content in curve.details.items():
            details = path.with_name(name)
            if not details.is_file() or unpacked(details.read_bytes()) != content:
                files[details] = lzma.compress(content, preset=2)
    files[_page_beside(next(iter(curves)))] = f"{PAGE_MARK}\n{page}".encode()
    files |= {path: curve.text.encode() for path, curve in encoded.items()}
    _replace_all(files)
    for path, curve in encoded.items():
        for details in details_beside(path):
            if details.name not in curve.details:
                details.unlink()
    return set(encoded)


def _stored(path: Path) -> Encoded | None:
    files = read_files(path)
    try:
        return encode(parse(files, path.name), path.stem) if files else None
    except NewerFormatError:
        raise
    except FacegateError:
        return None


def _page_beside(curve: Path) -> Path:
    page = curve.with_name(PAGE_NAME)
    if page.exists() and PAGE_MARK.encode() not in page.read_bytes():
        raise FacegateError(f"{page} was not written by facegate, which needs that name; move it away")
    return page


def _replace_all(files: Mapping[Path, bytes]) -> None:
    """In their order. If one cannot be replaced, those before it get their old content back."""
    staged = {path: path.with_name(f".{number}.facegate-new") for number, path in enumerate(files)}
    replaced: dict[Path, bytes | None] = {}
    try:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            staged[path].write_bytes(content)
        for path in files:
            replaced[path] = path.read_bytes() if path.exists() else None
            staged[path].replace(path)
    except BaseException:
        for path, old in reversed(replaced.items()):
            if staged[path].exists():  # it was not replaced
                continue
            if old is None:
                path.unlink()
            else:
                staged[path].write_bytes(old)
                staged[path].replace(path)
        raise
    finally:
        for temporary in staged.values():
            temporary.unlink(missing_ok=True)
