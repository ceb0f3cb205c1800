"""NIQE with a fitted model, its undefined cases, and its command."""

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from scipy.io import savemat
from skimage import data

from facegate.detectors.features.niqe import NiqeModel
from facegate.distortions import distort
from facegate.evaluation.cli import main

CAT = data.chelsea()


@pytest.fixture(scope="module")
def model():
    return NiqeModel.fit([data.astronaut(), data.coffee(), data.camera()])


def niqe(*arguments):
    return CliRunner().invoke(main, ["niqe", *map(str, arguments)])


@pytest.mark.parametrize(
    ("name", "levels"), [("gaussian_noise", (0.0025, 0.15)), ("gaussian_blur", (2.3, 7.4)), ("jpeg", (15, 3))]
)
def test_a_fitted_model_ranks_harsher_levels_worse(model, name, levels):
    mild, harsh = (model.score(distort(CAT, name, level)) for level in levels)
    assert model.score(CAT) < mild < harsh


@pytest.mark.parametrize("image", [CAT[:95], CAT[:, :95], CAT[:1, :1], np.full((200, 200, 3), 77, np.uint8)])
def test_small_and_flat_images_have_no_score_and_fit_no_model(model, image):
    assert model.score(image) is None
    assert NiqeModel.fit([image, image]) is None


def test_one_block_with_texture_is_enough(model):
    mostly_flat = np.zeros((96, 288, 3), np.uint8)
    mostly_flat[:, :80] = CAT[:96, :80]
    assert 0 < model.score(CAT[:96, :96]) < 100
    assert 0 < model.score(mostly_flat) < 100


@pytest.mark.parametrize("suffix", [".mat", ".npz"])
def test_the_command_scores_what_it_can_and_names_the_rest(model, tmp_path, suffix):
    arrays, file = {"mu_prisparam": model.mean, "cov_prisparam": model.covariance}, tmp_path / f"m{suffix}"
    savemat(file, arrays) if suffix == ".mat" else np.savez(file, **arrays)
    small, absent, cat = (tmp_path / f"{name}.png" for name in ("small", "absent", "cat"))
    cv2.imwrite(str(small), CAT[:50])
    cv2.imwrite(str(cat), CAT[..., ::-1])
    result = niqe("--model", file, small, absent, cat)
    assert result.exit_code == 1
    assert f"{cat}\t{model.score(CAT):.4f}\n" in result.output
    assert f"{small} has no score: NIQE needs a block of 96×96" in result.output
    assert str(absent) in result.output


@pytest.mark.parametrize(
    "arrays",
    [
        None,
        {"other": 1},
        {"mu_prisparam": np.ones(18), "cov_prisparam": np.eye(18)},
        {"mu_prisparam": np.full(36, np.nan), "cov_prisparam": np.eye(36)},
    ],
)
def test_a_bad_model_is_named(tmp_path, arrays):
    file = tmp_path / "bad.mat"
    savemat(file, arrays) if arrays else file.write_text("not MATLAB")
    result = niqe("--model", file, "any.png")
    assert result.exit_code == 1
    assert f"cannot read the NIQE model {file}" in result.output
