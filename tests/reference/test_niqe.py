"""NIQE against the authors' MATLAB code."""

import hashlib

import numpy as np
import pytest
from click.testing import CliRunner

from facegate.evaluation.cli import main
from facegate.evaluation.datasets.images import read_image
from facegate.evaluation.study.pristine import LIVE, read_model


def test_the_command_prints_the_matlab_values(assets, reference):
    paths = [str(reference / "niqe" / name) for name in ("I03.bmp", "I04.bmp")]
    result = CliRunner().invoke(main, ["niqe", *paths])
    rows = [line.split("\t") for line in result.output.splitlines()]
    assert result.exit_code == 0
    assert [path for path, _ in rows] == paths
    assert [float(score) for _, score in rows] == pytest.approx([15.7536, 3.6549], abs=0.02)


def test_studio_range_luma_gives_the_matlab_value(assets, reference):
    luma = read_image(reference / "niqe/baboon.png") @ [65.481, 128.553, 24.966] / 255 + 16
    score = read_model(assets / LIVE.path).score(np.rint(luma).astype(np.uint8))
    assert score == pytest.approx(5.7296, abs=0.02)


def test_the_declared_hash_is_that_of_the_real_model(assets):
    assert hashlib.sha256((assets / LIVE.path).read_bytes()).hexdigest() == LIVE.sha256
