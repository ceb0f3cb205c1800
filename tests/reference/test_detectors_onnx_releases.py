"""The `onnx` kind on real files. `pytest -s` shows the figures."""

from types import SimpleNamespace

import cv2
import numpy as np
import onnx
import pytest
from onnx import helper
from onnxruntime.quantization import quantize_static
from skimage import data

from facegate.detectors import DetectorError
from facegate.detectors.boxes import concatenate_rows, iou, points_of
from facegate.detectors.onnx.graph import add_constant, float_value
from facegate.detectors.onnx_file import OnnxFile
from facegate.detectors.scrfd import Scrfd
from facegate.detectors.yunet import YuNet

UNFINISHED = "releases/yolov8-lite-t.onnx"
RETINAFACE = "releases/retinaface_mnet25_640.onnx"
YUNETS = [
    "yunet/face_detection_yunet_2023mar.onnx",
    "releases/face_detection_yunet_2023mar_int8.onnx",
    "releases/yunet_n_dynamic_2022-12.onnx",
    "releases/yunet_n_dynamic_2023-01.onnx",
]
SCRFDS = ["scrfd/scrfd_500m_kps.onnx", "scrfd/scrfd_2.5g_kps.onnx"]
FILES = [
    *YUNETS,
    *SCRFDS,
    "releases/version-RFB-320.onnx",
    "releases/version-slim-320.onnx",
    "releases/yolo5face_500m_320x320.onnx",
    RETINAFACE,
    UNFINISHED,
]
ASTRONAUTS_POINTS = [(204, 101), (247, 104), (225, 127), (202, 140), (244, 143)]
"""Model-labelled, by YuNet."""


def clear_faces(labels):
    """By photograph, the faces over 64 px tall with none of WIDER's blur, occlusion or other marks."""
    faces = {}
    for line in labels.read_text().splitlines():
        if line.endswith(".jpg"):
            name = line
        elif len(line.split()) > 1:
            x, y, width, height, *marks = map(int, line.split())
            if height > 64 and not any(marks):
                faces.setdefault(name, []).append([x, y, x + width, y + height])
    return faces


@pytest.fixture(scope="module")
def photographs(assets):
    """Every third validation photograph that has a clear face, with those faces."""
    faces = clear_faces(assets / "wider/wider_face_split/wider_face_val_bbx_gt.txt")
    folder = assets / "wider/WIDER_val/images"
    return [
        (cv2.imread(str(folder / name), cv2.IMREAD_COLOR_RGB), np.array(faces[name]))
        for name in sorted(faces)[::3]
    ]


def finish_yolov8(source, target):
    """Append Ultralytics' last step, which turns the three maps into one [1, 20, 8400] output."""
    model = onnx.load(source)
    graph = model.graph

    def node(operator, *inputs, **attributes):
        names = [value if isinstance(value, str) else add_constant(graph, value) for value in inputs]
        output = f"step_{len(graph.node)}"
        graph.node.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def channels(values, start, stop):
        return node("Slice", values, [start], [stop], [1])

    levels = []
    for output, stride in zip(graph.output, (8.0, 16.0, 32.0), strict=True):
        side = int(640 / stride)
        y, x = np.indices((side, side)).reshape(2, -1)
        cell_centres = np.stack([x, y]) + 0.5
        values = node("Reshape", output.name, [1, 80, -1])
        bins = node("Transpose", node("Reshape", channels(values, 0, 64), [1, 4, 16, -1]), perm=[0, 1, 3, 2])
        distances = node("MatMul", node("Softmax", bins, axis=3), np.arange(16.0))
        top_left = node("Sub", cell_centres, channels(distances, 0, 2))
        bottom_right = node("Add", cell_centres, channels(distances, 2, 4))
        centres = node("Mul", node("Add", top_left, bottom_right), stride / 2)
        sizes = node("Mul", node("Sub", bottom_right, top_left), stride)
        scores = node("Sigmoid", channels(values, 64, 65))
        origins = np.tile(np.stack([x, y, 0 * x]), (5, 1)) * stride  # the confidences stay undecoded
        key_points = node("Add", node("Mul", channels(values, 65, 80), 2 * stride), origins)
        levels.append(node("Concat", centres, sizes, scores, key_points, axis=1))
    joined = node("Concat", *levels, axis=2)
    del graph.output[:]
    graph.output.append(float_value(joined, [1, 20, 8400]))
    onnx.save(model, target)
    return target


@pytest.fixture(scope="module", params=FILES)
def weights(request, assets, tmp_path_factory):
    path = assets / request.param
    if request.param == UNFINISHED:
        return finish_yolov8(path, tmp_path_factory.mktemp("finished") / path.name)
    return path


def test_every_release_is_tried(assets):
    assert {f"releases/{path.name}" for path in (assets / "releases").iterdir()} <= set(FILES)


def test_most_clear_faces_are_found(weights, photographs):
    detect = OnnxFile(weights=weights).load(1)
    best = np.concatenate([iou(faces, detect(image)).max(axis=1, initial=0) for image, faces in photographs])
    found = np.count_nonzero(best >= 0.5)
    print(f"{weights.name}: {found} of {len(best)} faces in {len(photographs)} photographs")
    assert len(best) > 50
    assert found >= 0.7 * len(best)


def test_the_points_lie_on_the_eyes_nose_and_mouth(weights):
    points = points_of(OnnxFile(weights=weights).load_with_points(1)(data.astronaut()[:300]))[0]
    expected = [] if weights.name.startswith("version-") else ASTRONAUTS_POINTS
    np.testing.assert_allclose(points, np.reshape(expected, (-1, 2)), atol=7)


def test_a_blank_image_of_any_size_has_no_face(weights):
    detect = OnnxFile(weights=weights).load(1)
    for shape in [(1, 1), (1, 1500), (1500, 1), (33, 31)]:
        assert detect(np.full((*shape, 3), 128, np.uint8)).shape == (0, 5)


def assert_same_boxes(ours, theirs, images, tolerance):
    pairs = [(ours(image), theirs(image)) for image in images]
    for rows, expected in pairs:
        np.testing.assert_allclose(rows, expected, atol=tolerance, rtol=0)
    rows, expected = map(concatenate_rows, zip(*pairs, strict=True))
    print(f"{len(images)} images: {len(rows)} boxes, at most {np.abs(rows - expected).max():.4f} px apart")
    assert len(rows) >= len(images)
    assert rows.shape[1] == 15


@pytest.mark.parametrize("name", SCRFDS)
def test_scrfd_gives_insightfaces_boxes_and_points(assets, photographs, name):
    ours, theirs = (kind(weights=assets / name).load_with_points(1) for kind in (OnnxFile, Scrfd))
    assert_same_boxes(ours, theirs, [image for image, _ in photographs], tolerance=1e-3)


@pytest.mark.parametrize("doubles", [False, True])
def test_a_free_sized_retinaface_takes_each_image_at_its_own_size(assets, tmp_path, doubles):
    model = onnx.load(assets / RETINAFACE)
    graph = model.graph
    graph.input[0].CopyFrom(float_value(graph.input[0].name, [1, 3, "height", "width"]))
    for output, columns in zip(graph.output, (4, 2, 10), strict=True):
        output.CopyFrom(float_value(output.name, [1, "anchors", columns]))
    del graph.value_info[:]
    for resize in [node for node in graph.node if node.op_type == "Resize"]:
        del resize.input[1:]
        resize.input.append(add_constant(graph, np.empty(0)))
        if doubles:
            resize.input.append(add_constant(graph, [1.0, 1, 2, 2]))
        else:  # to the size of the finer map that it is added to
            [addition] = [node for node in graph.node if resize.output[0] in node.input]
            size = helper.make_node("Shape", addition.input[:1], [f"{resize.name}_size"])
            resize.input.extend([resize.input[1], size.output[0]])
            graph.node.insert(list(graph.node).index(resize), size)
    onnx.save(model, tmp_path / "free.onnx")
    detect = OnnxFile(weights=tmp_path / "free.onnx").load(1)
    assert iou(detect(data.astronaut()[:301, :411]), np.array([[178, 62, 272, 172]])).max() > 0.6
    assert detect(np.zeros((1, 1, 3), np.uint8)).shape == (0, 5)


@pytest.mark.parametrize("layers", [None, ["Conv"]])
def test_quantisation_of_the_last_layers_is_blamed_and_its_remedy_works(assets, tmp_path, layers):
    image, path = cv2.resize(data.astronaut(), (320, 320)), tmp_path / "int8.onnx"
    batches = iter([{"images": cv2.dnn.blobFromImage(image, 1 / 255)}])
    calibration = SimpleNamespace(get_next=lambda: next(batches, None))
    quantize_static(assets / "retrains/seed-1.onnx", path, calibration, op_types_to_quantize=layers)
    if layers is None:
        with pytest.raises(DetectorError, match=r"quantisation .* broke it: .* 0 or 1\.\d but"):
            OnnxFile(weights=path).load(1)
    else:
        assert iou(OnnxFile(weights=path).load(1)(image), np.array([[111, 39, 170, 108]])).max() > 0.6


@pytest.mark.parametrize("name", YUNETS)
def test_yunet_gives_the_boxes_of_its_own_kind(assets, photographs, name):
    ours, theirs = (kind(weights=assets / name).load_with_points(1) for kind in (OnnxFile, YuNet))
    assert_same_boxes(ours, theirs, [image for image, _ in photographs[:5]], tolerance=0)


def test_yunet_scales_images_to_a_configured_size(assets):
    rows = OnnxFile(weights=assets / YUNETS[0], input_size=[320, 256]).load(1)(data.astronaut())
    assert iou(rows, np.array([[178, 62, 272, 172]])).max() > 0.6
    with pytest.raises(DetectorError, match="multiple of 32, and is 320×240"):
        OnnxFile(weights=assets / YUNETS[0], input_size=[320, 240]).load(1)


def test_a_size_that_a_built_in_grid_cannot_take_is_an_error(assets):
    with pytest.raises(DetectorError, match="does not run at 640×640"):
        OnnxFile(weights=assets / "releases/yolo5face_500m_320x320.onnx", input_size=640).load(1)


def test_an_export_without_its_last_step_is_refused(assets):
    with pytest.raises(DetectorError, match=r"(?s)not the one output.*\[1, 80, 40, 40\]"):
        OnnxFile(weights=assets / UNFINISHED).load(1)
