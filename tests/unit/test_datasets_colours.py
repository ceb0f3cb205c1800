"""One scene, stored in each way that videos and HDR photographs store colours, comes back as itself."""

import hashlib
import struct
import zlib

import av
import numpy as np
import pillow_heif
import pytest
from PIL import Image

from facegate.evaluation.datasets import DatasetConfig, load_dataset
from facegate.evaluation.datasets.hdr import Hdr

SCENE = np.array(
    [(200, 60, 50), (60, 180, 70), (50, 60, 200), (0, 0, 0), (128, 128, 128), (210, 170, 140), (90, 60, 45)]
)
BT709, BT601, BT2020, P3, SRGB, PQ, HLG = 1, 6, 9, 12, 13, 16, 18
RED_AND_BLUE_IN_LUMA = {BT709: (0.2126, 0.0722), BT601: (0.299, 0.114), BT2020: (0.2627, 0.0593)}
FROM_BT709 = {
    BT709: np.eye(3),
    BT2020: [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]],
    P3: [[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]],
}


def signal(transfer, primaries=BT2020):
    """The scene from 0 to 1, with white at 203 nits."""
    codes = SCENE / 255
    if transfer not in (PQ, HLG):
        return codes
    light = np.where(codes <= 0.04045, codes / 12.92, ((codes + 0.055) / 1.055) ** 2.4)
    nits = 203 * light @ np.transpose(FROM_BT709[primaries])
    if transfer == PQ:
        power = (nits / 10_000) ** 0.1593017578125
        return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    luminance = np.maximum(light @ [0.2126, 0.7152, 0.0722] * 0.203, 1e-9)[:, None]
    scene = nits / 1000 * luminance ** (-0.2 / 1.2)
    upper = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper)


def save_video(path, transfer, primaries, matrix, bits, full_range):
    """As stripes of 32 px, without loss."""
    rgb, (red, blue) = signal(transfer, primaries), RED_AND_BLUE_IN_LUMA[matrix]
    luma = rgb @ [red, 1 - red - blue, blue]
    chroma = [(rgb[:, 2] - luma) / (2 - 2 * blue), (rgb[:, 0] - luma) / (2 - 2 * red)]
    step, top = 2 ** (bits - 8), 2**bits - 1
    if full_range:
        planes = [luma * top, *(128 * step + each * top for each in chroma)]
    else:
        planes = [(16 + 219 * luma) * step, *((128 + 224 * each) * step for each in chroma)]
    pixel_format, dtype = ("yuv420p", np.uint8) if bits == 8 else ("yuv420p10le", np.uint16)
    frame = av.VideoFrame(32 * len(SCENE), 32, pixel_format)
    for plane, values in zip(frame.planes, planes, strict=True):
        rows = np.frombuffer(plane, dtype).reshape(plane.height, -1)
        rows[:, : plane.width] = np.rint(values).repeat(plane.width // len(SCENE))
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", width=frame.width, height=frame.height, options={"qp": "0"})
        stream.codec_context.pix_fmt = pixel_format
        for tagged in frame, stream.codec_context:
            tagged.color_trc, tagged.color_primaries, tagged.colorspace = transfer, primaries, matrix
            tagged.color_range = 2 if full_range else 1
        container.mux(stream.encode(frame) + stream.encode())


def save_photograph(path, transfer):
    image = Image.fromarray(
        np.rint(255 * signal(transfer)).astype(np.uint8)[None].repeat(32, 0).repeat(32, 1)
    )
    primaries = BT709 if transfer == SRGB else BT2020
    if path.suffix == ".png":
        image.save(path)
        data, chunk = path.read_bytes(), b"cICP" + bytes([primaries, transfer, 0, 1])
        path.write_bytes(data[:33] + struct.pack(">I8sI", 4, chunk, zlib.crc32(chunk)) + data[33:])
    elif path.suffix == ".heic":
        tags = {
            "color_primaries": primaries,
            "transfer_characteristics": transfer,
            "matrix_coefficients": BT601,
        }
        pillow_heif.from_pillow(image).save(path, quality=100, chroma=444, **tags)
    else:
        image.save(path, quality=100, subsampling="4:4:4")
        data = path.read_bytes()
        start = data.index(b"colrnclx") + 8
        path.write_bytes(data[:start] + struct.pack(">HH", primaries, transfer) + data[start + 4 :])


def assert_shows_the_scene(path, transfer, tolerance):
    dataset = load_dataset(DatasetConfig(images=path.parent))
    (sample,) = dataset.samples
    np.testing.assert_allclose(sample.load()[16, 16::32].astype(int), SCENE, atol=tolerance)
    is_hdr = transfer in (PQ, HLG)
    assert any("HDR" in oddity for oddity in dataset.oddities) == is_hdr
    # A baseline of the picture without tone mapping must not be taken for one of this picture.
    plain = hashlib.sha256(path.read_bytes()).hexdigest()
    if sample.clip:
        plain = hashlib.sha256(f"{plain} frame 0".encode()).hexdigest()
    assert (sample.digest != plain) == is_hdr


@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize("bits", [8, 10])
@pytest.mark.parametrize("matrix", [BT601, BT709, BT2020])
def test_ordinary_video(tmp_path, matrix, bits, full_range):
    save_video(tmp_path / "a.mp4", BT709, BT709, matrix, bits, full_range)
    assert_shows_the_scene(tmp_path / "a.mp4", BT709, tolerance=3)


@pytest.mark.parametrize("transfer", [PQ, HLG])
@pytest.mark.parametrize(
    ("name", "primaries", "matrix", "full_range"),
    [
        ("a.mp4", BT2020, BT2020, False),
        ("a.mkv", BT2020, BT2020, True),
        ("a.mov", P3, BT709, False),
        ("a.mts", BT709, BT709, False),
    ],
)
def test_hdr_video(tmp_path, transfer, name, primaries, matrix, full_range):
    save_video(tmp_path / name, transfer, primaries, matrix, 10, full_range)
    assert_shows_the_scene(tmp_path / name, transfer, tolerance=4)


@pytest.mark.parametrize("transfer", [SRGB, PQ, HLG])
@pytest.mark.parametrize("name", ["a.png", "a.heic", "a.avif"])
def test_photographs(tmp_path, name, transfer):
    save_photograph(tmp_path / name, transfer)
    assert_shows_the_scene(tmp_path / name, transfer, tolerance=2 if transfer == SRGB else 10)


@pytest.mark.parametrize(("transfer", "white"), [(PQ, 0.58), (HLG, 0.75)])
def test_highlights_are_softened_and_not_cut_off(transfer, white):
    """`white` is the signal that ITU-R BT.2408 gives for it."""
    codes = np.rint(65535 * np.array([0, white, white + 0.05, white + 0.1, 1])).astype(np.uint16)
    greys = Hdr(transfer, BT2020).tone_map(np.dstack([codes] * 3))[0].astype(int)
    assert np.ptp(greys, axis=1).max() == 0
    assert greys[:2, 0].tolist() == [0, 237]
    assert np.diff(greys[:, 0]).min() >= 2
