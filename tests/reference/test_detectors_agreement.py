"""The adapters against other people's results. `pytest -s` shows the figures."""

import json
import tarfile

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
from skimage import data

from facegate.detectors import DetectorError
from facegate.detectors.boxes import concatenate_rows, iou
from facegate.detectors.mtcnn import Mtcnn
from facegate.detectors.onnx.yunet_graph import prepared
from facegate.detectors.retinaface import RetinaFace
from facegate.detectors.yunet import YuNet


@pytest.fixture(scope="module")
def images(assets):
    return assets / "wider/WIDER_val/images"


def read(path):
    return cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)


def published_retinaface(reference):
    found = {}
    with tarfile.open(reference / "wider-val/retinaface-mnet25-predictions.tar.gz") as archive:
        for member in archive:
            if member.isfile() and member.name.startswith("python_detect/"):
                lines = archive.extractfile(member).read().decode().splitlines()[2:]
                rows = np.array([line.split() for line in lines], float).reshape(-1, 5)
                rows[:, 2:4] += rows[:, :2]
                found[member.name.rsplit("/", 1)[1].removesuffix(".txt")] = rows
    return found


def test_retinaface_gives_the_published_boxes(images, reference):
    published = published_retinaface(reference)
    detect = RetinaFace().load(1)
    paths = sorted(images.glob("*/*.jpg"))
    best, found = [], 0
    for path in paths:
        rows = detect(read(path))
        found += len(rows)
        best += iou(published[path.stem], rows).max(axis=1, initial=0).tolist()
    matched = sum(overlap >= 0.9 for overlap in best)
    print(f"{len(paths)} images: {matched} of {len(best)} published boxes matched, {found} found")
    assert len(best) > 500
    assert matched >= 0.95 * max(len(best), found)


def test_mtcnn_gives_the_original_ports_boxes(images, reference):
    detect = Mtcnn().load(1)
    distances = []
    for name, boxes in json.loads((reference / "mtcnn-boxes.json").read_text()).items():
        rows = detect(read(images / name))
        assert len(rows) == len(boxes), name
        distances += [np.abs(rows[:, :4] - box[:4]).max(axis=1).min() for box in boxes]
    near = np.array(distances) <= 1
    print(f"{near.sum()} of {len(near)} boxes within 1 px; the farthest is {max(distances):.4f} px off")
    assert near.mean() >= 0.98


def test_yunet_gives_opencvs_boxes_and_points(images):
    ours, theirs = YuNet().load_with_points(1), YuNet(runtime="opencv").load_with_points()
    pairs = [(ours(image), theirs(image)) for image in map(read, sorted(images.glob("*/*.jpg"))[::10])]
    for rows, expected in pairs:
        np.testing.assert_allclose(concatenate_rows([rows]), expected, atol=1e-3, rtol=0)
    rows, expected = map(concatenate_rows, zip(*pairs, strict=True))
    print(f"{len(pairs)} images: {len(rows)} boxes, at most {np.abs(rows - expected).max():.4f} px apart")
    assert len(rows) > 100
    assert rows.shape[1] == 15


@pytest.mark.parametrize("size", [(32, 68), (30, 55), (30, 71), (72, 24), (71, 16), (32, 32), (33, 64)])
def test_yunets_runtimes_agree_on_tiny_images(assets, size):
    image = cv2.resize(data.astronaut()[30:210, 140:310], size, interpolation=cv2.INTER_AREA)
    np.testing.assert_allclose(YuNet().load(1)(image), YuNet(runtime="opencv").load()(image), atol=1e-3)


def test_yunets_thresholds_mean_the_same_on_both_runtimes(images):
    image = read(images / "0--Parade/0_Parade_Parade_0_102.jpg")
    rows = YuNet(score=0.3, nms=0.6).load(1)(image)
    np.testing.assert_allclose(rows, YuNet(score=0.3, nms=0.6, runtime="opencv").load()(image), atol=1e-3)
    assert len(rows) > len(YuNet(score=0.3).load(1)(image)) > len(YuNet().load(1)(image))


@pytest.mark.parametrize("name", ["face_detection_yunet_2023mar.onnx", "yunet_n_dynamic.onnx"])
def test_rewriting_yunet_removes_work_and_keeps_its_outputs(assets, images, name):
    path = assets / "yunet" / name
    outputs = [f"{head}_{stride}" for head in ("cls", "obj", "bbox") for stride in (8, 16, 32)]
    image = cv2.imread(str(images / "0--Parade/0_Parade_Parade_0_102.jpg"))
    inputs = {"input": cv2.dnn.blobFromImage(image, size=(640, 640))}
    models = [path.read_bytes(), prepared(path, outputs)]
    before, after = (onnxruntime.InferenceSession(model).run(outputs, inputs) for model in models)
    for old, new in zip(before, after, strict=True):
        np.testing.assert_allclose(new, old, atol=1e-5)
    before, after = ([node.op_type for node in onnx.load_from_string(model).graph.node] for model in models)
    assert before.count("Conv") - after.count("Conv") == 18  # on each of three strides, four heads become one
    assert len(YuNet(weights=path).load(1)(image[..., ::-1])) > 10


def test_a_network_that_gives_nan_is_not_taken_to_find_no_face(assets, tmp_path):
    model = onnx.load(assets / "yunet/face_detection_yunet_2023mar.onnx")
    bias = next(tensor for tensor in model.graph.initializer if tensor.dims == [1])
    bias.raw_data = np.float32(np.nan).tobytes()
    onnx.save(model, tmp_path / "diverged.onnx")
    with pytest.raises(DetectorError, match="gave NaN"):
        YuNet(weights=tmp_path / "diverged.onnx").load(1)


def test_another_kinds_weights_are_refused(assets):
    with pytest.raises(DetectorError, match="not a YuNet model"):
        YuNet(weights=assets / "scrfd/scrfd_500m_kps.onnx").load(1)
    with pytest.raises(DetectorError, match="not a RetinaFace checkpoint"):
        RetinaFace(weights=assets / "mtcnn/det1-0001.params").load(1)
