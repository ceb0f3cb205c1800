"""Label Studio's JSON-MIN, and the shapes that its editor leaves behind."""

import json
import re

import pytest
from PIL import Image

from facegate.evaluation.datasets import DatasetConfig, load_dataset
from facegate.evaluation.errors import FacegateError

SIZE = {"original_width": 400, "original_height": 200}
PASTED = {"original_width": 300, "original_height": 900}
FACE, RECTANGLE = [100, 40, 180, 140], {"x": 25, "y": 20, "width": 20, "height": 50, "rotation": 0}
OTHER_FACE, OTHER = [200, 40, 280, 140], RECTANGLE | {"x": 50}
TURNED = {"x": 45, "y": 20, "width": 25, "height": 40, "rotation": 90}


@pytest.fixture
def load(tmp_path):
    for name in "abc":
        Image.new("RGB", (400, 200)).save(tmp_path / f"{name}.png")

    def load(*records, **options):
        (tmp_path / "export.json").write_text(json.dumps(records))
        return load_dataset(DatasetConfig(labels=tmp_path / "export.json", **options))

    return load


def task(*shapes):
    """Each shape is its value and the size that it states."""
    results = [{"type": "rectangle", "value": value} | size for value, size in shapes]
    return {"data": {"image": "a.png"}, "annotations": [{"result": results}]}


def record(name="a", **fields):
    return {
        "photo": f"/data/upload/1/0a1b2c3d-{name}.png",
        "id": 1,
        "annotator": 1,
        "annotation_id": 7,
    } | fields


def faces(dataset):
    return {sample.name: sample.faces.tolist() for sample in dataset.samples}


def refused(message):
    return pytest.raises(FacegateError, match=re.escape(message))


@pytest.mark.parametrize(
    "value",
    [
        RECTANGLE | {"x": 45, "width": -20},
        RECTANGLE | {"y": 70, "height": -50},
        {"x": 45, "y": 70, "width": -20, "height": -50},
        {"x": 25, "y": 70, "width": -25, "height": -40, "rotation": 90},
    ],
)
def test_a_box_drawn_backwards(load, value):
    assert faces(load(task((value, SIZE)))) == {"a.png": [FACE]}
    assert faces(load(record(box=[value | SIZE]))) == {"a.png": [FACE]}


@pytest.mark.parametrize("value", [RECTANGLE, TURNED])
@pytest.mark.parametrize("pasted", [PASTED, {"original_width": 640, "original_height": 480}])
def test_a_pasted_box_is_placed_by_its_own_image(load, value, pasted):
    for labels in task((value, pasted), (OTHER, SIZE)), record(box=[OTHER | SIZE, value | pasted]):
        dataset = load(labels)
        assert faces(dataset) == {"a.png": [FACE, OTHER_FACE]}
        assert "another image's size" in dataset.oddities[-1]


def test_some_box_has_to_state_the_images_shape(load):
    with refused("an image of 300×900, but a.png is 400×200"):
        load(task((RECTANGLE, PASTED)))
    with refused("an image of 300×900 or 400×900, but a.png is 400×200"):
        load(task((RECTANGLE, PASTED), (OTHER, PASTED | {"original_width": 400})))


@pytest.mark.parametrize(
    "fields",
    [
        {"label": [RECTANGLE | SIZE | {"rectanglelabels": ["face"]}]},
        {"label": [TURNED | SIZE | {"rectanglelabels": ["face"]}]},
        {"annotations": [{"points": [[25, 20], [45, 30], [30, 70]], "polygonlabels": ["face"]} | SIZE]},
        {"data": [{"x": 35, "y": 45, "radiusX": 10, "radiusY": 25, "ellipselabels": ["face"]} | SIZE]},
        {
            "box": [RECTANGLE | SIZE, OTHER | SIZE],
            "kind": [RECTANGLE | SIZE | {"labels": ["face"]}, OTHER | SIZE | {"labels": ["dog"]}],
            "eyes": [{"x": 30, "y": 30, "width": 0.3, "keypointlabels": ["eye"]} | SIZE],
            "camera": {"height": 3},
        },
        {"label": [RECTANGLE | SIZE | {"rectanglelabels": [name]} for name in ("face", "mask")]},
    ],
)
def test_json_min_shapes(load, fields):
    dataset = load(record(**fields), classes=["face"])
    assert faces(dataset) == {"a.png": [FACE]}
    assert not any("Repeated" in oddity for oddity in dataset.oddities)


def test_json_min_tells_no_face_from_no_annotation(load):
    dataset = load(record(box=[RECTANGLE | SIZE]), record("b"), record("c", annotation_id=None))
    assert faces(dataset) == {"a.png": [FACE], "b.png": []}
    assert dataset.oddities[0].startswith("Images that were skipped in labelling, left out: 1")


def test_json_min_has_a_record_for_each_annotation(load):
    first = record(box=[RECTANGLE | SIZE])
    assert faces(load(first, first | {"annotation_id": 8, "created_at": "later"})) == {"a.png": [FACE]}
    with refused("has 2 annotations that differ"):
        load(first, record(box=[OTHER | SIZE]))


def test_json_min_choices(load):
    boxes = [RECTANGLE | SIZE, OTHER | SIZE]
    ratings = [OTHER | SIZE | {"rating": 4}]
    dataset = load(
        record(box=boxes, light="night", age=["child", "adult"], sharp=ratings),
        record("b", box=boxes, age="child", ignore=["no", "yes"]),
        record("c", box=boxes, ignore="no"),
    )
    a, b, c = dataset.samples
    assert a.attributes == {"age": ("child", "adult"), "light": ("night",) * 2, "sharp": ("unknown", "4")}
    assert (b.faces.tolist(), b.ignored.tolist(), b.attributes) == ([FACE], [OTHER_FACE], {})
    assert c.faces.tolist() == [FACE, OTHER_FACE]
    assert "does not tell the region" in dataset.oddities[0]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"box": [RECTANGLE, OTHER], "ignore": "yes"}, "[0]: JSON-MIN does not say which of the 2 regions"),
        ({"box": [RECTANGLE | {"x": "left"}]}, "[0].box.value.x"),
        (
            {"box": [{"x": 1, "y": 2, "width": 3, "rectanglelabels": ["face"]}]},
            "lacks its place or its sides",
        ),
        ({"mask": [{"format": "rle", "rle": [1], "brushlabels": ["face"]} | SIZE]}, "a brush region"),
        ({"box": [{"sequence": [RECTANGLE], "labels": ["face"]}]}, "a videorectangle region"),
    ],
)
def test_json_min_that_is_in_doubt(load, fields, message):
    with refused(message):
        load(record(**fields))
