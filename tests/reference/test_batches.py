"""ONNX files with a free batch size give the same boxes in batches as one by one."""

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
from pydantic import ValidationError
from skimage import data

from facegate.detectors import DetectorError
from facegate.detectors.onnx.session import Session
from facegate.detectors.onnx_file import OnnxFile
from facegate.evaluation.config import load_config
from facegate.evaluation.datasets import load_dataset
from facegate.evaluation.gate.run import run_gate
from facegate.evaluation.inference.detections import on_grid
from facegate.evaluation.inference.jitter import first_difference

FACE = data.astronaut()[:300]
IMAGES = [FACE, FACE[:, ::-1].copy(), cv2.resize(FACE, (256, 150)), np.roll(FACE, 40, axis=1)]
CUDA = "CUDAExecutionProvider"


@pytest.mark.parametrize(
    ("name", "sizes"), [("retrains/seed-1.onnx", [4]), ("releases/yunet_n_dynamic_2023-01.onnx", [1, 3])]
)
def test_images_of_one_input_size_run_together(assets, monkeypatch, name, sizes):
    alone = list(map(OnnxFile(weights=assets / name).load_with_points(1), IMAGES))
    detect, run, seen = OnnxFile(weights=assets / name, batch=4).load_for_batches(1), Session.run, []

    def counting(session, names, inputs):
        seen.extend(map(len, inputs.values()))
        return run(session, names, inputs)

    monkeypatch.setattr(Session, "run", counting)
    for together, own in zip(detect(IMAGES), alone, strict=True):
        assert len(own)
        np.testing.assert_allclose(together, own, atol=0.01)
    assert sorted(seen) == sizes


def test_a_fixed_batch_size_is_refused(assets):
    with pytest.raises(DetectorError, match="has a fixed batch size"):
        OnnxFile(weights=assets / "releases/version-RFB-320.onnx", batch=4).load_for_batches(1)


def test_a_file_that_mixes_its_images_is_refused(assets, tmp_path):
    model = onnx.load(assets / "retrains/seed-1.onnx")
    image = model.graph.input[0]
    mixing = [
        onnx.helper.make_node("LpNormalization", ["fed"], [image.name], axis=0),
        *model.graph.node,
    ]
    image.name = "fed"
    graph = onnx.GraphProto(node=mixing)
    del model.graph.node[:]
    model.graph.node.extend(graph.node)
    onnx.save(model, tmp_path / "mixing.onnx")
    with pytest.raises(DetectorError, match="does not keep the images of a batch apart"):
        OnnxFile(weights=tmp_path / "mixing.onnx", batch=4).load_for_batches(1)


@pytest.mark.parametrize("name", ["retrains/seed-1.onnx", "yunet/face_detection_yunet_2023mar.onnx"])
def test_weights_that_are_rounded_as_in_tf32_pass_and_count_as_the_same_boxes(assets, tmp_path, name):
    model = onnx.load(assets / name)
    onnx.save(model, tmp_path / "model.onnx")
    (tmp_path / "facegate.toml").write_text(
        '[dataset]\nname = "wider-val"\nsample = 40\nmax_side = 400\n[distortions]\njpeg = [10, 40]\n'
        '[detectors.a]\nkind = "onnx"\nweights = "model.onnx"'
    )
    images = [
        sample.load() for sample in load_dataset(load_config(tmp_path / "facegate.toml").dataset).samples
    ]

    def detections():
        return [
            on_grid(rows)
            for rows in map(OnnxFile(weights=tmp_path / "model.onnx").load_with_points(1), images)
        ]

    exact = detections()
    assert run_gate(tmp_path / "facegate.toml", update=True, workers=1)
    for tensor in model.graph.initializer:
        if len(tensor.dims) == 4:  # a kernel keeps ten of the 23 bits of each mantissa
            bits = onnx.numpy_helper.to_array(tensor).view(np.uint32)
            rounded = ((bits + 0x1000) & 0xFFFFE000).view(np.float32)
            tensor.CopyFrom(onnx.numpy_helper.from_array(rounded, tensor.name))
    onnx.save(model, tmp_path / "model.onnx")
    rounded = detections()
    assert not all(map(np.array_equal, exact, rounded, strict=True))
    assert first_difference(exact, rounded) is None
    assert run_gate(tmp_path / "facegate.toml", workers=1)


def test_a_providers_options_reach_onnxruntime_and_cudnn_does_not_search(assets, monkeypatch):
    real, calls = onnxruntime.InferenceSession, []

    def session(model, options, providers):
        calls.append(providers)
        return real(model, options, ["CPUExecutionProvider"])

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CUDA])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: calls.append("preloaded"))
    monkeypatch.setattr(onnxruntime, "InferenceSession", session)
    providers = [[CUDA, {"device_id": 1, "use_tf32": False}]]
    with pytest.raises(DetectorError, match="could not start"):
        OnnxFile(weights=assets / "retrains/seed-1.onnx", providers=providers).load(1)
    options = {"cudnn_conv_algo_search": "HEURISTIC", "device_id": "1", "use_tf32": "0"}
    assert calls == ["preloaded", [(CUDA, options)]]


def test_only_options_that_round_otherwise_stay_out_of_the_caches_key():
    def key(**options):
        return OnnxFile(weights="model.onnx", providers=[[CUDA, options]]).cache_parameters()

    assert key() == key(device_id=1, use_tf32=0) != key(prefer_nhwc=1)
    assert OnnxFile(weights="model.onnx", providers=[CUDA]).shared_copies() == 1
    assert OnnxFile(weights="model.onnx").shared_copies() is None
    with pytest.raises(ValidationError, match="a name with its options"):
        OnnxFile(weights="model.onnx", providers=[{"name": CUDA}])
