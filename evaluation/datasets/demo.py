"""A composed smoke set: two portraits pasted on photographs that scikit-image and matplotlib ship.

The portraits are in the public domain (NASA, US Navy), and the backgrounds are CC0. The faces are
model-labelled: YuNet's box on each full-size portrait, rounded to pixels.
"""

import hashlib
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...detectors.base import Image
from ..errors import FacegateError
from ..files import read_bytes
from .images import read_image
from .labels import Box, Entry, Label, Labels

SIZE = (224, 168)


class _Cutout(NamedTuple):
    file: str
    """The name of its picture. Digests hold this word and the picture's, so neither may change."""
    crop: tuple[int, int, int, int]
    face: Box = (0, 0, 0, 0)


class _Paste(NamedTuple):
    portrait: _Cutout
    left: int
    top: int
    face_height: int
    mirrored: bool = False

    @property
    def size(self) -> tuple[int, int]:
        left, top, right, bottom = self.portrait.crop
        scale = self.face_height / (self.portrait.face[3] - self.portrait.face[1])
        return round((right - left) * scale), round((bottom - top) * scale)

    @property
    def face(self) -> Box:
        crop = np.reshape(self.portrait.crop, (2, 2))
        corners = (np.reshape(self.portrait.face, (2, 2)) - crop[0]) * self.size / (crop[1] - crop[0])
        if self.mirrored:
            corners[:, 0] = self.size[0] - corners[::-1, 0]
        x1, y1, x2, y2 = np.add(corners, (self.left, self.top)).ravel().tolist()
        return x1, y1, x2, y2


class _Photograph(NamedTuple):
    """One of scikit-image's."""

    function: str
    """In `skimage.data`."""
    digest: str
    """Stands for it in the scenes' digests: the hash of its file in scikit-image 0.26."""
    pixel_digest: str
    """The hash of the RGB pixels that `digest` stands for."""


_PHOTOGRAPHS = {
    "skimage/data/astronaut.png": _Photograph(
        "astronaut",
        "88431cd9653ccd539741b555fb0a46b61558b301d4110412b5bc28b5e3ea6cb5",
        "a8c429c18afa7b0fd5673e598d73a21225d94c864a71bbb3885126fdecb41071",
    ),
    "skimage/data/coffee.png": _Photograph(
        "coffee",
        "cc02f8ca188b167c775a7101b5d767d1e71792cf762c33d6fa15a4599b5a8de7",
        "0ce2b51640b9c95f19617f03eabf40c3f0368589cc1ee1190b70966165ac184f",
    ),
    "skimage/data/chelsea.png": _Photograph(
        "chelsea",
        "596aa1e7cb875eb79f437e310381d26b338a81c2da23439704a73c4651e8c4bb",
        "416b729128bfb2c3d1eb69bf9b1734a796293abc17939267b2dc94f8a5784031",
    ),
    "skimage/data/brick.png": _Photograph(
        "brick",
        "7966caf324f6ba843118d98f7a07746d22f6a343430add0233eca5f6eaaa8fcf",
        "3501e216fb0968c378803347d3a13e3cc04021eaecc44b64c6528088c7ea0f64",
    ),
}

_COLLINS = _Cutout("skimage/data/astronaut.png", (148, 26, 300, 206), (178, 63, 268, 176))
_HOPPER = _Cutout(
    "matplotlib/mpl-data/sample_data/grace_hopper.jpg", (128, 55, 404, 390), (183, 120, 353, 333)
)
_COFFEE = _Cutout("skimage/data/coffee.png", (34, 0, 566, 399))
_CAT = _Cutout("skimage/data/chelsea.png", (25, 0, 425, 300))
_BRICK = _Cutout("skimage/data/brick.png", (0, 0, 512, 384))
_TABLE = _Cutout("skimage/data/coffee.png", (300, 175, 600, 400))

_SCENES: dict[str, tuple[_Cutout, list[_Paste]]] = {
    "close-up": (_TABLE, [_Paste(_COLLINS, 44, 4, 100)]),
    "pair": (_BRICK, [_Paste(_COLLINS, 4, 10, 80), _Paste(_HOPPER, 116, 32, 80)]),
    "pair-mirrored": (_COFFEE, [_Paste(_HOPPER, 4, 8, 82, True), _Paste(_COLLINS, 115, 36, 78, True)]),
    "near-and-far": (_TABLE, [_Paste(_HOPPER, 104, 16, 86), _Paste(_COLLINS, 22, 60, 40, True)]),
    "trio": (
        _COFFEE,
        [_Paste(_COLLINS, 4, 6, 60), _Paste(_HOPPER, 88, 80, 52, True), _Paste(_COLLINS, 160, 10, 44)],
    ),
    "distant": (
        _BRICK,
        [_Paste(_HOPPER, 14, 96, 36), _Paste(_COLLINS, 88, 20, 28), _Paste(_HOPPER, 160, 70, 31, True)],
    ),
    "no-face-cat": (_CAT, []),
    "no-face-coffee": (_COFFEE, []),
}


def labels() -> Labels:
    return Labels(
        [
            Entry("the demo", name, [Label("the demo", paste.face) for paste in pastes])
            for name, (_, pastes) in _SCENES.items()
        ]
    )


def digest(name: str) -> str:
    """Follows the recipe and the pictures, and imports none of their libraries."""
    background, pastes = _SCENES[name]
    files = [background.file, *(paste.portrait.file for paste in pastes)]
    return hashlib.sha256(repr((SIZE, _SCENES[name], list(map(_file_digest, files)))).encode()).hexdigest()


def compose(name: str) -> Image:
    return _scene(name).copy()


@cache
def _scene(name: str) -> Image:
    background, pastes = _SCENES[name]
    scene = _cut(background, SIZE)
    for paste in pastes:
        width, height = paste.size
        portrait = _cut(paste.portrait, paste.size)
        if paste.mirrored:
            portrait = np.fliplr(portrait)
        scene[paste.top : paste.top + height, paste.left : paste.left + width] = portrait
    return scene


def _cut(cutout: _Cutout, size: tuple[int, int]) -> Image:
    """Shrinks by area in whole numbers, which no processor or library version can round differently."""
    left, top, right, bottom = cutout.crop
    sums = _pixels(cutout.file)[top:bottom, left:right].astype(np.int64)
    for new in reversed(size):
        whole, part = np.divmod(np.arange(new + 1) * len(sums), new)
        padded = np.concatenate([sums, np.zeros_like(sums[:1])])
        up_to_edge = (padded.cumsum(axis=0) - padded)[whole] * new + padded[whole] * part[:, None, None]
        sums = np.diff(up_to_edge, axis=0).swapaxes(0, 1)
    area = (right - left) * (bottom - top)
    return np.ascontiguousarray((sums + area // 2) // area, np.uint8)


@cache
def _pixels(file: str) -> Image:
    if file not in _PHOTOGRAPHS:
        return read_image(_path(file))
    import skimage.data

    photograph = _PHOTOGRAPHS[file]
    pixels = getattr(skimage.data, photograph.function)()
    if pixels.ndim == 2:
        pixels = np.dstack([pixels] * 3)
    if hashlib.sha256(pixels.tobytes()).hexdigest() != photograph.pixel_digest:
        raise FacegateError(
            f"skimage.data.{photograph.function}() is not the picture that the demo set is made from; "
            "install scikit-image 0.26"
        )
    return pixels


@cache
def _file_digest(file: str) -> str:
    if file in _PHOTOGRAPHS:
        return _PHOTOGRAPHS[file].digest
    return hashlib.sha256(read_bytes(_path(file))).hexdigest()


def _path(file: str) -> Path:
    """Found without importing the package, which would slow every worker's start."""
    package, _, below = file.partition("/")
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise FacegateError(f"the demo set is made from pictures in {package}, which is not installed")
    return Path(spec.origin).parent / below
