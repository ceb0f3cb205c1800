"""Real pairs of releases get the verdicts that their lost and gained faces bear out."""

import json

import pytest
from click.testing import CliRunner

from facegate.evaluation.cli import main
from facegate.evaluation.gate.run import run_gate

CONFIG = """
[dataset]
{dataset}
sample = 120
max_side = 400

[distortions]
uniform_noise = [28, 44, 60]
brightness = [30, 70]
"""
RETRAIN = "releases/yunet_n_dynamic_2022-12.onnx", "releases/yunet_n_dynamic_2023-01.onnx"


@pytest.fixture
def compare(assets, tmp_path, monkeypatch):
    monkeypatch.setattr("facegate.evaluation.gate.measure.timing._MOST_SECONDS", 0)

    def run(files, dataset='name = "wider-val"'):
        (tmp_path / "facegate.toml").write_text(CONFIG.format(dataset=dataset))
        options = [f"--config={tmp_path / 'facegate.toml'}", f"--output={tmp_path / 'report'}", "-n2"]
        status = CliRunner().invoke(main, ["compare", *(str(assets / file) for file in files), *options])
        results = json.loads((tmp_path / "report/results.json").read_text())
        [release] = results["releases"]
        assert status.exit_code == (release["verdict"] == "regressed")
        return release, {curve["distortion"]: curve["verdict"] for curve in results["curves"]}

    return run


@pytest.mark.parametrize("labelled", [True, False])
def test_yunets_retrain_fails_under_noise_and_not_on_clean_images(compare, assets, labelled):
    unlabelled = f"images = '{assets / 'wider/WIDER_val/images'}'"
    release, curves = compare(RETRAIN) if labelled else compare(RETRAIN, unlabelled)
    assert (release["verdict"], release["cause"], curves["uniform_noise"]) == ("regressed", None, "regressed")
    assert curves["clean"] in ("pass", "improved")
    assert "clean" not in [finding["distortion"] for finding in release["findings"]]


def test_yunets_int8_build_finds_the_same_faces_on_clean_images(compare):
    files = "yunet/face_detection_yunet_2023mar.onnx", "releases/face_detection_yunet_2023mar_int8.onnx"
    release, curves = compare(files)
    assert curves["clean"] in ("pass", "improved")
    assert release["cause"] is None
    assert release["recall_bound"] < 0.05


def test_the_points_of_an_equal_retrain_move_otherwise_under_noise_and_pass(assets, tmp_path):
    def gate(seed, **mode):
        (tmp_path / "facegate.toml").write_text(
            '[dataset]\nname = "wider-val"\nsample = 40\nmax_side = 320\n'
            "[distortions]\nuniform_noise = [36, 52]\n[detectors.a]\nkind = 'onnx'\n"
            f"weights = '{assets}/retrains/seed-{seed}.onnx'\nscore = 0.4\nnms = 0.4"
        )
        return run_gate(tmp_path / "facegate.toml", workers=2, **mode)

    gate(3, update=True)
    results = gate(1)
    assert results.levels[-1].metrics["landmark_error"] > 1.3 * results.levels[-1].baseline["landmark_error"]
    assert results


def test_the_slim_ultraface_is_worse(compare):
    release, _ = compare(["releases/version-RFB-320.onnx", "releases/version-slim-320.onnx"])
    assert (release["verdict"], release["cause"]) == ("regressed", None)
    assert release["lost"] > 2 * release["gained"]
