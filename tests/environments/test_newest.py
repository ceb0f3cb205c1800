"""A fresh install from a wheel, with no constraints, used through its commands alone."""

import os
import subprocess
import sysconfig
from pathlib import Path

import av
import cv2

from facegate.evaluation import datasets
from facegate.evaluation.datasets import DatasetConfig, load_dataset

MODEL = """
from facegate.detectors.yunet import YuNet
yunet = YuNet().load()
def detect(image): return yunet(image) if image.mean() > {darkest} else []
"""
DISTORTIONS = "[distortions]\nh264 = [25]\nlow_light = [2]\n"


def save_videos(folder):
    """Each of the demo's scenes with a face, at four sizes."""
    folder.mkdir()
    scenes = [sample for sample in load_dataset(DatasetConfig(format="demo")).samples if len(sample.faces)]
    for scene in scenes:
        for width, suffix in (256, "mp4"), (288, "mov"), (320, "mkv"), (352, "mts"):
            height = width * 3 // 4
            pixels = cv2.resize(scene.load(), (width, height))
            with av.open(str(folder / f"{scene.name}.{suffix}"), "w") as container:
                stream = container.add_stream("libx264", rate=25, width=width, height=height)
                for _ in range(2):
                    container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
                container.mux(stream.encode())


def test_it_gates_a_folder_of_videos(assets, tmp_path):
    assert Path(datasets.__file__).is_relative_to(sysconfig.get_path("purelib"))
    variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}

    def facegate(*arguments, status=0):
        command = [Path(sysconfig.get_path("scripts"), "facegate"), *arguments]
        result = subprocess.run(
            command, cwd=tmp_path, env=variables, capture_output=True, text=True, check=False
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout

    save_videos(tmp_path / "footage")
    (tmp_path / "model.py").write_text(MODEL.format(darkest=0))
    facegate("init", "--call", "model:detect", "--images", "footage")
    with (tmp_path / "facegate.toml").open("a") as config:
        config.write(DISTORTIONS)
    facegate("record")
    facegate("run")
    (tmp_path / "model.py").write_text(MODEL.format(darkest=80))
    output = facegate("run", status=1)
    assert "regressed" in output
    assert "low_light" in output
    assert "data:image/jpeg" in (tmp_path / "facegate-report/index.html").read_text(encoding="utf-8")
