"""With OpenCV 5's headless wheel, all works but the kinds that need OpenCV 4, and those say so."""

import cv2
import pytest

from facegate.distortions import DISTORTIONS
from facegate.evaluation.config import load_config
from facegate.evaluation.gate.run import run_gate
from facegate.evaluation.report import write_report


@pytest.fixture
def config(tmp_path):
    assert cv2.__version__.startswith("5.")

    def write(text):
        (tmp_path / "facegate.toml").write_text(f'dataset.format = "demo"\n{text}')
        return load_config(tmp_path / "facegate.toml")

    return write


@pytest.mark.parametrize("kind", ["haar", "hog", "qualhog"])
def test_a_kind_that_needs_opencv_4(config, kind):
    results = run_gate(config(f'detectors.a.kind = "{kind}"\ndistortions.jpeg = [40]'), update=True)
    assert "needs OpenCV 4" in results.releases[0].message


def test_the_study_needs_it_too(config):
    results = run_gate(
        config('detectors.a.kind = "lbp"\ndistortions.jpeg = [40]\nstudy = {niqe = "fit", stride = 8}')
    )
    assert "needs OpenCV 4" in results.aupr[0].message


@pytest.mark.parametrize(
    "table", ['kind = "yunet"', 'kind = "yunet"\nruntime = "opencv"', 'kind = "retinaface"']
)
def test_every_distortion_and_the_report(config, assets, table, tmp_path):
    levels = "".join(f"{name} = [{one.levels[len(one.levels) // 3]}]\n" for name, one in DISTORTIONS.items())
    suite = config(f"[detectors.a]\n{table}\n[distortions]\n{levels}")
    assert run_gate(suite, update=True)
    results = run_gate(suite, cache=False)
    assert results
    assert results.levels[0].metrics["recall"] > 0.8
    if table == 'kind = "yunet"':
        write_report(results, tmp_path / "report", suite)
        assert "data:image/jpeg" in (tmp_path / "report/index.html").read_text(encoding="utf-8")
