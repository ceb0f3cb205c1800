"""MXNet checkpoints without mxnet, on small ones written here."""

import json
import struct

import numpy as np
import onnx
import pytest

from facegate.detectors import DetectorError
from facegate.detectors.mxnet.checkpoint import read_checkpoint, read_params
from facegate.detectors.mxnet.proposals import propose
from facegate.detectors.mxnet.to_onnx import translate
from facegate.detectors.mxnet_face import MxnetFace


def write_params(path, arrays, version=2):
    parts = [struct.pack("<3Q", 0x112, 0, len(arrays))]
    for values in map(np.asarray, arrays.values()):
        start = [b"", struct.pack("<I", 0xF993FAC8), struct.pack("<Ii", 0xF993FAC9, 0)][version]
        shape = struct.pack(f"<I{values.ndim}{'q' if version else 'I'}", values.ndim, *values.shape)
        parts += [start, shape, struct.pack("<3i", 1, 0, 0), values.astype("<f4").tobytes()]
    parts.append(struct.pack("<Q", len(arrays)))
    parts += [struct.pack("<Q", len(name) + 4) + f"arg:{name}".encode() for name in arrays]
    path.write_bytes(b"".join(parts))
    return path


def write_checkpoint(folder, layers, outputs, arrays):
    """`layers` maps a name to its operator, inputs and attributes."""
    variables = {name: 0 for _, inputs, _ in layers.values() for name in inputs.split() if name not in layers}
    names = [*variables, *layers]
    nodes = [{"op": "null", "name": name, "inputs": []} for name in variables]
    for name, (operator, inputs, attributes) in layers.items():
        entries = [[names.index(source), 0] for source in inputs.split()]
        nodes.append({"op": operator, "name": name, "inputs": entries, "param": attributes})
    symbol = folder / "net-symbol.json"
    symbol.write_text(json.dumps({"nodes": nodes, "heads": [[names.index(name), 0] for name in outputs]}))
    return symbol, write_params(folder / "net-0000.params", arrays)


@pytest.mark.parametrize("version", [0, 1, 2])
def test_params_of_each_age_are_read(tmp_path, version):
    arrays = {"kernel": np.arange(24).reshape(2, 3, 4), "norm_running_var": [0.5]}
    read = read_params(write_params(tmp_path / "a.params", arrays, version))
    np.testing.assert_array_equal(read["kernel"], arrays["kernel"])
    assert read["norm_moving_var"] == [0.5]


@pytest.mark.parametrize(
    ("arrays", "message"), [({"w": [1]}, "lacks b, which"), ({"w": [1], "b": [np.nan]}, "b holds NaN")]
)
def test_an_absent_or_broken_parameter_is_an_error(tmp_path, arrays, message):
    files = write_checkpoint(tmp_path, {"out": ("FullyConnected", "data w b", {})}, ["out"], arrays)
    with pytest.raises(DetectorError, match=message):
        read_checkpoint(*files)


@pytest.mark.parametrize(
    ("operator", "attributes"),
    [("LRN", {}), ("Activation", {"act_type": "tanh"}), ("Reshape", {"shape": "(-3, 0)"})],
)
def test_what_cannot_be_translated_is_refused(tmp_path, operator, attributes):
    files = write_checkpoint(tmp_path, {"odd": (operator, "data", attributes)}, ["odd"], {})
    with pytest.raises(DetectorError, match=f"odd .{operator}.*no translation"):
        translate(read_checkpoint(*files))


@pytest.mark.parametrize("name", ["mtcnn/det3-0001", "retinaface/mnet.25-0000"])
def test_translations_pass_onnxs_own_checks(assets, name):
    checkpoint = read_checkpoint(assets / f"{name[:-5]}-symbol.json", assets / f"{name}.params")
    model = onnx.shape_inference.infer_shapes(onnx.load_from_string(translate(checkpoint)), strict_mode=True)
    onnx.checker.check_model(model)
    assert [output.name for output in model.graph.output] == list(checkpoint.outputs)


def test_mxnet_face_decodes_known_outputs():
    regions = np.array(
        [[0, 10, 20, 49, 99], [0, 30, 0, 109, 39], [0, 150, 60, 189, 99], [0, 100, 70, 119, 89]], np.float32
    )
    faces = np.array([0.95, 0.9, 0.8, 0.79])
    deltas = np.zeros((1, 4, 8))
    deltas[0, :, :4] = 9  # the background's
    deltas[0, 0, 4:] = 1, -0.5, np.log(2), np.log(0.5)  # lands on the second region, and suppresses it
    deltas[0, 2, 4:] = 0.5, 0.25, 0, 0  # leaves the image
    rows = MxnetFace().faces(regions, np.stack([1 - faces, faces], axis=1)[None], deltas, (100, 200))
    np.testing.assert_allclose(rows, [[30, 0, 109, 39, 0.95], [170, 70, 199, 99, 0.8]], atol=1e-9)


def test_proposals_start_from_faster_r_cnns_anchors():
    probabilities = np.zeros((1, 24, 40, 40))
    probabilities[0, 12 + 1, 20, 10] = 0.9  # ratio 0.5 at scale 8: (-84, -40, 99, 55) in the first cell
    regions = propose(probabilities, np.zeros((1, 48, 40, 40)), np.array([640, 640, 1.0]), 1)
    assert regions.tolist() == [[0, 160 - 84, 320 - 40, 160 + 99, 320 + 55]]


def test_a_cell_that_the_image_partly_covers_makes_proposals():
    probabilities = np.zeros((1, 24, 38, 50))
    probabilities[0, 12 + 4, 37, 10] = 0.9  # the 64 px square, in the row that 600 px cover by half
    regions = propose(probabilities, np.zeros((1, 48, 38, 50)), np.array([600, 800, 1.0]), 1)
    assert regions.tolist() == [[0, 136, 568, 199, 599]]


def test_small_proposals_are_dropped():
    deltas = np.zeros((12, 4, 10, 10))
    deltas[:, 2:] = -5
    deltas[4, 2:, 5, 5] = 0
    regions = propose(np.ones((1, 24, 10, 10)), deltas.reshape(1, 48, 10, 10), np.array([160, 160, 1.0]), 300)
    assert regions.tolist() == [[0, 56, 56, 119, 119]]


@pytest.fixture
def red_spot_detector(tmp_path):
    """A Faster R-CNN of a few weights, which puts its 64 px anchor on the reddest cell."""
    point = {"kernel": "(1,1)", "no_bias": "True"}
    layers = {
        "features": ("Pooling", "data", {"kernel": "(16,16)", "stride": "(16,16)", "pool_type": "max"}),
        "objects": ("Convolution", "features objects_weight", point),
        "shifts": ("Convolution", "features shifts_weight", point),
        "regions": ("Custom", "objects shifts im_info", {}),
        "pooled": ("ROIPooling", "features regions", {"pooled_size": "(1,1)", "spatial_scale": "0.0625"}),
        "logits": ("FullyConnected", "pooled logits_weight logits_bias", {}),
        "softmax": ("SoftmaxActivation", "logits", {}),
        "classes": ("Reshape", "softmax", {"shape": "(1,-1,2)"}),
        "moves": ("FullyConnected", "pooled moves_weight", {}),
        "deltas": ("Reshape", "moves", {"shape": "(1,-1,8)"}),
    }
    arrays = {
        "objects_weight": np.zeros((24, 3, 1, 1)),
        "shifts_weight": np.zeros((48, 3, 1, 1)),
        "logits_weight": [[0, 0, 0], [1, 0, 0]],
        "logits_bias": [200, 0],
        "moves_weight": np.zeros((8, 3)),
    }
    arrays["objects_weight"][12 + 4, 0] = 1
    _, params = write_checkpoint(tmp_path, layers, ["regions", "classes", "deltas"], arrays)
    return MxnetFace(weights=params, short_side=320, proposals=1).load(1)


def test_mxnet_face_reads_rgb_and_maps_boxes_back(red_spot_detector):
    image = np.zeros((160, 240, 3), np.uint8)
    image[42:46, 82:86, 0] = 255  # cell (10, 5) once doubled
    np.testing.assert_allclose(red_spot_detector(image), [[136 / 2, 56 / 2, 199 / 2, 119 / 2, 1]])
    assert red_spot_detector(image[..., ::-1]).shape == (0, 5)


def test_mxnet_face_finds_nothing_where_every_proposal_is_too_small(red_spot_detector):
    assert red_spot_detector(np.full((20, 20, 3), 255, np.uint8)).shape == (0, 5)


def test_mxnet_face_says_where_its_weights_are(monkeypatch):
    monkeypatch.delenv("FACEGATE_ASSETS", raising=False)
    with pytest.raises(DetectorError, match="tornadomeet/mxnet-face"):
        MxnetFace().load()
