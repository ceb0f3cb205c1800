"""Image names as labelling tools and other systems write them."""

import posixpath
import re
import unicodedata
from typing import NamedTuple
from urllib.parse import unquote

from . import video
from .images import SUFFIXES

_UPLOAD = re.compile(r"(.*\bupload/(?:\d+/)?)[0-9a-f]{8}-([^/]+)")
_FRAME = re.compile(r"(.+)#([0-9]{1,9})")


class FrameName(NamedTuple):
    """Such as door.mp4#000125."""

    video: str
    number: int
    """From 0."""

    def __str__(self) -> str:
        return f"{self.video}#{self.number:06}"


def as_frame(name: str) -> FrameName | None:
    match = _FRAME.fullmatch(name)
    if match and match[1].lower().endswith(video.SUFFIXES):
        return FrameName(match[1], int(match[2]))
    return None


def is_picture_name(name: str) -> bool:
    return name.lower().endswith(SUFFIXES) or as_frame(name) is not None


def clean_name(name: str) -> str:
    """Forward slashes, and accents composed (macOS stores them apart)."""
    cleaned = posixpath.normpath(unicodedata.normalize("NFC", name.strip()).replace("\\", "/"))
    return name if cleaned == name else cleaned  # a large set then holds one string for each name


def without_suffix(name: str) -> str:
    stem, suffix = posixpath.splitext(name)
    return stem if suffix.lower() in SUFFIXES else name


def unwrap_address(name: str) -> str:
    """The path in an address: after Label Studio's `?d=`, or before any other query, with `%20` decoded."""
    if local := re.search(r"\?d=([^&]*)", name):
        return "/" + unquote(local[1])
    return unquote(name.partition("?")[0])


def spellings(name: str) -> list[str]:
    """What the file may be called, likeliest first. Label Studio puts a prefix before an upload's name."""
    unwrapped = clean_name(unwrap_address(name))
    names = [clean_name(name), unwrapped]
    if upload := _UPLOAD.fullmatch(unwrapped):
        names.append(upload[1] + upload[2])
    return list(dict.fromkeys(names))
