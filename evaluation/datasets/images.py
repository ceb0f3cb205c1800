"""Image files -> upright 8-bit RGB, as a viewer shows them."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import simplejpeg
from PIL import BmpImagePlugin, ExifTags, JpegImagePlugin, PngImagePlugin, TiffImagePlugin, WebPImagePlugin

from ...detectors.base import Image
from ..errors import FacegateError
from ..files import read_bytes
from .hdr import Hdr, hdr_of
from .image_headers import avif_colours, png_chunk

MAX_PIXELS = 250_000_000
"""Above the 200 megapixels of the largest phone cameras."""

CAMERA_SUFFIXES = (".heic", ".heif", ".hif", ".avif", ".mpo")
"""Originals that people often keep beside a converted copy."""
SUFFIXES = (".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff", *CAMERA_SUFFIXES)
UNREAD_SUFFIXES = (".gif", ".jxl", ".jp2", ".ppm", ".pgm", ".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf")
"""Pictures that are not read, and are not to be passed over in silence."""

# PIL.Image.open would apply a lower pixel limit, which can only be changed for the whole process.
_OPENERS = {
    b"\xff\xd8": JpegImagePlugin.JpegImageFile,
    b"\x89P": PngImagePlugin.PngImageFile,
    b"RI": WebPImagePlugin.WebPImageFile,
    b"BM": BmpImagePlugin.BmpImageFile,
    b"II": TiffImagePlugin.TiffImageFile,
    b"MM": TiffImagePlugin.TiffImageFile,
}
_LOST_PIXELS = ("premature end", "instead of rst", "bad huffman code", "bad arithmetic code")
"""The warnings after which libjpeg makes pixels up."""


@dataclass(frozen=True)
class Frame:
    """The size of the stored pixels, the EXIF orientation that turns them upright, and their kind of HDR."""

    stored: tuple[int, int]
    orientation: int = 1
    hdr: Hdr | None = None

    @property
    def upright(self) -> tuple[int, int]:
        width, height = self.stored
        return (height, width) if self.orientation > 4 else (width, height)

    def shrunk(self, max_side: int | None) -> tuple[int, int]:
        """The upright size, with no side longer than `max_side`."""
        width, height = self.upright
        if max_side is None or max(width, height) <= max_side:
            return width, height
        scale = max_side / max(width, height)
        return max(1, round(width * scale)), max(1, round(height * scale))

    @property
    def is_mirror_image(self) -> bool:
        return self.orientation in (2, 4, 5, 7)

    @property
    def _mirrored(self) -> tuple[bool, bool]:
        """Whether x and y run backwards, once orientations above 4 have swapped them."""
        return self.orientation in (2, 3, 6, 7), self.orientation in (3, 4, 7, 8)

    def turn_pixels(self, pixels: np.ndarray) -> np.ndarray:
        if self.orientation > 4:
            pixels = cv2.transpose(pixels)
        for flip_code, mirrored in zip((1, 0), self._mirrored, strict=True):
            if mirrored:
                pixels = cv2.flip(pixels, flip_code)
        return pixels

    def turn_boxes(self, boxes: np.ndarray) -> np.ndarray:
        boxes = boxes[:, [1, 0, 3, 2] if self.orientation > 4 else [0, 1, 2, 3]]
        for axis, mirrored in enumerate(self._mirrored):
            if mirrored:
                boxes[:, [axis, axis + 2]] = self.upright[axis] - boxes[:, [axis + 2, axis]]
        return boxes


def read_image(path: Path) -> Image:
    """(H, W, 3) RGB with the EXIF rotation applied, HDR tone-mapped, and transparent parts on white."""
    return decode(read_bytes(path), path)


def read_frame(data: bytes, path: Path) -> Frame:
    """Read the header only."""
    with _opened(data, path) as (_, frame):
        return frame


def decode(data: bytes, path: Path) -> Image:
    """`read_image` for bytes that have been read already."""
    with _opened(data, path) as (image, frame):
        pixels = _upright_pixels(data, image, frame)
        if pixels.shape[1::-1] != frame.upright:
            raise ValueError("its pixels do not have the size that its header states")
        if frame.hdr:
            pixels = frame.hdr.tone_map(pixels)
        return np.ascontiguousarray(pixels, np.uint8)


def refuse_too_many_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ValueError(f"it has {width}×{height} pixels; the limit is {MAX_PIXELS:,}")


@contextmanager
def _opened(data: bytes, path: Path) -> Iterator[tuple[PIL.Image.Image, Frame]]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about metadata that is not used here
            stream = io.BytesIO(data)
            image = _opener(data)(stream)
            refuse_too_many_pixels(image.width, image.height)
            # Some decoders paint the missing part of a JPEG grey, and report nothing.
            if image.format == "JPEG" and data.find(b"\xff\xd9", stream.tell()) < 0:
                raise ValueError("the file is truncated")
            if image.format == "PNG" and (exif := png_chunk(data, b"eXIf")):
                image.info["exif"] = exif
            yield image, _frame(data, image)
    except Exception as error:  # decoders raise anything from SyntaxError to struct.error
        raise FacegateError(f"cannot read the image {path}: {error}") from None


def _opener(data: bytes) -> Callable[[io.BytesIO], PIL.Image.Image]:
    """By the content, since files are often renamed to another suffix."""
    if not data:
        raise ValueError("it is empty")
    if data[:2] in _OPENERS:
        return _OPENERS[data[:2]]
    if data[4:8] != b"ftyp":
        raise ValueError("it is not a JPEG, PNG, WebP, BMP, TIFF, AVIF or HEIC file")
    brands = data[8 : int.from_bytes(data[:4])]
    if b"avif" in brands or b"avis" in brands:
        try:
            from PIL.AvifImagePlugin import AvifImageFile
        except ImportError:
            raise ValueError("AVIF needs Pillow 11.3 or later") from None

        return AvifImageFile
    try:
        from pillow_heif.as_plugin import HeifImageFile
    except ImportError:
        raise ValueError("HEIC needs pillow-heif; install facegate's extra `heic`") from None
    return HeifImageFile


def _frame(data: bytes, image: PIL.Image.Image) -> Frame:
    size = image.size
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        size = image.tag_v2[ExifTags.Base.ImageWidth], image.tag_v2[ExifTags.Base.ImageLength]
    # PNG's own getexif decodes the whole image.
    orientation = PIL.Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
    return Frame(size, int(orientation) if orientation in range(1, 9) else 1, _hdr(data, image))


def _hdr(data: bytes, image: PIL.Image.Image) -> Hdr | None:
    if image.format == "PNG" and (chunk := png_chunk(data, b"cICP")):
        primaries, transfer = chunk[:2]
    elif image.format == "AVIF" and (colours := avif_colours(data)):
        primaries, transfer = colours
    elif image.format == "HEIF" and (profile := image.info.get("nclx_profile")):
        primaries, transfer = profile["color_primaries"], profile["transfer_characteristics"]
    else:
        return None
    return hdr_of(transfer, primaries)


def _upright_pixels(data: bytes, image: PIL.Image.Image, frame: Frame) -> np.ndarray:
    if image.format == "TIFF":  # Pillow turns these upright itself
        return _to_rgb(image)
    if image.format == "JPEG":
        pixels = _decode_whole_jpeg(data)
        if pixels is not None and image.mode != "CMYK":
            return frame.turn_pixels(pixels)
    if not _suits_opencv(image):
        return frame.turn_pixels(_to_rgb(image))
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION)
    if pixels is None:
        raise ValueError("the file is truncated or damaged")
    return frame.turn_pixels(pixels)


def _decode_whole_jpeg(data: bytes) -> np.ndarray | None:
    """Pillow and OpenCV paint a scan that ends early grey. None for a harmless quirk, which they do read."""
    try:
        return simplejpeg.decode_jpeg(data, strict=True)
    except ValueError as error:
        if any(warning in str(error).lower() for warning in _LOST_PIXELS):
            raise ValueError(f"the file is truncated or damaged ({error})") from None
        return None


def _suits_opencv(image: PIL.Image.Image) -> bool:
    """It gives Pillow's pixels in half the time, but prints warnings about common PNG colour profiles."""
    if image.format in ("AVIF", "HEIF"):
        return False
    noisy = image.format == "PNG" and "icc_profile" in image.info
    return image.mode in ("RGB", "L") and not image.has_transparency_data and not noisy


def _to_rgb(image: PIL.Image.Image) -> np.ndarray:
    if image.mode.startswith("I;16") or (image.mode, image.format) == ("I", "PNG"):
        # Pillow's conversion would clip at 255 and leave the image white.
        return cv2.cvtColor((np.asarray(image) >> 8).astype(np.uint8), cv2.COLOR_GRAY2RGB)
    if image.mode in ("I", "F"):
        raise ValueError(
            "signed, 32-bit and floating-point pixels have no fixed white; save it as 8 or 16 bits"
        )
    if image.has_transparency_data:
        image = PIL.Image.alpha_composite(PIL.Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.array(image.convert("RGB"))
