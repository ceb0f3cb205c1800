"""Reading, writing and naming files safely."""

import hashlib
import json
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import FacegateError

MAX_FILE_BYTES = 2**30
"""Twice the largest label file of COCO."""

_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f\x7f]")
_BINARY_WITHIN = 8000


def refuse_lfs_pointer(content: bytes, name: object) -> None:
    """A clone without Git LFS has a few lines of text in place of each large file."""
    if content.startswith(_LFS_POINTER):
        raise FacegateError(
            f"{name} is a Git LFS pointer, not the file itself. "
            "Run `git lfs pull`; on GitHub Actions, give actions/checkout `lfs: true`."
        )


def refuse_lfs_file(path: Path) -> None:
    with path.open("rb") as file:
        refuse_lfs_pointer(file.read(len(_LFS_POINTER)), path)


def merge_conflict_line(text: str) -> int | None:
    """Where the first of git's conflict markers stands."""
    if "<<<<<<< " in text and (marker := re.search(r"^<{7} ", text, re.MULTILINE)):
        return text.count("\n", 0, marker.start()) + 1
    return None


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        if path.is_dir():
            raise FacegateError(f"{path} is a folder, and a file is needed")
        if (size := path.stat().st_size) > MAX_FILE_BYTES:
            raise FacegateError(f"{path} has {size:,} bytes; the limit is {MAX_FILE_BYTES:,} (1 GiB)")
        refuse_lfs_file(path)
        yield
    except OSError as error:
        raise FacegateError(f"cannot read {path}: {error.strerror}") from None


def read_bytes(path: Path) -> bytes:
    """The content of a file of at most `MAX_FILE_BYTES`."""
    with _reading(path):
        return path.read_bytes()


def read_text(path: Path) -> str:
    """UTF-8 text without its byte-order mark, with every line ending made a line feed."""
    try:
        with _reading(path):
            text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise FacegateError(f"{path}, line {line}: this is not UTF-8 text; save the file as UTF-8") from None
    if line := merge_conflict_line(text):
        raise FacegateError(f"{path}, line {line}: this is an unresolved merge conflict")
    return text


def write_atomically(path: Path, content: bytes | str) -> None:
    """After a kill at any moment, `path` holds its old content or all of the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        temporary.write_bytes(content.encode() if isinstance(content, str) else content)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def fingerprint(content: object) -> str:
    """A short hash of bytes, or of anything that JSON can hold."""
    data = content if isinstance(content, bytes) else json.dumps(content, sort_keys=True).encode()
    return hashlib.sha256(data).hexdigest()[:16]


def file_fingerprint(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def with_line_feeds(content: bytes) -> bytes:
    """Text with CRLF made LF, as git may do either way. Anything binary stays as it is."""
    if b"\r\n" not in content or _CONTROL_BYTE.search(content):
        return content
    try:
        content.decode()
    except UnicodeDecodeError:
        return content
    return content.replace(b"\r\n", b"\n")


def starts_as_binary(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_CONTROL_BYTE.search(file.read(_BINARY_WITHIN)))


def text_fingerprint(path: Path) -> str | None:
    """Whatever its line endings. None for a file whose start shows it to be binary."""
    return None if starts_as_binary(path) else fingerprint(with_line_feeds(path.read_bytes()))


def repository_of(folder: Path) -> Path | None:
    """The top of the git checkout that holds an absolute path."""
    return next((parent for parent in (folder, *folder.parents) if (parent / ".git").exists()), None)


def slug(name: str) -> str:
    """A user's name as one path component or test id. Plain names stay; others also get their hash."""
    if re.fullmatch(r"[A-Za-z0-9]([A-Za-z0-9_.-]{0,62}[A-Za-z0-9])?", name):
        return name
    return f"{re.sub(r'[^A-Za-z0-9]+', '_', name).strip('_')[:40] or 'name'}_{fingerprint(name)[:8]}"
