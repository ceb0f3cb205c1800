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
from . import hdr
from .images import Frame, decode, read_frame
from .oddities import Oddities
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
    frame = read_frame(data, path)
    load = partial(_decode_unchanged, path, digest)
    return Picture(frame, _derived(digest, hdr.DEFINITION) if frame.hdr else digest, load)


def picture_of_clip(clip: Clip, number: int) -> Picture:
    """The frame is upright already, which is how labels are drawn on it."""
    steps = [f"frame {number}"]
    if clip.frame.is_mirror_image:
        steps.append("mirrored")
    if clip.frame.hdr:
        steps.append(hdr.DEFINITION)
    frame = Frame(clip.frame.upright, hdr=clip.frame.hdr)
    return Picture(frame, _derived(clip.digest, *steps), partial(clip.pixels, number))


def as_shown(name: str, picture: Picture, max_side: int | None, oddities: Oddities) -> Picture:
    """What the detector is given: the picture, with no side longer than `max_side`."""
    if picture.frame.hdr:
        oddities.add(hdr.TONE_MAPPED, name)
    width, height = picture.frame.shrunk(max_side)
    if (width, height) == picture.frame.upright:
        return picture
    digest = _derived(picture.digest, f"{width} {height}")
    return Picture(Frame((width, height)), digest, partial(_shrink, picture.load, (width, height)))


def _derived(digest: str, *steps: str) -> str:
    """Baselines and the cache know a picture by its digest, so other pixels need another one."""
    return hashlib.sha256(" ".join([digest, *steps]).encode()).hexdigest()


def _decode_unchanged(path: Path, digest: str) -> Image:
    data = read_bytes(path)
    if hashlib.sha256(data).hexdigest() != digest:
        raise FacegateError(f"the image {path} has changed since the run began")
    return decode(data, path)


def _shrink(load: Callable[[], Image], size: tuple[int, int]) -> Image:
    return np.asarray(cv2.resize(load(), size, interpolation=cv2.INTER_AREA), np.uint8)
