"""The points in what detectors return, read through a detector's settings."""

from types import SimpleNamespace

import numpy as np
import pytest
from insightface.app.common import Face

from facegate.detectors.boxes import concatenate_rows, points_of
from facegate.detectors.guest.model import UserModel
from facegate.detectors.python import Python

SIZE = 200, 100
ROWS = np.array([[2 + n, 4 + n, 50 + 8 * n, 60 + 4 * n, 0.9 - n / 8] for n in range(5)])
POINTS = np.array([[15, 20], [35, 21], [25, 33], [17, 45], [33, 46]]) + np.arange(5.0)[:, None, None]
BY_THE_IMAGE = "left_eye", "right_eye", "nose", "mouth_left", "mouth_right"
BY_THE_PERSON = "right_eye", "left_eye", "nose", "mouth_right", "mouth_left"


@pytest.fixture
def read(monkeypatch):
    def read(result, **settings):
        monkeypatch.setattr("facegate.detectors.guest.model.build_callable", lambda *_: lambda image: result)
        model = UserModel(Python(call="model:detect", **settings).recipe())
        return model([np.zeros((*SIZE[::-1], 3), np.uint8)])[0], model.unread_points

    return read


def each(make):
    return lambda rows, points: [make(*face) for face in zip(rows, points, strict=True)]


def named(names, points):
    return dict(sorted(zip(names, points.tolist(), strict=True)))


def with_confidences(points):
    return np.concatenate([points, np.full((*points.shape[:-1], 1), 0.3)], axis=-1)


def sides(row, names="x y w h"):
    return dict(zip(names.split(), [*row[:2], *(row[2:4] - row[:2])], strict=True))


def facenet_pytorch(rows, points):
    if not len(rows):
        return None, [None], None
    return rows[:, :4].astype(object), rows[:, 4].astype(object), points.astype(object)


def ultralytics(rows, points):
    boxes = SimpleNamespace(xyxy=rows[:, :4], conf=rows[:, 4])
    return [SimpleNamespace(boxes=boxes, keypoints=SimpleNamespace(xy=points, data=with_confidences(points)))]


def mediapipe(row, points):
    return SimpleNamespace(
        bounding_box=SimpleNamespace(**sides(row, "origin_x origin_y width height")),
        categories=[SimpleNamespace(score=row[4])],
        keypoints=[SimpleNamespace(x=x, y=y, score=0.0) for x, y in points / SIZE],
    )


def rekognition(row, points):
    return {
        "BoundingBox": sides(row / [*SIZE, *SIZE, 1], "Left Top Width Height"),
        "Confidence": row[4],
        "Landmarks": [{"Type": "eyeLeft", "X": x, "Y": y} for x, y in points / SIZE],
    }


FORMS = {
    "landmarks": lambda rows, points: {"boxes": rows[:, :4], "scores": rows[:, 4], "landmarks": points},
    "flat keypoints": lambda rows, points: {"boxes": rows, "keypoints": points.reshape(-1, 10)},
    "with confidences": lambda rows, points: {"boxes": rows, "kps": with_confidences(points)},
    "a batch of one": lambda rows, points: {"boxes": rows[None], "kps": points[None]},
    "lists": lambda rows, points: {"boxes": rows.tolist(), "kps": points.tolist()},
    "flat, per face": each(lambda row, points: {"box": row, "landmarks": points.ravel().tolist()}),
    "COCO's triples": each(lambda row, points: {"box": row, "keypoints": with_confidences(points).ravel()}),
    "insightface": each(lambda row, points: Face(bbox=row[:4], det_score=row[4], kps=points)),
    "insightface with further points": each(
        lambda row, points: Face(
            bbox=row[:4], det_score=row[4], kps=points, landmark_2d_106=np.ones((106, 2))
        )
    ),
    "insightface's SCRFD": lambda rows, points: (rows, points),
    "facenet-pytorch": facenet_pytorch,
    "Ultralytics": ultralytics,
    "supervision": lambda rows, points: SimpleNamespace(
        xyxy=rows[:, :4], confidence=rows[:, 4], data={"landmarks": points}
    ),
    "mtcnn": each(
        lambda row, points: {"box": row[:4], "confidence": row[4], "keypoints": named(BY_THE_IMAGE, points)}
    ),
    "retina-face": each(
        lambda row, points: {
            "facial_area": row[:4],
            "score": row[4],
            "landmarks": named(BY_THE_PERSON, points),
        }
    ),
    "deepface": each(
        lambda row, points: {"facial_area": sides(row) | named(BY_THE_PERSON, points), "confidence": row[4]}
    ),
    "MediaPipe": lambda *faces: SimpleNamespace(detections=each(mediapipe)(*faces)),
    "Rekognition": lambda *faces: {"FaceDetails": each(rekognition)(*faces)},
}


@pytest.mark.parametrize("count", [0, 1, 2, 3, 5])
@pytest.mark.parametrize("form", FORMS)
def test_any_number_of_faces(read, form, count):
    result = FORMS[form](ROWS[:count], POINTS[:count])
    rows, unread = read(result, boxes="xyxy", normalized=form == "Rekognition")
    expected = np.hstack([ROWS, POINTS.reshape(5, 10)])[:count] if count else ROWS[:0]
    np.testing.assert_allclose(rows, expected, strict=True)
    assert not unread


def test_the_layout_of_the_boxes_leaves_the_points_alone(read):
    rows, _ = read({"boxes": ROWS[:, [1, 0, 3, 2, 4]], "kps": POINTS}, boxes="yxyx")
    np.testing.assert_array_equal(points_of(rows), POINTS)


def test_what_is_not_given_is_nan(read):
    partly = [None, [np.inf, 3], *POINTS[1, 2:].tolist()]
    rows, unread = read([{"box": ROWS[0], "kps": None}, {"box": ROWS[1], "kps": partly}])
    assert np.isnan(points_of(rows)).sum(axis=2).tolist() == [[2] * 5, [2, 2, 0, 0, 0]]
    assert not unread


def test_points_that_are_all_zero_are_still_points(read):
    rows, _ = read({"boxes": ROWS, "landmarks": np.zeros((5, 10))})
    assert points_of(rows).tolist() == np.zeros((5, 5, 2)).tolist()


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        ({"boxes": ROWS, "kps": POINTS[:2]}, "the shape (2, 5, 2)"),
        ({"boxes": ROWS, "kps": POINTS, "landmarks": POINTS}, "only one can be meant"),
        ({"boxes": ROWS, "kps": POINTS / 200}, "in fractions beside boxes in pixels"),
        ({"boxes": ROWS, "kps": "none"}, "unknown form"),
        ([{"box": row, "kps": POINTS[0, : 1 + n]} for n, row in enumerate(ROWS)], "differ in number"),
    ],
)
def test_unclear_points_are_left_out_with_the_cause_and_the_boxes_are_read(read, result, cause):
    rows, unread = read(result)
    np.testing.assert_array_equal(rows, ROWS)
    assert cause in unread


def test_rows_of_other_widths_are_joined():
    joined = concatenate_rows([ROWS[:0], np.ones((1, 9)), ROWS[:1]])
    assert np.isnan(points_of(joined)).all(axis=(1, 2)).tolist() == [False, True]
