"""What detectors really return is read rightly, and what could mean two things is refused."""

from types import SimpleNamespace

import numpy as np
import pytest

from facegate.detectors import DetectorError
from facegate.detectors.guest.model import Recipe, UserModel

BOXES = np.array([[10.0, 20, 40, 60], [50, 5, 70, 35]])
SCORES = np.array([0.9, 0.5])
ROWS = np.column_stack([BOXES, SCORES])
SIDES = np.column_stack([BOXES[:, :2], BOXES[:, 2:] - BOXES[:, :2]])
IMAGE = np.zeros((80, 100, 3), np.uint8)


class GpuTensor:
    """As torch's on a GPU: numpy cannot read it."""

    def __init__(self, values):
        self._values = np.asarray(values)
        self.shape, self.ndim = self._values.shape, self._values.ndim

    def tolist(self):
        return self._values.tolist()

    def __array__(self, *_, **__):
        raise TypeError("can't convert cuda:0 device type tensor to numpy")


def read(result, layout="xyxy", score_column=None):
    model = UserModel(Recipe("builtins:max", ".", {}, False, score_column, layout, False))
    model._function = lambda image: result
    return model([IMAGE])[0]


def ultralytics(boxes, scores):
    return SimpleNamespace(boxes=SimpleNamespace(xyxy=GpuTensor(boxes), conf=GpuTensor(scores)))


def faces(make):
    return [make(box.tolist(), score) for box, score in zip(BOXES, SCORES, strict=True)]


def named(keys, values):
    return dict(zip(keys.split(), values, strict=True))


FORMS = {
    "two rows as tuples": tuple(map(tuple, ROWS)),
    "generator": (row for row in ROWS),
    "pair": (BOXES, SCORES),
    "pair of lists": [BOXES.tolist(), SCORES.tolist()],
    "pair with a column of scores": (BOXES.astype(object), SCORES[:, None]),
    "pair of tensors in a batch": (GpuTensor(BOXES[None]), GpuTensor(SCORES[None])),
    "tensor": GpuTensor(ROWS),
    "rows of tensors": [[GpuTensor(value) for value in row] for row in ROWS],
    "list of row tensors": [GpuTensor(row) for row in ROWS],
    "batch of one": ROWS[None],
    "list of one array": [ROWS],
    "list of one list": [ROWS.tolist()],
    "dict of arrays": {"boxes": GpuTensor(BOXES), "scores": GpuTensor(SCORES), "labels": [1, 1]},
    "torchvision": [{"boxes": BOXES, "scores": SCORES}],
    "transformers": faces(lambda box, score: {"score": score, "box": named("xmin ymin xmax ymax", box)}),
    "flat dicts": faces(lambda box, score: named("x1 y1 x2 y2 confidence", [*box, score])),
    "deepface": [
        {"facial_area": named("x y w h", box), "confidence": s} for box, s in zip(SIDES, SCORES, strict=True)
    ],
    "supervision": SimpleNamespace(xyxy=BOXES, confidence=SCORES),
    "ultralytics": [ultralytics(BOXES, SCORES)],
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_that_detectors_return(form):
    assert read(FORMS[form]).tolist() == ROWS.tolist()


@pytest.mark.parametrize(
    "result",
    [
        None,
        (),
        [[]],
        [None],
        (None, None),
        (None, [None]),
        ([], []),
        (np.empty((0, 4)), np.empty(0)),
        np.empty((1, 0, 6)),
        GpuTensor(np.empty((0, 5))),
        {"boxes": [], "scores": []},
        {"boxes": []},
        [{"boxes": np.empty((0, 4)), "scores": np.empty(0)}],
        SimpleNamespace(xyxy=np.empty((0, 4)), confidence=None),
        [ultralytics(np.empty((0, 4)), np.empty(0))],
    ],
)
def test_no_face(result):
    assert read(result).shape == (0, 5)


@pytest.mark.parametrize(
    "result", [[ROWS[0]], (BOXES[:1], SCORES[:1]), [{"box": BOXES[0], "score": 0.9}], ROWS[None, :1]]
)
def test_one_face(result):
    assert read(result).tolist() == ROWS[:1].tolist()


def test_the_layout_applies_only_to_coordinates_without_names():
    assert read([{"box": box, "confidence": 1} for box in SIDES], "xywh")[:, :4].tolist() == BOXES.tolist()
    assert read(FORMS["deepface"], "xywh").tolist() == ROWS.tolist()
    assert read([tuple(box) for box in BOXES[:, [1, 2, 3, 0]]], "trbl")[:, :4].tolist() == BOXES.tolist()


@pytest.mark.parametrize("column", [14, -1])
def test_extra_columns(column):
    assert (
        read(np.column_stack([BOXES, np.ones((2, 10)), SCORES]), score_column=column).tolist()
        == ROWS.tolist()
    )


@pytest.mark.parametrize(
    ("result", "options", "advice"),
    [
        (np.column_stack([ROWS, [0, 0]]), {}, "score_column = 4"),
        (ROWS, {"score_column": 2}, "score_column cannot be 2"),
        (ROWS, {"score_column": 9}, "score_column cannot be 9"),
        (BOXES[:, [1, 2, 3, 0]], {}, 'boxes = "trbl"'),
        ((ROWS, np.ones((3, 5, 2))), {}, "def detect(image)"),
        ((BOXES, SCORES, np.ones((2, 4))), {}, "def detect(image)"),
        ((BOXES, SCORES[:1]), {}, "not N boxes and their N scores"),
        ((None, SCORES), {}, "not N boxes"),
        ((1, ROWS), {}, "wrong shape or type"),
        (np.stack([ROWS, ROWS]), {}, "wrong shape"),
        ({"first": {"facial_area": BOXES[0]}}, {}, "'first'"),
        ({"boxes": BOXES, "bbox": SIDES}, {}, "only one can be meant"),
        ("no face", {}, "wrong shape or type"),
    ],
)
def test_what_is_ambiguous_is_refused_with_advice(result, options, advice):
    with pytest.raises(DetectorError) as error:
        read(result, **options)
    assert advice in str(error.value)
