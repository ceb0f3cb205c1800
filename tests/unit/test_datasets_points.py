"""The points in label files."""

import json
import re

import numpy as np
import pytest
from PIL import Image, ImageOps

from facegate.evaluation.baselines import image_ids
from facegate.evaluation.datasets import DatasetConfig, load_dataset
from facegate.evaluation.errors import FacegateError

SIZE = 400, 200
POINTS = np.array([(124, 70), (156, 72), (140, 94), (128, 116), (152, 118)], float)
NO_NOSE = np.where(np.arange(5)[:, None] == 2, np.nan, POINTS)
NAMES = "left_eye", "right_eye", "nose", "mouth_left", "mouth_right"


@pytest.fixture
def load(tmp_path):
    def load(name, text, orientation=1, **options):
        exif = Image.Exif()
        exif[0x112] = orientation
        Image.new("RGB", SIZE).save(tmp_path / "a.jpg", exif=exif)
        (tmp_path / name).write_text(text, "utf-8")
        return load_dataset(DatasetConfig(labels=tmp_path if name == "a.txt" else tmp_path / name, **options))

    return load


def flat(points, marks=None, separator=" "):
    values = points if marks is None else np.column_stack([points, marks])
    return separator.join(f"{value:g}" for value in values.flat)


def coco(*keypoints):
    faces = [
        {"image_id": 1, "bbox": [100 + n, 40, 80, 100], "keypoints": json.loads(f"[{values}]")}
        for n, values in enumerate(keypoints)
    ]
    return "l.json", json.dumps({"images": [{"id": 1, "file_name": "a.jpg"}], "annotations": faces})


def dlib(*boxes):
    def box(n, parts):
        inside = "".join(f"<part name='{name}' x='{x}' y='{y}'/>" for name, (x, y) in parts)
        return f"<box left='{100 + n}' top='40' width='80' height='100'>{inside}</box>"

    image = "\n".join(box(*numbered) for numbered in enumerate(boxes))
    return "l.xml", f"<dataset><images><image file='a.jpg'>\n{image}</image></images></dataset>"


def table(columns, *rows):
    lines = [f"a.jpg,{100 + n},40,{180 + n},140,{row}" for n, row in enumerate(rows)]
    return "l.csv", "\n".join([f"image,xmin,ymin,xmax,ymax,{columns}", *lines])


def header(pattern, names=range(1, 6), axes="xy"):
    return ",".join(pattern.format(name=name, axis=axis) for name in names for axis in axes)


def yolo(values):
    return "a.txt", f"0 0.35 0.45 0.2 0.5 {values}"


PLAIN = table(header("{axis}{name}"), flat(POINTS, separator=","))
FILES = {
    "RetinaFace": (("l.txt", f"# a.jpg\n100 40 80 100 {flat(POINTS, [0] * 5)} 0.8"), POINTS),
    "RetinaFace, hidden": (("l.txt", f"# a.jpg\n100 40 80 100 {flat(POINTS, [0, 0, 1, 0, 0])} 0.8"), NO_NOSE),
    "RetinaFace, no flags": (("l.txt", f"# a.jpg\n100 40 80 100 {flat(POINTS)}"), POINTS),
    "SCRFD": (("l.txt", f"# a.jpg 400 200\n100 40 180 140 {flat(POINTS, [0, 0, -1, 0, 0])}"), NO_NOSE),
    "COCO, not labelled": (coco(flat(POINTS, [2, 2, 0, 2, 2], ",")), NO_NOSE),
    "COCO, hidden": (coco(flat(POINTS, [2, 2, 1, 2, 2], ",")), NO_NOSE),
    "COCO, with 1 for visible": (coco(flat(POINTS, [1, 1, 0, 1, 1], ",")), NO_NOSE),
    "YOLO": (yolo(flat(POINTS / SIZE)), POINTS),
    "YOLO and a confidence": (yolo(flat(POINTS / SIZE) + " 0.9"), POINTS),
    "YOLO, missing": (yolo(flat(np.nan_to_num(NO_NOSE / SIZE, nan=-1))), NO_NOSE),
    "YOLO, nan": (yolo(flat(NO_NOSE / SIZE)), NO_NOSE),
    "YOLO, visibilities": (yolo(flat(POINTS / SIZE, [2, 2, 0, 2, 2])), NO_NOSE),
    "YOLO, visibilities and a confidence": (yolo(flat(POINTS / SIZE, [2] * 5) + " 0.9"), POINTS),
    "YOLO, confidences": (yolo(flat(POINTS / SIZE, [0.98] * 5)), POINTS),
    "dlib": (dlib(list(zip((7, 8, 9, 10, 11), POINTS, strict=True))[::-1]), POINTS),
    "dlib, missing": (dlib([(n, POINTS[n]) for n in (0, 1, 3, 4)], [(2, POINTS[2])]), NO_NOSE),
    "CSV, numbered": (PLAIN, POINTS),
    "CSV, all x first": (
        table(
            header("lm_{axis}{name}", axes="x") + "," + header("lm_{axis}{name}", axes="y"),
            flat(POINTS.T, separator=","),
        ),
        POINTS,
    ),
    "CSV, blank": (
        table(header("Landmark {name} {axis}"), flat(NO_NOSE, separator=",").replace("nan", "")),
        NO_NOSE,
    ),
    "CSV, visibilities": (
        table(header("kp{name}_{axis}", axes="xyv"), flat(POINTS, [1, 1, 0, 1, 1], ",")),
        NO_NOSE,
    ),
    "CSV, named": (table(header("{name}_{axis}", NAMES), flat(POINTS, separator=",")), POINTS),
    "CSV, backwards": (
        table(header("{name}_{axis}", NAMES[::-1]), flat(POINTS[::-1], separator=",")),
        POINTS,
    ),
    "CSV, by the alphabet": (
        table(header("{axis}_{name}", sorted(NAMES)), flat(POINTS[np.argsort(NAMES)], separator=",")),
        POINTS,
    ),
}


@pytest.mark.parametrize("form", FILES)
def test_a_format_keeps_its_points(load, form):
    file, expected = FILES[form]
    [sample] = load(*file).samples
    np.testing.assert_array_equal(sample.points[0], expected)
    assert (sample.faces[0].tolist(), sample.attributes) == ([100, 40, 180, 140], {})


def test_other_columns_are_not_points(load):
    [sample] = load(*table("gaze_x,gaze_y,mouth_visible,x1,y1,x2,y2", "1,2,yes,3,4,5,6")).samples
    assert (sample.points.shape, len(sample.attributes)) == ((1, 0, 2), 7)


def test_points_stay_with_their_faces_through_sorting_and_filters(load):
    rows = ["200 40 80 100" + " -1" * 16, f"100 40 80 100 {flat(POINTS)}", f"10 10 8 8 {flat(POINTS / 9)}"]
    [sample] = load(
        "l.txt", "\n".join(["# a.jpg", *rows]), max_side=200, min_face=9, box_scale=(0.8, 0.8)
    ).samples
    np.testing.assert_array_equal(sample.points, [POINTS / 2, POINTS * np.nan])
    assert sample.in_view.tolist() == [True, True]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_points_turn_with_the_stored_pixels(load, tmp_path, orientation):
    [sample] = load(
        *table(header("{axis}{name}"), flat(POINTS + 0.5, separator=",")), orientation, labelled_on="stored"
    ).samples
    marked = Image.open(tmp_path / "a.jpg")
    for number, point in enumerate(POINTS.astype(int).tolist(), 1):
        marked.putpixel(point, (number, 0, 0))
    numbers = np.asarray(ImageOps.exif_transpose(marked))[..., 0]
    columns, rows = sample.points[0].astype(int).T
    mirrored = orientation in (2, 4, 5, 7)
    assert numbers[rows, columns].tolist() == ([2, 1, 3, 5, 4] if mirrored else [1, 2, 3, 4, 5])


def test_a_point_outside_the_image_is_not_visible(load):
    dataset = load("l.txt", f"# a.jpg\n100 40 80 100 {flat(np.nan_to_num(NO_NOSE, nan=201))}")
    np.testing.assert_array_equal(dataset.samples[0].points[0], NO_NOSE)
    assert dataset.oddities == ("Points outside their image, left out: 1 (first: a.jpg).",)


def test_points_do_not_change_the_ids_in_baselines(load):
    assert image_ids(load(*PLAIN)) == image_ids(load(*table("site", "street")))


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (coco("1, 2, 2, 3"), "l.json, annotations[0]: keypoints has 4 values"),
        (coco('1, "eye", 2'), "l.json, annotations[0].keypoints[1]"),
        (
            coco("120, 70, 2", "120, 70, 2, 130, 70, 2"),
            "annotations[1]: this face has 2 points, and another has 1",
        ),
        (
            ("l.txt", "# a.jpg\n100 40 80 100" + " 120" * 13),
            "l.txt, line 2: expected x, y, width, height and five",
        ),
        (yolo(flat(POINTS, [2] * 5)), "a.txt, line 1: 156 is not a fraction"),
        (dlib([(0, (1, 2)), (0, (3, 4))]), "l.xml, line 2: the box already has a part named '0'"),
        (dlib([(0, (1, ""))]), "l.xml, line 2: <part> has no y"),
        (table("nose_x", "140"), "l.csv, line 1: the point in 'nose_x' has no column for its y"),
        (table("nose_x,nose_y,Nose X", "1,2,3"), "more than one column is named"),
        (table("nose_x,nose_y", "140,"), "l.csv, line 2: '' is not a number"),
        (table("nose_x,nose_y", "0.35,0.47"), "far from their boxes"),
    ],
)
def test_doubtful_points_are_refused_with_their_place(load, file, message):
    with pytest.raises(FacegateError, match=re.escape(message)):
        load(*file)
