"""Real changes to YuNet get the right verdict, against the committed baselines on real photographs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from facegate.evaluation.cli import main
from facegate.evaluation.gate.run import run_gate

SUITE = Path(__file__).parents[1] / "photographs"
CHANGED = """
import cv2, numpy as np
from facegate.detectors.yunet import YuNet

yunet = YuNet().load(threads=1)

def swapped(image):
    return yunet(np.ascontiguousarray(image[..., ::-1]))

def shrunk(image):
    small = cv2.resize(image, None, fx=0.75, fy=0.75, interpolation=cv2.INTER_AREA)
    return yunet(small) / [0.75, 0.75, 0.75, 0.75, 1]

def flooded(image):
    corners = np.random.default_rng(0).random((30, 2)) * image.shape[1::-1]
    return np.vstack([yunet(image), np.column_stack([corners, corners + 10, np.full(30, 0.01)])])
"""


@pytest.fixture
def gate(assets, tmp_path):
    shutil.copytree(SUITE / "baselines/yunet", tmp_path / "baselines/yunet")
    shutil.copy(SUITE / "photographs.txt", tmp_path)
    (tmp_path / "changed.py").write_text(CHANGED)
    start, _, rest = (SUITE / "facegate.toml").read_text().partition("[detectors.haar]")

    def run(detector, **options):
        text = f"{start}[detectors.yunet]\n{detector}\n{rest[rest.index('[distortions]') :]}"
        (tmp_path / "facegate.toml").write_text(text)
        return run_gate(tmp_path / "facegate.toml", workers=2, **options)

    return run


def test_moving_from_opencv_to_onnxruntime_passes(gate):
    assert gate('kind = "yunet"\nruntime = "opencv"', update=True).passed
    results = gate('kind = "yunet"')
    assert {row.verdict for row in results.judged} == {"pass"}
    assert "parameter runtime: opencv → onnxruntime" in results.detectors["yunet"].changes


def test_other_arithmetic_is_no_regression(assets, tmp_path):
    """Without Intel's library, OpenCV rounds as it does on ARM."""
    command = [sys.executable, "-c", "from facegate.evaluation.cli import main; main()", "run", "-n2"]
    options = [f"--config={SUITE / 'facegate.toml'}", f"--output={tmp_path}"]
    run = subprocess.run([*command, *options], env=os.environ | {"OPENCV_IPP": "disabled"}, check=False)
    assert run.returncode == 0


@pytest.mark.parametrize(("score", "way"), [(0.75, "raised"), (0.45, "lowered")])
def test_the_same_weights_at_another_threshold_are_blamed_on_it(gate, score, way):
    [release] = gate(f'kind = "yunet"\nscore = {score}').releases
    assert (release.verdict, release.cause) == ("regressed", "threshold")
    assert f"threshold {way}; a threshold of 0.6 would match" in release.message


@pytest.mark.parametrize(
    "detector",
    [f'kind = "python"\ncall = "changed:{name}"' for name in ("swapped", "shrunk", "flooded")],
    ids=["swapped", "shrunk", "flooded"],
)
def test_a_worse_model_fails(gate, detector):
    results = gate(detector)
    assert {row.verdict for row in results.judged if row.failed} == {"regressed"}
    assert results.releases[0].cause is None or "flooded" in detector


@pytest.mark.parametrize(
    ("dataset", "call", "problem"),
    [
        ('name = "wider-val"\nsample = 12\nmax_side = 400', "yunet", None),
        ('name = "wider-val"\nsample = 12\nmax_side = 400', "swapped", 'set color = "bgr"'),
        ('name = "wider-val"\nsample = 12\nmax_side = 400\nbox_scale = [1.3, 1.3]', "yunet", "set box_scale"),
        ('format = "demo"', "yunet", None),
        ('format = "demo"', "swapped", 'set color = "bgr"'),
    ],
)
def test_check_on_a_real_model(assets, tmp_path, dataset, call, problem):
    (tmp_path / "changed.py").write_text(CHANGED)
    (tmp_path / "test_gate.py").write_text("from facegate.evaluation.plugin.suite import TestFaceGate")
    path = tmp_path / "facegate.toml"
    path.write_text(f'[dataset]\n{dataset}\n[detectors.a]\nkind = "python"\ncall = "changed:{call}"')
    result = CliRunner().invoke(main, ["check", "--config", str(path)])
    assert result.exit_code == result.output.count("problem:") == bool(problem)
    assert (problem or "Ready to run") in result.output
