"""Points against their authors' formulas, on the networks' raw outputs. `pytest -s` shows the figures.

These authors' code needs mxnet or torch. YuNet and SCRFD are tested against OpenCV and insightface.
"""

import math
from itertools import product

import cv2
import numpy as np
import onnxruntime
import pytest

from facegate.detectors import mtcnn
from facegate.detectors.boxes import points_of
from facegate.detectors.mxnet.checkpoint import read_checkpoint
from facegate.detectors.onnx_file import OnnxFile
from facegate.detectors.retinaface import RetinaFace


@pytest.fixture(scope="module")
def photographs(assets):
    paths = sorted((assets / "wider/WIDER_val/images").glob("*/*.jpg"))[::40]
    return [cv2.imread(str(path), cv2.IMREAD_COLOR_RGB) for path in paths]


def assert_among(detect, candidates_of, photographs):
    """Each face's points are those of one of the image's candidates."""
    distances = []
    for image in photographs:
        found, candidates = points_of(detect(image)), np.reshape(list(candidates_of(image)), (-1, 5, 2))
        distances += [np.linalg.norm(candidates - points, axis=2).max(axis=1).min() for points in found]
    print(f"{len(photographs)} images: {len(distances)} faces, at most {max(distances):.4f} px apart")
    assert len(distances) > len(photographs)
    assert max(distances) < 0.5


def boxed(image, side, colour):
    """The image in the middle of a square, and the way back."""
    height, width = image.shape[:2]
    size = np.rint(np.multiply((width, height), side / max(width, height))).astype(int)
    left, top = (side - size) // 2
    square = np.full((side, side, 3), colour, np.uint8)
    square[top : top + size[1], left : left + size[0]] = cv2.resize(image, size.tolist())
    return square, lambda points: (points - (left, top)) * (width, height) / size


def run(session, pixels):
    return session.run(None, {session.get_inputs()[0].name: np.float32(pixels).transpose(2, 0, 1)[None]})


def test_retinaface(photographs):
    kind = RetinaFace()
    network = kind.network(read_checkpoint(*kind.weight_files()), 1)

    def candidates(image):
        outputs = network({"data": np.float32(image).transpose(2, 0, 1)[None].copy()})
        for level, (stride, sides) in enumerate([(32, (512, 256)), (16, (128, 64)), (8, (32, 16))]):
            scores, _, deltas = (output[0] for output in outputs[3 * level : 3 * level + 3])
            for anchor, y, x in np.argwhere(scores[2:] >= 0.8):
                offsets = deltas[10 * anchor : 10 * anchor + 10, y, x].reshape(5, 2)
                yield offsets * sides[anchor] + (x * stride + 7.5, y * stride + 7.5)

    assert_among(kind.load_with_points(1), candidates, photographs)


def test_mtcnn(photographs, monkeypatch):
    judge, last_stage = mtcnn._judged, []

    def spy(network, bgr, boxes, *rest):
        last_stage[:] = network, boxes.astype(int)
        return judge(network, bgr, boxes, *rest)

    def candidates(image):
        network, boxes = last_stage
        height, width = image.shape[:2]
        padded = np.pad(np.float32(image[..., ::-1]), ((width, width), (width, width), (0, 0)))
        for x1, y1, x2, y2 in boxes[:, :4]:
            crop = cv2.resize(padded[y1 + width : y2 + width + 1, x1 + width : x2 + width + 1], (48, 48))
            [values], *_ = network({"data": ((crop - 127.5) / 128).transpose(2, 0, 1)[None].copy()})
            x1, y1, x2, y2 = max(x1, 0), max(y1, 0), min(x2, width - 1), min(y2, height - 1)
            yield np.column_stack([x1 + (x2 - x1 + 1) * values[:5], y1 + (y2 - y1 + 1) * values[5:]])

    monkeypatch.setattr(mtcnn, "_judged", spy)
    assert_among(mtcnn.Mtcnn().load_with_points(1), candidates, photographs)


def test_pytorch_retinaface(assets, photographs):
    path = assets / "releases/retinaface_mnet25_640.onnx"
    session = onnxruntime.InferenceSession(path)
    priors = [
        ((x + 0.5) * stride, (y + 0.5) * stride, side)
        for stride, sides in [(8, (16, 32)), (16, (64, 128)), (32, (256, 512))]
        for y, x, side in product(range(math.ceil(640 / stride)), range(math.ceil(640 / stride)), sides)
    ]

    def candidates(image):
        _, scores, deltas = (output[0] for output in run(session, image[..., ::-1] - [104, 117, 123]))
        for index in np.flatnonzero(scores[:, 1] >= 0.6):
            yield priors[index][:2] + deltas[index].reshape(5, 2) * 0.1 * priors[index][2]

    squares = [boxed(image, 640, 0)[0] for image in photographs]  # its authors do not scale images
    assert_among(OnnxFile(weights=path).load_with_points(1), candidates, squares)


def test_yolov5_face(assets, photographs):
    path = assets / "releases/yolo5face_500m_320x320.onnx"
    session = onnxruntime.InferenceSession(path)

    def candidates(image):
        [rows] = run(session, boxed(image, 320, 114)[0] / 255)[0]
        size = np.array(image.shape[1::-1])
        gain = 320 / size.max()
        for row in rows[rows[:, 4] > 0.6]:
            yield ((row[5:15].reshape(5, 2) - (320 - size * gain) / 2) / gain).clip(0, size)

    assert_among(OnnxFile(weights=path).load_with_points(1), candidates, photographs)


def test_ultralytics(assets, photographs):
    path = assets / "retrains/seed-1.onnx"
    session = onnxruntime.InferenceSession(path)

    def candidates(image):
        square, back = boxed(image, 320, 114)
        rows = run(session, square / 255)[0][0].T
        for row in rows[rows[:, 4] >= 0.25]:
            yield back(row[5:].reshape(5, -1)[:, :2]).clip(0, image.shape[1::-1])

    assert_among(OnnxFile(weights=path).load_with_points(1), candidates, photographs)
