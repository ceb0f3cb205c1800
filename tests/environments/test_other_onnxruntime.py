"""facegate and insightface were installed after onnxruntime-webgpu, and left it alone."""

import base64
import hashlib
from importlib import metadata

import onnxruntime
import pytest

from facegate.evaluation.gate.run import run_gate


def test_its_files_are_as_they_were_installed():
    assert not list(metadata.distributions(name="onnxruntime"))
    hashed = [file for file in metadata.files("onnxruntime-webgpu") if file.hash]
    assert len(hashed) > 10
    for file in hashed:
        digest = hashlib.new(file.hash.mode, file.read_binary()).digest()
        assert base64.urlsafe_b64encode(digest).decode().rstrip("=") == file.hash.value
    assert "WebGpuExecutionProvider" in onnxruntime.get_available_providers()


@pytest.mark.parametrize("kind", ["yunet", "scrfd"])
def test_the_gate_uses_it(assets, tmp_path, kind):
    config = tmp_path / "facegate.toml"
    config.write_text(f'dataset.format = "demo"\ndetectors.a.kind = "{kind}"\ndistortions.jpeg = [40]')
    results = run_gate(config, update=True)
    assert results.levels[0].metrics["recall"] == 1
    assert "onnxruntime-webgpu" in results.detectors["a"].identity["libraries"]
