"""The `onnx` kind, on small graphs that give known outputs."""

import re

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from pydantic import ValidationError

from facegate.detectors import DetectorError, detector_class
from facegate.detectors.onnx.model import Model

Onnx = detector_class("onnx")

# Most inputs here are 64×64, so this is halved and then padded.
IMAGE = np.zeros((64, 128, 3), np.uint8)
FREE = ("batch", 3, "height", "width")
CELLS = 64 + 16 + 4


@pytest.fixture
def write(tmp_path):
    def write(outputs, shape=(1, 3, 64, 64), metadata=None, dtype=np.float32):
        """A model that gives these arrays for any input."""
        element_type = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        graph = helper.make_graph(
            [helper.make_node("Identity", [f"stored_{name}"], [name]) for name in outputs],
            "known",
            [helper.make_tensor_value_info("image", element_type, shape)],
            [helper.make_tensor_value_info(name, element_type, outputs[name].shape) for name in outputs],
            [numpy_helper.from_array(outputs[name].astype(dtype), f"stored_{name}") for name in outputs],
        )
        model = helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid("", 13)])
        helper.set_model_props(model, metadata or {})
        onnx.save(model, tmp_path / "model.onnx")
        return tmp_path / "model.onnx"

    return write


@pytest.fixture
def fed(monkeypatch):
    def fed(path, image, **parameters):
        """What the network is given for this image."""
        loaded = Onnx(weights=path, **parameters).load(1)
        batches, run = [], Model.run

        def recording(model, batch):
            batches.append(batch)
            return run(model, batch)

        monkeypatch.setattr(Model, "run", recording)
        loaded(image)
        return batches

    return fed


def yunet(score=0.75):
    outputs = {
        f"{head}_{stride}": np.zeros((1, (64 // stride) ** 2, values))
        for head, values in [("cls", 1), ("obj", 1), ("bbox", 4)]
        for stride in (8, 16, 32)
    }
    cell = 1 * 4 + 2  # the second row and third column
    outputs["cls_16"][0, cell] = score**2
    outputs["obj_16"][0, cell] = 1
    outputs["bbox_16"][0, cell] = 0.5, 0.75, np.log(2), 0
    return {"outputs": outputs}


def scrfd(score=0.75, side=64, strides=(8, 16, 32), anchors=2, heads=("score", "bbox", "kps")):
    values = {"score": 1, "bbox": 4, "kps": 10}
    outputs = {
        f"{head}_{stride}": np.zeros((1, (side // stride) ** 2 * anchors, values[head]))
        for head in heads
        for stride in strides
    }
    last_anchor = (1 * side // 16 + 2) * anchors + anchors - 1  # of the second row and third column
    outputs["score_16"][0, last_anchor] = score
    outputs["bbox_16"][0, last_anchor] = 0.5, 0.75, 1.5, 0.25
    return {"outputs": outputs, "shape": (1, 3, side, side)}


def ultraface(score=0.75, anchors=64 * 3 + 16 * 2 + 4 * 2 + 3):
    scores, boxes = np.zeros((1, anchors, 2)), np.zeros((1, anchors, 4))
    scores[0, 9, 1] = score
    scores[..., 0] = 1 - scores[..., 1]
    boxes[0, 9] = 0.375, 0.125, 0.875, 0.625
    return {"outputs": {"scores": scores, "boxes": boxes}}


def yolov5_face(score=0.75, cells=CELLS):
    rows = np.zeros((1, 3 * cells, 16))
    rows[0, 9] = 40, 28, 32, 16, 0.8, *[30] * 10, score / 0.8
    return {"outputs": {"output": rows}}


def ultralytics(score=0.75, names=("face",), face=0, key_points=0, **metadata):
    columns = np.zeros((1, 4 + len(names) + 3 * key_points, CELLS))
    columns[0, :4, 9] = 40, 28, 32, 16
    columns[0, 4 + face, 9] = score
    columns[0, 4 + len(names) :] = 30
    written = {"names": str(dict(enumerate(names))), "imgsz": "[64, 64]", "task": "detect"}
    if key_points:
        written |= {"task": "pose", "kpt_shape": f"[{key_points}, 3]"}
    return {"outputs": {"output0": columns}, "metadata": written | metadata}


def end_to_end(score=0.75, names=("face",), face=0, key_points=0, **metadata):
    rows = np.zeros((1, 30, 6 + 3 * key_points))
    rows[0, 0] = 24, 20, 56, 36, score, face, *[30] * 3 * key_points
    written = ultralytics(names=names, key_points=key_points, **metadata or {"end2end": "True"})["metadata"]
    return {"outputs": {"output0": rows}, "metadata": written}


def retinaface(score=0.75, cells=CELLS):
    offsets, probabilities = np.zeros((1, 2 * cells, 4)), np.zeros((1, 2 * cells, 2))
    anchor = (1 * 8 + 4) * 2 + 1  # the larger one, of 32 px, centred at 36, 12
    offsets[0, anchor] = 4 / 32 / 0.1, 0, 0, np.log(0.5) / 0.2
    probabilities[0, anchor, 1] = score
    probabilities[..., 0] = 1 - probabilities[..., 1]
    return {"outputs": {"loc": offsets, "conf": probabilities, "points": np.zeros((1, 2 * cells, 10))}}


FACE = [[48, 8, 112, 40, 0.75]]
"""Where each of the models above puts its box on IMAGE."""

families = pytest.mark.parametrize(
    "family", [yunet, scrfd, ultraface, yolov5_face, ultralytics, end_to_end, retinaface]
)


def detect(path, image=IMAGE, **parameters):
    return Onnx(weights=path, **parameters).load(1)(image)


def assert_face(rows):
    np.testing.assert_allclose(rows, FACE, atol=1e-4)


@families
def test_known_outputs_become_boxes_on_the_image(write, family):
    rows = detect(write(**family()))
    assert_face(rows)
    assert rows.dtype == np.float64


@families
def test_half_precision_is_fed_and_read(write, family):
    np.testing.assert_allclose(detect(write(**family(), dtype=np.float16)), FACE, atol=0.02)


@families
def test_a_free_sized_file_takes_the_configured_size(write, family):
    assert_face(detect(write(**family() | {"shape": FREE}), input_size=64))


@pytest.mark.parametrize("family", [yolov5_face, ultralytics])
def test_a_free_sized_file_may_tell_its_own_size(write, family):
    assert_face(detect(write(**family(), shape=FREE)))


@pytest.mark.parametrize("anchors", [4420, 17640])
def test_a_free_sized_ultraface_takes_the_published_size_that_fits(write, anchors):
    assert_face(detect(write(**ultraface(anchors=anchors), shape=FREE)))


@families
def test_a_fixed_file_refuses_another_size(write, family):
    with pytest.raises(DetectorError, match="fixed at 64×64, but `input_size` is 96×64"):
        detect(write(**family()), input_size=[96, 64])


@pytest.mark.parametrize(
    ("family", "least"),
    [
        (yunet, 0.6),
        (scrfd, 0.5),
        (ultraface, 0.7),
        (yolov5_face, 0.6),
        (ultralytics, 0.25),
        (end_to_end, 0.25),
        (retinaface, 0.6),
    ],
)
def test_the_least_score_is_the_familys_own_unless_set(write, family, least):
    assert len(detect(write(**family(least + 0.01)))) == 1
    assert len(detect(write(**family(least - 0.01)))) == 0
    assert len(detect(write(**family(least - 0.01)), score=0.1)) == 1


@pytest.mark.parametrize(("nms", "kept"), [(None, 2), (0.5, 1), (0.0, 1)])
def test_nms_is_the_familys_own_unless_set(write, nms, kept):
    model = ultralytics()
    model["outputs"]["output0"][0, :, 10] = 32, 28, 32, 16, 0.5  # at an IoU of 0.6 with the face
    assert len(detect(write(**model), nms=nms)) == kept


@pytest.mark.parametrize(
    ("family", "colour", "padding", "rows"),
    [
        (yunet, [50, 100, 200], 0, slice(16, 48)),
        (scrfd, (np.array([200, 100, 50]) - 127.5) / 128, -127.5 / 128, slice(0, 32)),
        (ultraface, (np.array([200, 100, 50]) - 127) / 128, 0, slice(0, 64)),
        (yolov5_face, np.array([200, 100, 50]) / 255, 114 / 255, slice(16, 48)),
        (ultralytics, np.array([200, 100, 50]) / 255, 114 / 255, slice(16, 48)),
        (end_to_end, np.array([200, 100, 50]) / 255, 114 / 255, slice(16, 48)),
        (retinaface, [50 - 104, 100 - 117, 200 - 123], 0, slice(0, 32)),
    ],
)
def test_each_family_is_fed_as_it_was_trained(write, fed, family, colour, padding, rows):
    batches = fed(write(**family()), np.full_like(IMAGE, (200, 100, 50)))
    expected = np.full((1, 3, 64, 64), padding, float)
    expected[:, :, rows] = np.reshape(colour, (3, 1, 1))
    np.testing.assert_allclose(batches, [expected], atol=1e-6)


@families
@pytest.mark.parametrize("shape", [(1, 1), (1, 3000), (3000, 1), (2, 3), (47, 3009), (64, 64)])
def test_any_image_is_taken_and_left_alone(write, family, shape):
    image = np.full((*shape, 3), 9, np.uint8)
    rows = detect(write(**family()), image[::-1, ::-1])
    assert rows.shape[1:] == (5,)
    assert np.isfinite(rows).all()
    assert (rows[:, 2:4] > rows[:, :2]).all()
    assert (image == 9).all()


@families
def test_nan_is_an_error(write, family):
    with pytest.raises(DetectorError, match="gave NaN"):
        detect(write(**family(np.nan)))


@families
def test_logits_are_not_taken_for_scores(write, family):
    model = family(3)
    for array in model["outputs"].values():
        array[array == 0] = -2
    with pytest.raises(DetectorError, match="does not lie between 0 and 1"):
        detect(write(**model))


def quantised(path, step):
    """With its one output rounded to eight bits."""
    model = onnx.load(path)
    graph, output = model.graph, model.graph.output[0].name
    graph.node[0].output[0] = "exact"
    graph.initializer.append(numpy_helper.from_array(np.array(step, np.float32), "step"))
    graph.node.append(helper.make_node("QuantizeLinear", ["exact", "step"], ["bytes"]))
    graph.node.append(helper.make_node("DequantizeLinear", ["bytes", "step"], ["rounded"]))
    graph.node.append(helper.make_node("Concat", ["rounded"], [output], axis=1))
    onnx.save(model, path)
    return path


@pytest.mark.parametrize("family", [yolov5_face, ultralytics, end_to_end])
@pytest.mark.parametrize("step", [0.5, 1.3, 2.6])
def test_scores_that_share_a_scale_with_boxes_are_blamed_on_quantisation(write, family, step):
    with pytest.raises(
        DetectorError, match=f"quantisation .* broke it: .* 0 or {step} but nothing in between"
    ):
        Onnx(weights=quantised(write(**family(0)), step)).load(1)


def test_scores_of_only_0_and_one_value_over_1_are_blamed_on_quantisation(write):
    with pytest.raises(DetectorError, match=r"quantisation .* 0 or 1\.3 "):
        detect(write(**ultralytics(1.3)))


def test_scrfds_outputs_may_come_in_any_order_and_without_a_batch_or_key_points(write):
    outputs = scrfd(heads=("bbox", "score"))["outputs"]
    assert_face(detect(write({name: outputs[name][0] for name in sorted(outputs)})))


def test_scrfd_may_have_five_strides(write):
    path = write(**scrfd(side=256, strides=(8, 16, 32, 64, 128), anchors=1))
    assert_face(detect(path, np.zeros((256, 512, 3), np.uint8)))


def test_yolov5_face_may_have_a_fourth_stride(write):
    assert_face(detect(write(**yolov5_face(cells=CELLS + 1))))


def test_yolo_boxes_are_clipped_and_those_in_the_padding_dropped(write):
    model = ultralytics()
    model["outputs"]["output0"][0, :, 9] = 60, 16, 16, 16, 0.75
    model["outputs"]["output0"][0, :, 10] = 8, 8, 8, 8, 0.9
    np.testing.assert_allclose(detect(write(**model)), [[104, 0, 128, 16, 0.75]])


def test_ultralytics_states_its_height_before_its_width(write):
    model = ultralytics(imgsz="[32, 64]")
    np.testing.assert_allclose(detect(write(**model, shape=FREE)), [[48, 40, 112, 64, 0.75]])


@pytest.mark.parametrize(
    ("names", "face_class"),
    [(("person", "Face"), None), (("hand", "head"), "head"), (("face", "masked"), 1)],
)
def test_the_face_is_one_class_among_several(write, names, face_class):
    model = ultralytics(names=names, face=1, key_points=5)
    model["outputs"]["output0"][0, :6, 10] = 10, 30, 8, 8, 0.9, 0.8  # more likely of the other class
    assert_face(detect(write(**model), face_class=face_class))


def test_a_single_class_is_the_face_whatever_its_name(write):
    assert_face(detect(write(**ultralytics(names=["item"]))))
    assert_face(detect(write(ultralytics()["outputs"])))


@pytest.mark.parametrize(
    ("names", "face_class", "message"),
    [
        (("mask", "no_mask"), None, "none is plainly the face.*0 'mask', 1 'no_mask'"),
        (("face", "Face"), None, "none is plainly the face"),
        (("face", "hand"), "head", "`face_class` is 'head'.*0 'face', 1 'hand'"),
        (("face",), 1, "`face_class` is 1"),
    ],
)
def test_the_faces_class_is_never_guessed(write, names, face_class, message):
    with pytest.raises(DetectorError, match=message):
        detect(write(**ultralytics(names=names)), face_class=face_class)


@pytest.mark.parametrize(
    "metadata", [{"end2end": "True"}, {"end2end": "False", "args": "{'nms': True}"}, {"version": "8.2.50"}]
)
def test_an_end_to_end_export_is_told_as_ultralytics_tells_it(write, metadata):
    assert_face(detect(write(**end_to_end(**metadata))))


def test_an_export_with_nms_false_but_no_such_head_is_a_standard_one(write):
    assert_face(detect(write(**ultralytics(end2end="False", args="{'nms': False}"))))


def test_an_end_to_end_export_may_have_other_classes_and_key_points(write):
    model = end_to_end(names=("hand", "face"), face=1, key_points=5)
    model["outputs"]["output0"][0, 1, :6] = 6, 26, 14, 34, 0.9, 0
    assert_face(detect(write(**model)))


@pytest.mark.parametrize(("nms", "kept"), [(None, 2), (0.5, 1)])
def test_end_to_end_boxes_are_final_unless_nms_is_set(write, nms, kept):
    model = end_to_end()
    model["outputs"]["output0"][0, 1] = 25, 20, 56, 36, 0.5, 0
    assert len(detect(write(**model), nms=nms)) == kept


DYNAMIC = {"imgsz": "[640, 640]", "args": "{'dynamic': True}"}


@pytest.mark.parametrize(
    ("metadata", "parameters", "image", "padded"),
    [
        (DYNAMIC, {}, (683, 1024), (448, 640)),
        (DYNAMIC, {}, (400, 300), (640, 480)),
        (DYNAMIC, {}, (1, 3000), (32, 640)),
        (DYNAMIC, {"input_size": 300}, (683, 1024), (224, 320)),
        (DYNAMIC | {"stride": "64"}, {}, (400, 300), (640, 512)),
        (DYNAMIC | {"args": "{'dynamic': False}"}, {}, (683, 1024), (640, 640)),
    ],
)
def test_a_dynamic_export_is_padded_to_the_least_rectangle(write, fed, metadata, parameters, image, padded):
    path = write(**ultralytics(**metadata), shape=FREE)
    [batch] = fed(path, np.zeros((*image, 3), np.uint8), **parameters)
    assert batch.shape[2:] == padded


def test_boxes_come_back_from_a_rectangle(write):
    path = write(**ultralytics(args="{'dynamic': True}"), shape=FREE)
    rows = detect(path, np.zeros((56, 128, 3), np.uint8))  # 28 px tall when scaled, with 2 above
    np.testing.assert_allclose(rows, [[48, 36, 112, 56, 0.75]])


def test_an_end_to_end_export_is_never_given_fewer_cells_than_it_selects(write, fed):
    model = replaced(end_to_end(end2end="True", **DYNAMIC), output0=np.zeros((1, 500, 6)))
    [batch] = fed(write(**model, shape=FREE), np.zeros((1, 3000, 3), np.uint8))
    assert batch.shape[2:] == (640, 640)


def test_retinafaces_outputs_may_come_in_any_order(write):
    assert_face(detect(write(dict(sorted(retinaface()["outputs"].items())))))


def test_a_class_is_refused_where_it_would_be_ignored(write):
    with pytest.raises(DetectorError, match=r"`face_class` does not apply .* is SCRFD"):
        detect(write(**scrfd()), face_class=0)


def replaced(model, **outputs):
    return model | {"outputs": model["outputs"] | outputs}


LOOKALIKES = {
    "end-to-end": ultralytics(end2end="True"),
    "would give [1, N, 6]": ultralytics(args="{'batch': 1, 'nms': True}"),
    "RT-DETR": end_to_end(head="RTDETRDecoder"),
    "boxes are not in": replaced(end_to_end(), output0=np.tile([0.5, 0.5, 0.1, 0.1, 0.9, 0], (1, 300, 1))),
    "not the numbers of its `names`": end_to_end(face=0.4),
    "are those of no known": {"outputs": end_to_end()["outputs"]},
    "would give 168 rows": retinaface(cells=100),
    "offsets from its anchors": replaced(retinaface(), loc=np.tile([0.1, 0.1, 0.2, 0.2], (1, 2 * CELLS, 1))),
    "task obb": ultralytics(task="obb"),
    "names cannot be read": ultralytics() | {"metadata": {"names": "{0: face", "imgsz": "[64, 64]"}},
    "gives [1, 300, 7]": replaced(ultralytics(), output0=np.zeros((1, 300, 7))),
    "not the one output": replaced(ultralytics(), output1=np.zeros((1, 32, 16, 16))),
    "not in the input's pixels": replaced(ultralytics(), output0=np.full((1, 5, CELLS), 0.5)),
    "would give [1, 5, 84]": {"outputs": {"output": np.zeros((1, 5, 100))}},
    "no known family": {"outputs": ultralytics(key_points=5)["outputs"]},
    "gives [1, 896, 16]": {"outputs": {"output": np.zeros((1, 896, 16))}},
    "class scores where": {"outputs": {"output": np.tile([40] * 4 + [0.1] * 12, (1, 3 * CELLS, 1))}},
    "without post-processing": replaced(ultraface(), boxes=np.tile([0.1, 0.2, -0.3, 0.1], (1, 235, 1))),
    "not fractions": replaced(ultraface(), boxes=np.tile([10, 10, 20, 20], (1, 235, 1))),
    "scores of [1, 235, 2]": replaced(ultraface(), scores=np.zeros((1, 235, 21))),
    "one output of [128, 1]": scrfd(anchors=1),
    "bbox_8 would be [1, 64, 4]": replaced(yunet(), bbox_8=np.zeros((1, 4, 8, 8))),
    "just one image": ultralytics() | {"shape": (1, 64, 64, 3)},
    "as [1, 3, height, width]": ultralytics() | {"shape": (8, 3, 64, 64)},
    "not all float": ultralytics() | {"dtype": np.uint8},
}


@pytest.mark.parametrize("reason", LOOKALIKES)
def test_another_layout_is_refused_with_the_reason(write, reason):
    with pytest.raises(DetectorError, match=f"(?s){re.escape(reason)}.*docs/your-detector.md"):
        detect(write(**LOOKALIKES[reason]))


def test_an_unknown_file_has_its_shapes_listed(write):
    with pytest.raises(DetectorError) as raised:
        detect(write({"loc": np.zeros((1, 7, 4)), "conf": np.zeros((1, 7, 2))}, FREE))
    _reason, *tensors, advice = str(raised.value).splitlines()
    assert tensors == [
        "  input image: float [?, 3, ?, ?]",
        "  output loc: float [1, 7, 4]",
        "  output conf: float [1, 7, 2]",
    ]
    assert 'kind = "python"' in advice


def test_weights_in_another_file_are_refused_with_a_remedy_that_works(write, tmp_path):
    path = write(**ultralytics())
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="model.onnx.data")
    with pytest.raises(DetectorError, match="keeps its weights in another file"):
        detect(path)
    onnx.save(onnx.load(path), tmp_path / "joined.onnx")
    assert_face(detect(tmp_path / "joined.onnx"))


@pytest.mark.parametrize(
    "parameters",
    [{"weights": None}, {"input_size": 0}, {"input_size": [64]}, {"face_class": True}, {"nms": 2}],
)
def test_bad_parameters_are_refused(parameters):
    with pytest.raises(ValidationError, match=next(iter(parameters))):
        Onnx(**{"weights": "model.onnx"} | parameters)
