"""Moving a checkpoint from mxnet to onnxruntime is not a regression."""

import pytest

from facegate.evaluation.gate.run import run_gate

CONFIG = """
dataset = {{name = "wider-val", sample = 10, max_side = 400}}
detectors.net = {{kind = "{kind}", runtime = "{runtime}"}}
distortions = {{jpeg = [15], gaussian_noise = [0.0025], resolution = [1, 51]}}
gate.tolerance = 0.005
"""


@pytest.mark.parametrize("kind", ["mtcnn", "retinaface"])
def test_a_baseline_recorded_on_mxnet_passes_on_onnxruntime(assets, tmp_path, kind):
    path = tmp_path / "facegate.toml"
    path.write_text(CONFIG.format(kind=kind, runtime="mxnet"))
    assert run_gate(path, update=True, workers=1).passed
    path.write_text(CONFIG.format(kind=kind, runtime="onnxruntime"))
    results = run_gate(path, workers=1)
    assert {row.verdict for row in results.judged} == {"pass"}
    assert results.levels[0].metrics["recall"] > 0
    assert results.inferences == 50
