"""A folder of images and videos, with no labels."""

import os
import sys

import av
import numpy as np
import pytest
from PIL import Image
from pydantic import ValidationError

from facegate.evaluation.datasets import DatasetConfig, load_dataset
from facegate.evaluation.errors import FacegateError


def save_video(path, frames=40, codec="libx264", rotation=0):
    """Frame n has the shade 5n, and a white top left corner."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=25, width=64, height=48, gop_size=12)
        if rotation:
            stream.set_display_rotation(rotation)
        for number in range(frames):
            pixels = np.full((48, 64, 3), 5 * number, np.uint8)
            pixels[:16, :16] = 255
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        container.mux(stream.encode())


@pytest.fixture
def load(tmp_path):
    return lambda **options: load_dataset(DatasetConfig(images=tmp_path, **options))


def names(dataset):
    return [sample.name for sample in dataset.samples]


def test_every_image_is_a_sample_without_faces(load, tmp_path):
    (tmp_path / "day").mkdir()
    for name in ("a.png", "day/b.JPG", "day/c.webp", "moving.gif"):
        Image.new("RGB", (200, 100)).save(tmp_path / name)
    (tmp_path / "a.txt").write_text("0 .5 .5 .2 .2")
    dataset = load()
    assert names(dataset) == ["a.png", "day/b.JPG", "day/c.webp"]
    assert not dataset.labelled
    assert {(sample.faces.shape, sample.clip) for sample in dataset.samples} == {((0, 4), "")}
    assert dataset.oddities == ("Pictures in a format that is not read, left out: 1 (first: moving.gif).",)
    assert len(load(sample=2).samples) == 2
    (small,) = load(only=["b"], max_side=50).samples
    assert (small.name, small.width, small.height, small.load().shape) == ("day/b.JPG", 50, 25, (25, 50, 3))


def test_an_empty_folder_and_options_for_labels_are_refused(load):
    with pytest.raises(FacegateError, match="holds no image or video"):
        load()
    with pytest.raises(ValidationError, match="min_face applies to labels"):
        load(min_face=20)


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "libx264"),
        ("a.MOV", "libx264"),
        ("a.mkv", "libx264"),
        ("a.mts", "libx264"),
        ("a.avi", "mpeg4"),
        ("a.mpg", "mpeg2video"),
        ("a.webm", "libvpx"),
    ],
)
def test_a_video_gives_evenly_spaced_frames(load, tmp_path, name, codec):
    save_video(tmp_path / name, codec=codec)
    samples = load(frames_per_clip=4).samples
    assert [sample.name for sample in samples] == [f"{name}#{number:06}" for number in (5, 15, 25, 35)]
    assert {sample.clip for sample in samples} == {name}
    assert len({sample.digest for sample in samples}) == 4
    assert [sample.load()[32:, 32:].mean() for sample in samples] == pytest.approx([25, 75, 125, 175], abs=3)


def test_reordered_frames_without_timestamps_are_near_their_place(load, tmp_path):
    """AVI stores no time of presentation, so B-frames swap places with their neighbours."""
    save_video(tmp_path / "a.avi")
    numbers = [sample.load()[32:, 32:].mean() / 5 for sample in load(frames_per_clip=4).samples]
    assert numbers == pytest.approx([5, 15, 25, 35], abs=2)


def test_only_names_clips_and_sample_counts_frames(load, tmp_path):
    save_video(tmp_path / "long.mp4")
    save_video(tmp_path / "short.mp4", frames=3)
    assert len(load().samples) == 8 + 3
    assert len(load(sample=5).samples) == 5
    samples = load(only=["short.mp4"], max_side=32).samples
    assert [sample.load().shape for sample in samples] == [(24, 32, 3)] * 3


def test_a_phone_held_upright(load, tmp_path):
    save_video(tmp_path / "a.mp4", frames=1, rotation=-90)
    (sample,) = load().samples
    assert (sample.width, sample.height) == (48, 64)
    assert sample.load()[:12, -12:].min() > 240


def test_a_video_that_cannot_be_read_is_named(load, tmp_path, monkeypatch):
    save_video(path := tmp_path / "a.mp4")
    sample = load().samples[0]
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(FacegateError, match=r"cannot read the video .*a.mp4"):
        load()
    save_video(path, frames=20)
    os.utime(path, (0, 0))
    with pytest.raises(FacegateError, match=r"a.mp4 has changed"):
        sample.load()
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(FacegateError, match=r"a.mp4 needs PyAV.*`video`"):
        load()
