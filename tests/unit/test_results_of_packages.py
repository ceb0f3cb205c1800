"""What the usual packages return, with any number of faces, read through a detector's settings."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
from insightface.app.common import Face

from facegate.detectors import DetectorError
from facegate.detectors.guest.model import UserModel
from facegate.detectors.python import Python

WIDTH, HEIGHT = 200, 100
# Each could be read as corners or as a corner and sides, and no negative size would give it away.
ROWS = np.array([[2 + n, 4 + n, 50 + 8 * n, 60 + 4 * n, 0.9 - n / 8] for n in range(5)])
POINTS = np.full((5, 2), 0.5)


@pytest.fixture
def read(monkeypatch):
    def read(result, **settings):
        monkeypatch.setattr("facegate.detectors.guest.model.build_callable", lambda *_: lambda image: result)
        model = UserModel(Python(call="model:detect", **settings).recipe())
        return model([np.zeros((HEIGHT, WIDTH, 3), np.uint8)])[0]

    return read


def named(keys, *values):
    return dict(zip(keys.split(), values, strict=True))


def corners(row):
    return row[:4].tolist()


def sides(row):
    return [*row[:2], *(row[2:4] - row[:2])]


def centred(row):
    return [*(row[:2] + row[2:4]) / 2, *(row[2:4] - row[:2])]


def insightface(rows):
    return [Face(bbox=row[:4], kps=POINTS, det_score=row[4], embedding=np.ones(4)) for row in rows]


def deepface(box_key, score_key, sides_of_the_image=(WIDTH - 1, HEIGHT - 1)):
    def faces(rows):
        found = [(sides(row), row[4]) for row in rows] or [([0, 0, *sides_of_the_image], 0)]
        return [
            {box_key: named("x y w h left_eye", *box, None), score_key: score, "gender": {"Man": 99.1}}
            for box, score in found
        ]

    return faces


def retina_face(rows):
    return {
        f"face_{number}": {"score": row[4], "facial_area": corners(row), "landmarks": {"nose": [9, 9]}}
        for number, row in enumerate(rows, 1)
    }


def mtcnn(rows):
    return [{"box": sides(row), "confidence": row[4], "keypoints": {"nose": [9, 9]}} for row in rows]


def coco(rows):
    return [{"bbox": sides(row), "score": row[4], "category_id": 1} for row in rows]


def roboflow(rows):
    keys = "x y width height confidence class class_confidence"
    predictions = [named(keys, *centred(row), row[4], "face", None) for row in rows]
    return {"predictions": predictions, "image": {"width": WIDTH, "height": HEIGHT}, "time": 0.04}


def roboflow_objects(rows):
    return [SimpleNamespace(predictions=[SimpleNamespace(**one) for one in roboflow(rows)["predictions"]])]


def mediapipe(rows):
    return SimpleNamespace(
        detections=[
            SimpleNamespace(
                bounding_box=SimpleNamespace(**named("origin_x origin_y width height", *sides(row))),
                categories=[SimpleNamespace(index=0, score=row[4], category_name=None)],
                keypoints=[SimpleNamespace(x=0.5, y=0.5, score=0.0)],
            )
            for row in rows
        ]
    )


def rekognition(rows):
    faces = [
        {
            "BoundingBox": named("Left Top Width Height", *np.divide(sides(row), [WIDTH, HEIGHT] * 2)),
            "Confidence": row[4],
        }
        for row in rows
    ]
    return {"FaceDetails": faces, "ResponseMetadata": {"HTTPStatusCode": 200}}


def compreface(rows):
    return {"result": [{"box": named("x_min y_min x_max y_max probability", *row)} for row in rows]}


def facenet_pytorch(rows):
    return (rows[:, :4].astype(object), rows[:, 4].astype(object)) if len(rows) else (None, [None])


@dataclass(slots=True)
class Slotted:
    bbox: np.ndarray
    confidence: float
    landmarks: np.ndarray


PACKAGES = {
    "insightface": (insightface, {}),
    "insightface in a batch of one": (lambda rows: [insightface(rows)], {}),
    "deepface's extract_faces": (deepface("facial_area", "confidence"), {}),
    "deepface's represent": (deepface("facial_area", "face_confidence", (WIDTH, HEIGHT)), {}),
    "deepface's analyze": (deepface("region", "face_confidence"), {}),
    "deepface with a layout that does not apply": (
        deepface("facial_area", "confidence"),
        {"boxes": "cxcywh"},
    ),
    "retina-face": (retina_face, {}),
    "mtcnn": (mtcnn, {"boxes": "xywh"}),
    "COCO": (coco, {"boxes": "xywh"}),
    "Roboflow": (roboflow, {"boxes": "cxcywh"}),
    "Roboflow's list": (lambda rows: roboflow(rows)["predictions"], {"boxes": "cxcywh"}),
    "Roboflow's objects": (roboflow_objects, {"boxes": "cxcywh"}),
    "MediaPipe": (mediapipe, {}),
    "Rekognition": (rekognition, {"normalized": True}),
    "CompreFace": (compreface, {}),
    "facenet-pytorch": (facenet_pytorch, {}),
    "UniFace": (lambda rows: [Slotted(row[:4], row[4], POINTS) for row in rows], {}),
    "Ultralytics' Boxes": (lambda rows: SimpleNamespace(xyxy=rows[:, :4], conf=rows[:, 4]), {}),
    "torchvision": (lambda rows: [named("boxes scores labels", rows[:, :4], rows[:, 4], rows[:, 0])], {}),
    "a corner and sides": (
        lambda rows: [named("x y w h score", *sides(row), row[4]) for row in rows],
        {"boxes": "xywh"},
    ),
    "plain bbox": (lambda rows: [{"bbox": corners(row), "Confidence": row[4]} for row in rows], {}),
    "rows under a key": (lambda rows: {"faces": rows.tolist()}, {}),
}


@pytest.mark.parametrize("count", [0, 1, 2, 4, 5])
@pytest.mark.parametrize("package", PACKAGES)
def test_any_number_of_faces(read, package, count):
    make, settings = PACKAGES[package]
    np.testing.assert_allclose(read(make(ROWS[:count]), **settings)[:, :5], ROWS[:count], strict=True)


def test_one_of_insightfaces_faces_needs_no_list(read):
    np.testing.assert_allclose(read(insightface(ROWS)[0]), ROWS[:1])


@pytest.mark.parametrize(
    ("make", "settings", "advice"),
    [
        (roboflow, {}, 'boxes = "cxcywh"'),
        (roboflow, {"boxes": "xyxy"}, 'boxes = "cxcywh"'),
        (roboflow_objects, {}, 'boxes = "cxcywh"'),
        (lambda rows: [{"box": named("x y w h", *sides(row))} for row in rows], {}, 'boxes = "xywh"'),
        (mtcnn, {}, 'boxes = "xywh"'),
        (coco, {}, 'boxes = "xywh"'),
        (rekognition, {}, "normalized = true"),
        (lambda rows: rows / 200, {}, "normalized = true"),
    ],
)
@pytest.mark.parametrize("count", [1, 2])
def test_keys_that_can_mean_two_things_need_the_setting(read, make, settings, advice, count):
    with pytest.raises(DetectorError, match=advice):
        read(make(ROWS[:count]), **settings)


def test_mtcnn_can_be_told_to_give_corners(read):
    faces = [face | {"box": corners(row)} for face, row in zip(mtcnn(ROWS), ROWS, strict=True)]
    np.testing.assert_allclose(read(faces, boxes="xyxy")[:, :5], ROWS)


BOX = {"x1": 2, "y1": 4, "x2": 50, "y2": 60}


@pytest.mark.parametrize(
    "face",
    [
        BOX | {"Score": 0.9},
        BOX | {"detScore": 0.9},
        BOX | {"score": "0.9"},
        BOX | {"score": 0.9, "emotion_confidence": 0.2},
        {"box": BOX | {"confidence": 0.9}},
        {"box": [2, 4, 50, 60, 0.9]},
    ],
)
def test_a_score_is_found_in_any_spelling_and_inside_the_box(read, face):
    np.testing.assert_allclose(read([face]), ROWS[:1])


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ([BOX | {"detection_score": 90}], "'detection_score', which may or may not"),
        ([BOX | {"likelihood": 1}], "'likelihood', which may or may not"),
        ([BOX | {"p": 0.9}], "'p', which may or may not"),
        ([{"box": BOX | {"objectness": 3}}], "'objectness', which may or may not"),
        ([{"box": BOX, "details": {"confidence": 0.9}}], "'details', which may or may not"),
        ({"boxes": ROWS[:, :4], "weights": ROWS[:, 4]}, "'weights', which may or may not"),
        ([BOX | {"score": 0.9}, BOX | {"score": None}], "a score for some faces"),
        ([BOX | {"score": 0.9, "Score": 0.2}], "only one can be meant"),
        ([BOX, {"box": [2, 4, 50, 60]}], "different forms"),
        ({"faces": [], "error": "out of memory"}, "out of memory"),
        ({"face": BOX, "person": BOX}, "'person'"),
        (SimpleNamespace(boxes=None, obb=ROWS), "'obb'"),
        (SimpleNamespace(), "wrong shape or type"),
    ],
)
def test_nothing_is_guessed(read, result, message):
    with pytest.raises(DetectorError, match=message):
        read(result)


def test_faces_without_a_score_may_have_other_keys(read):
    face = {"faceRectangle": named("left top width height", *sides(ROWS[0])), "age": 31.5, "kps": [0.5] * 10}
    assert read([face]).tolist() == [[2, 4, 50, 60, 1]]


@pytest.mark.parametrize("row", [[0, 0, WIDTH, HEIGHT, 0.01], [0, 0, 50, 60, 0], [2, 4, WIDTH, HEIGHT, 0]])
def test_only_the_whole_image_with_a_score_of_0_is_no_face(read, row):
    assert read([row]).tolist() == [row]
