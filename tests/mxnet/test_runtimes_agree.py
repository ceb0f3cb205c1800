"""Real mxnet against the translation to ONNX. `pytest -s` shows the figures."""

import json
import shutil

import cv2
import numpy as np
import pytest

from facegate.detectors.boxes import concatenate_rows
from facegate.detectors.mtcnn import Mtcnn
from facegate.detectors.mxnet.checkpoint import read_params
from facegate.detectors.mxnet.proposals import propose
from facegate.detectors.mxnet.runtime import import_mxnet
from facegate.detectors.mxnet_face import MxnetFace
from facegate.detectors.retinaface import RetinaFace

pytestmark = pytest.mark.filterwarnings("ignore:Please import `csr_matrix`")

RUNTIMES = ("mxnet", "onnxruntime")


@pytest.fixture(scope="module")
def mxnet():
    return import_mxnet(threads=1)


@pytest.fixture(scope="module")
def photographs(assets):
    paths = sorted((assets / "wider/WIDER_val/images").glob("*/*.jpg"))[::40]
    return [cv2.imread(str(path), cv2.IMREAD_COLOR_RGB) for path in paths]


@pytest.mark.parametrize("name", ["mtcnn/det2-0001.params", "retinaface/mnet.25-0000.params"])
def test_params_are_read_as_mxnet_reads_them(mxnet, assets, name):
    ours = read_params(assets / name)
    theirs = mxnet.nd.load(str(assets / name))
    assert len(theirs) > 10
    for key, values in theirs.items():
        np.testing.assert_array_equal(ours[key[4:]], values.asnumpy())


@pytest.mark.parametrize("kind", [Mtcnn, RetinaFace])
def test_boxes_and_points_agree(photographs, kind):
    detectors = [kind(runtime=runtime).load_with_points(1) for runtime in RUNTIMES]
    small = [cv2.resize(photographs[0], size) for size in [(1, 1), (1, 300), (300, 1), (21, 23)]]
    pairs = [[detect(image) for detect in detectors] for image in photographs + small]
    for real, translated in pairs:
        np.testing.assert_allclose(translated, real, atol=1e-3, rtol=0)
    real, translated = map(concatenate_rows, zip(*pairs, strict=True))
    apart = np.abs(real - translated).max()
    print(f"{len(photographs)} images: {len(real)} boxes, at most {apart:.5f} px apart")
    assert len(real) > 20


def test_proposals_are_mxnets_where_its_rules_are_the_authors(mxnet):
    """The image covers whole cells, and there are enough large boxes."""
    rng = np.random.default_rng(0)
    probabilities = rng.permutation(24 * 38 * 51).reshape(1, 24, 38, 51) / 1e5
    inputs = [probabilities, rng.normal(0, 0.4, (1, 48, 38, 51)), [[608, 816, 1.5]]]
    inputs = [np.array(values, np.float32) for values in inputs]
    expected = mxnet.nd.contrib.Proposal(*map(mxnet.nd.array, inputs), rpn_min_size=24).asnumpy()
    np.testing.assert_allclose(propose(*inputs[:2], inputs[2][0], 300), expected, atol=1e-2)


@pytest.fixture(scope="module")
def generated_weights(mxnet, assets, tmp_path_factory):
    """Random weights for the real symbol, with the shapes that mxnet infers and saved by mxnet."""
    folder = tmp_path_factory.mktemp("mxnet-face")
    path = shutil.copyfile(assets / "mxnet-face/mxnet-face-fr50-symbol.json", folder / "random-symbol.json")
    graph = json.loads(path.read_text())
    next(node for node in graph["nodes"] if node["op"] == "Custom").update(op="_contrib_Proposal", param={})
    symbol = mxnet.sym.load_json(json.dumps(graph))
    arguments, _, states = symbol.infer_shape(data=(1, 3, 160, 160), im_info=(1, 3))
    names = symbol.list_arguments() + symbol.list_auxiliary_states()
    rng = np.random.default_rng(0)
    arrays = {}
    for name, shape in zip(names, arguments + states, strict=True):
        if name.endswith("weight"):
            gain = 0.2 if "bbox" in name else 1
            arrays[name] = rng.standard_normal(shape, np.float32) * gain / np.sqrt(np.prod(shape[1:]))
        elif name not in ("data", "im_info"):
            arrays[name] = rng.normal(name.endswith(("gamma", "var")), 0.1, shape)
    arrays["bn_data_moving_mean"], arrays["bn_data_moving_var"] = np.full(3, 128), np.full(3, 64**2)
    saved = {
        f"{'aux' if 'moving' in name else 'arg'}:{name}": mxnet.nd.array(arrays[name]) for name in arrays
    }
    mxnet.nd.save(str(folder / "random-0000.params"), saved)
    return folder / "random-0000.params"


def test_mxnet_face_runs_the_real_symbol_alike_on_both(generated_weights, photographs):
    settings = {"weights": generated_weights, "score": 0.0, "short_side": 240, "proposals": 40}
    detectors = [MxnetFace(runtime=runtime, **settings).load(1) for runtime in RUNTIMES]
    real, translated = (detect(photographs[0]) for detect in detectors)
    print(f"{len(real)} boxes, at most {np.abs(real - translated).max():.5f} px apart")
    np.testing.assert_allclose(translated, real, atol=1e-2, rtol=0)
    assert len(np.unique(real[:, 4])) > 3
    assert (real >= 0).all()
    assert (real[:, [3, 2]] < photographs[0].shape[:2]).all()
    for detect in detectors:
        for shape in [(1, 1), (1, 3000), (3000, 1)]:
            assert detect(np.zeros((*shape, 3), np.uint8)).shape[1:] == (5,)
