import io
import struct
import sys
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageFile, ImageOps

from facegate.evaluation.datasets.images import Frame, read_frame, read_image
from facegate.evaluation.errors import FacegateError

COLOURS = np.array(
    [[(200, 30, 30), (30, 200, 30), (30, 30, 200)], [(0, 0, 0), (128, 128, 128), (250, 250, 0)]]
)
PICTURE = COLOURS.astype(np.uint8).repeat(16, axis=0).repeat(16, axis=1)
GREY = PICTURE[..., 1]
SUFFIXES = ["jpg", "png", "webp", "bmp", "tiff"]


def assert_close(pixels, expected):
    assert (pixels.shape, pixels.dtype) == (expected.shape, np.uint8)
    assert pixels.flags.c_contiguous
    assert pixels.flags.writeable
    np.testing.assert_allclose(pixels[8::16, 8::16].astype(int), expected[8::16, 8::16], atol=8)


@pytest.mark.parametrize(
    ("suffix", "mode"),
    [
        *((suffix, mode) for suffix in SUFFIXES for mode in ("RGB", "L")),
        *((suffix, mode) for suffix in ("png", "bmp", "tiff") for mode in ("P", "RGBA")),
        ("jpg", "CMYK"),
        ("tiff", "CMYK"),
        ("png", "LA"),
    ],
)
def test_every_mode_becomes_rgb(tmp_path, suffix, mode):
    image = Image.fromarray(PICTURE).convert(mode, palette=Image.Palette.ADAPTIVE)
    image.save(path := tmp_path / f"顔.{suffix}")
    assert_close(read_image(path), np.array(image.convert("RGB")) if mode[0] == "L" else PICTURE)


@pytest.mark.parametrize("suffix", ["png", "tiff"])
@pytest.mark.parametrize("pixels", [GREY, PICTURE], ids=["grey", "colour"])
def test_16_bits_are_scaled_not_clipped(tmp_path, suffix, pixels):
    stored = pixels[..., ::-1] if pixels.ndim == 3 else pixels
    cv2.imwrite(str(path := tmp_path / f"deep.{suffix}"), stored.astype(np.uint16) * 257)
    np.testing.assert_array_equal(read_image(path), np.broadcast_to(np.atleast_3d(pixels), PICTURE.shape))


@pytest.mark.parametrize("suffix", ["png", "webp", "tiff"])
def test_what_transparency_hides_stays_hidden(tmp_path, suffix):
    alpha = np.full_like(GREY, 255)
    alpha[:16] = 0
    Image.fromarray(np.dstack([PICTURE, alpha])).save(path := tmp_path / f"cut.{suffix}", lossless=True)
    assert_close(read_image(path), np.where(alpha[..., None], PICTURE, 255))


@pytest.mark.parametrize(
    ("suffix", "mode"),
    [("jpg", "RGB"), ("jpg", "CMYK"), ("png", "RGB"), ("png", "RGBA"), ("webp", "RGB"), ("tiff", "RGB")],
)
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied_once(tmp_path, suffix, mode, orientation):
    image = Image.fromarray(PICTURE).convert(mode)
    image.getexif()[0x0112] = orientation
    expected = np.array(ImageOps.exif_transpose(image).convert("RGB"))
    image.save(path := tmp_path / f"turned.{suffix}", exif=image.getexif(), lossless=True)
    assert read_frame(path.read_bytes(), path) == Frame((48, 32), orientation)
    assert_close(read_image(path), expected)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_boxes_turn_with_their_pixels(orientation):
    frame, mask = Frame((48, 32), orientation), np.zeros((32, 48), np.uint8)
    mask[3:10, 5:25] = 1
    ys, xs = frame.turn_pixels(mask).nonzero()
    assert frame.turn_boxes(np.array([[5.0, 3, 25, 10]])).tolist() == [
        [xs.min(), ys.min(), xs.max() + 1, ys.max() + 1]
    ]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_truncated_file_is_named(tmp_path, suffix):
    noise = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    Image.fromarray(noise).save(path := tmp_path / f"half.{suffix}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(FacegateError, match=f"cannot read the image .*half.{suffix}"):
        read_image(path)


def test_a_truncated_jpeg_fails_even_if_a_detector_made_pillow_lenient(tmp_path, monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    Image.fromarray(PICTURE).convert("CMYK").save(path := tmp_path / "half.jpg")
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(FacegateError, match="truncated"):
        read_image(path)


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}], ids=str)
def test_a_scan_that_ends_early_is_refused_despite_its_end_marker(tmp_path, mode, options):
    noise = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    Image.fromarray(noise).convert(mode).save(path := tmp_path / "short.jpg", **options)
    path.write_bytes(path.read_bytes()[:-100] + b"\xff\xd9")
    with pytest.raises(FacegateError, match=r"short.jpg: the file is truncated or damaged"):
        read_image(path)


@pytest.mark.parametrize("subsampling", [0, 1, 2])
@pytest.mark.parametrize("padding", [b"", b"padding" * 9])
def test_a_whole_jpeg_gives_pillows_pixels(tmp_path, subsampling, padding):
    noise = np.random.default_rng(0).integers(0, 256, (61, 67, 3), np.uint8)
    Image.fromarray(noise).save(path := tmp_path / "a.jpg", subsampling=subsampling)
    path.write_bytes(path.read_bytes()[:-2] + padding + b"\xff\xd9")
    with Image.open(path) as image:
        np.testing.assert_array_equal(read_image(path), image)


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_png_exif_after_the_pixel_data(tmp_path, mode):
    Image.fromarray(PICTURE).convert(mode).save(path := tmp_path / "late.png")
    exif = Image.Exif()
    exif[0x0112] = 6
    chunk = b"eXIf" + exif.tobytes().removeprefix(b"Exif\0\0")
    chunk = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    data = path.read_bytes()
    path.write_bytes(data[:-12] + chunk + data[-12:])
    assert_close(read_image(path), np.rot90(PICTURE, -1))


@pytest.mark.parametrize("suffix", ["heic", "avif", "mpo"])
@pytest.mark.parametrize("orientation", [1, 2, 6])
def test_what_cameras_save_is_read_upright(tmp_path, suffix, orientation):
    image, path = Image.fromarray(PICTURE), tmp_path / f"a.{suffix}"
    image.getexif()[0x0112] = orientation
    expected = np.array(ImageOps.exif_transpose(image))
    exif = image.getexif().tobytes()
    if suffix == "heic":
        pillow_heif.from_bytes("RGB", image.size, image.tobytes()).save(path, quality=95, exif=exif)
    elif suffix == "mpo":
        image.save(path, exif=exif, save_all=True, append_images=[Image.new("RGB", (8, 8))])
    else:
        image.save(path, quality=95, exif=exif)
    assert_close(read_image(path), expected)


def test_heic_without_its_extra_names_both(tmp_path, monkeypatch):
    pillow_heif.from_pillow(Image.fromarray(PICTURE)).save(path := tmp_path / "a.HEIC")
    monkeypatch.setitem(sys.modules, "pillow_heif.as_plugin", None)
    with pytest.raises(FacegateError, match=r"a.HEIC: .*extra `heic`"):
        read_image(path)


def test_data_after_a_jpeg_is_passed_over(tmp_path):
    Image.fromarray(PICTURE).save(path := tmp_path / "motion.jpg", progressive=True)
    path.write_bytes(path.read_bytes() + b"ftypmp42\xff\xda video")
    assert_close(read_image(path), PICTURE)


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "empty"), (b"<html>", "not a JPEG"), (None, "No such file")]
)
def test_other_files_are_refused(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "a.jpg").write_bytes(content)
    with pytest.raises(FacegateError, match=f"a.jpg: .*{cause}"):
        read_image(tmp_path / "a.jpg")


def test_floating_point_pixels_are_refused(tmp_path):
    Image.fromarray(GREY.astype(np.float32) / 255).save(path := tmp_path / "float.tiff")
    with pytest.raises(FacegateError, match="no fixed white"):
        read_image(path)


def test_the_pixel_limit_lets_the_largest_cameras_through(tmp_path):
    def png_header(width, height):
        Image.new("RGB", (1, 1)).save(stream := io.BytesIO(), "png")
        data = stream.getvalue()
        chunk = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
        return data[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + data[33:]

    assert read_frame(png_header(16320, 12240), tmp_path).upright == (16320, 12240)
    with pytest.raises(FacegateError, match="20000×20000 pixels; the limit is 250,000,000"):
        read_frame(png_header(20000, 20000), tmp_path)
