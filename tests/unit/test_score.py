import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from scipy.io import savemat

from facegate.evaluation.cli import main
from facegate.evaluation.metrics import METRICS
from facegate.evaluation.metrics.wider_protocol import wider_average_precision

WIDER = "day/a.jpg\n2\n10 10 20 20\n50 10 20 20\nday/b.jpg\n1\n10 10 20 20\n"
FOUND = {
    "found/day/a.txt": "a\n2\n10 10 20 20 0.9\n10 60 20 20 0.8\n",
    "found/day/b.txt": "day/b.jpg\n1\n10 10 20 20 0.7\n",
}
COCO = json.dumps(
    {
        "images": [{"id": 7, "file_name": "a.jpg", "width": 100, "height": 100}],
        "annotations": [
            {"image_id": 7, "category_id": 1, "bbox": [10, 10, 20, 20]},
            {"image_id": 7, "category_id": 2, "bbox": [50, 50, 20, 20]},
        ],
        "categories": [{"id": 1, "name": "face"}, {"id": 2, "name": "hand"}],
    }
)


def results(*changes):
    return json.dumps(
        [{"image_id": 7, "category_id": 1, "bbox": [10, 10, 20, 20], "score": 1} | x for x in changes]
    )


@pytest.fixture
def score(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def score(files, *options, label_format="wider", labels=WIDER):
        for name, text in (files | ({"labels": labels} if labels else {})).items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
        predictions = next(iter(files)).split("/")[0]
        arguments = ["score", "--format", label_format, "--labels", "labels", "--predictions", predictions]
        return CliRunner().invoke(main, [*arguments, *options], catch_exceptions=False)

    return score


def metrics(result):
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout.splitlines()[-1])


def test_wider_text_is_scored_without_images(score):
    result = score(FOUND, "--json")
    values = metrics(result)
    assert tuple(values) == METRICS
    assert values["precision"] == values["recall"] == pytest.approx(2 / 3)
    assert values["area_iou"] == pytest.approx((1 / 3 + 1) / 2)
    assert "Images of unknown size" in result.output
    assert "\nrecall                     0.6667\n" in score(FOUND).output


def test_images_clip_the_boxes_and_give_yolo_its_size(score):
    Image.new("L", (100, 50)).save("a.png")
    files = {"found/a.txt": "a.png\n1\n80 0 40 50 1\n", "labels/a.txt": "0 0.9 0.5 0.2 1"}
    assert metrics(score(files, "--json", "--images", ".", label_format="yolo", labels=None))["area_iou"] == 1


def test_coco_results_go_by_id_and_category(score):
    files = {"found.json": results({}, {"category_id": 2, "bbox": [50, 50, 20, 20]})}
    values = metrics(score(files, "--json", "--classes", "face", label_format="coco", labels=COCO))
    assert (values["precision"], values["recall"], values["area_iou"]) == (1, 1, 1)


def test_an_image_without_predictions_counts_as_missed(score):
    result = score({"found.json": results({"image_id": "b"})}, "--json")
    assert metrics(result)["recall"] == pytest.approx(1 / 3)
    assert "without predictions, counted as nothing found: 1 (first: day/a.jpg)" in result.output


def test_unknown_images_are_skipped_only_when_asked(score):
    files = FOUND | {"found/day/c.txt": "day/c.jpg\n0\n"}
    assert "the labels have no image 'day/c.jpg'" in score(files).output
    result = score(files, "--skip-unknown", "--json")
    assert metrics(result)["recall"] == pytest.approx(2 / 3)
    assert "not in the labels, left out: 1" in result.output


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"found/c.txt": "c.jpg\n0\n"}, "no predictions for any labelled image"),
        ({"found.json": "[]"}, "no predictions for any labelled image"),
        ({"found/notes.md": ""}, "holds no *.txt file"),
        ({"found/day/a.txt": "day/b.jpg\n0\n"}, "named after day/a.jpg, but this line names day/b.jpg"),
        (FOUND | {"found/old/a.txt": "day/a.jpg\n0\n"}, "day/a.jpg already has predictions"),
        ({"found/a.txt": "a\n1\n1 2 3 4 nan\n"}, "line 3: 'nan' is not a number"),
        ({"found/a.txt": "a\n1\n1 2 3 4\n"}, "line 3: expected x, y, width, height and score"),
        ({"found/a.txt": "a\n1\n9 9 -3 4 1\n"}, "negative width or height"),
        ({"found/a.txt": "a\n1\n.1 .1 .2 .2 1\n"}, "every box is in fractions"),
        (
            {"found.json": results({"image_id": "a"}, {"image_id": "a", "category_id": 2})},
            "whether category_id 1",
        ),
    ],
)
def test_doubtful_predictions_fail(score, files, message):
    result = score(files, "--skip-unknown")
    assert result.exit_code == 1
    assert message in result.output


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"image_id": 8}, "the labels have no image '8'"),
        ({"category_id": 0}, "whether category_id 0 is a face"),
        ({"category_id": 2}, "no result has the category_id of a face (1)"),
    ],
)
def test_coco_results_for_other_labels_fail(score, change, message):
    result = score({"found.json": results(change)}, "--classes", "face", label_format="coco", labels=COCO)
    assert result.exit_code == 1
    assert message in result.output


def test_masks_choose_the_faces_and_must_fit_the_labels(score):
    def cells(*values):
        column = np.empty((len(values), 1), object)
        for index, value in enumerate(values):
            column[index, 0] = value
        return column

    boxes = np.array([[10, 10, 20, 20], [50, 10, 20, 20]])
    shared = {
        "event_list": cells("day"),
        "file_list": cells(cells("a", "b")),
        "face_bbx_list": cells(cells(boxes, boxes[:1])),
    }
    for setting, counted in {"easy": ([1], []), "medium": ([1], [1]), "hard": ([1, 2], [1])}.items():
        savemat(f"wider_{setting}_val.mat", shared | {"gt_list": cells(cells(*map(np.array, counted)))})
    options = "--wider-masks", ".", "--json"
    assert metrics(score(FOUND, *options)) == pytest.approx({"easy": 1, "medium": 5 / 6, "hard": 5 / 9})
    reordered = WIDER.replace("10 10 20 20\n50 10 20 20", "50 10 20 20\n10 10 20 20")
    assert "day/a.jpg are not the official ones" in score(FOUND, *options, labels=reordered).output
    Path("wider_hard_val.mat").write_text("damaged")
    assert "wider_hard_val.mat is not one of WIDER's mask files" in score(FOUND, *options).output


@pytest.mark.parametrize(
    ("detections", "expected"),
    [
        ([], 0),
        ([[0, 0, 9, 4, 5]], 1 / 2),  # IoU is 0.5 only if both end pixels count
        ([[0, 0, 9, 9, 9], [0, 0, 9, 9, 8], [20, 0, 29, 9, 7]], 1 / 2 + 1 / 3),  # a repeat is false
        ([[40, 0, 49, 9, 9], [40, 0, 49, 9, 8], [0, 0, 9, 9, 7]], 1 / 2),  # those on a masked face are not
    ],
)
def test_the_wider_protocol(detections, expected):
    faces = np.array([[0, 0, 9, 9], [20, 0, 29, 9], [40, 0, 49, 9]])
    masks = {"easy": [np.array([True, True, False])]}
    found = [np.array(detections, float).reshape(-1, 5)]
    assert wider_average_precision([faces], found, masks) == pytest.approx({"easy": expected})
