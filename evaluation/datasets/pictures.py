"""What a sample shows: an image file or a frame of a video, not decoded until it is needed."""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ...detectors.base import Image
from ..errors import FacegateError
from ..files import read_bytes
from .images import Frame, decode, read_frame
from .video import Clip


class Picture(NamedTuple):
    frame: Frame
    digest: str
    load: Callable[[], Image]


def picture_of_file(path: Path) -> Picture:
    """Reads and hashes the file once, and decodes nothing."""
    path = path.absolute()
    data = read_bytes(path)
    digest = hashlib.sha256(data).hexdigest()
    return Picture(read_frame(data, path), digest, partial(_decode_unchanged, path, digest))


def picture_of_clip(clip: Clip, number: int) -> Picture:
    digest = hashlib.sha256(f"{clip.digest} frame {number}".encode()).hexdigest()
    return Picture(Frame(clip.upright), digest, partial(clip.pixels, number))


def shrunk(picture: Picture, max_side: int | None) -> Picture:
    width, height = picture.frame.shrunk(max_side)
    if (width, height) == picture.frame.upright:
        return picture
    digest = hashlib.sha256(f"{picture.digest} {width} {height}".encode()).hexdigest()
    return Picture(Frame((width, height)), digest, partial(_shrink, picture.load, (width, height)))


def _decode_unchanged(path: Path, digest: str) -> Image:
    data = read_bytes(path)
    if hashlib.sha256(data).hexdigest() != digest:
        raise FacegateError(f"the image {path} has changed since the run began")
    return decode(data, path)


def _shrink(load: Callable[[], Image], size: tuple[int, int]) -> Image:
    return np.asarray(cv2.resize(load(), size, interpolation=cv2.INTER_AREA), np.uint8)
