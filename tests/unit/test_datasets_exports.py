"""Labels as tools export them: their layouts, shapes and paths. No test here names the format."""

import json
import math
import re

import pillow_heif
import pytest
from PIL import Image

from facegate.evaluation.datasets import DatasetConfig, detect_format, load_dataset
from facegate.evaluation.errors import FacegateError

IMAGE = object()
"""Stands for a picture of 400×200."""
FACE = [100, 40, 180, 140]
ROW = "0 0.35 0.45 0.2 0.5"
LANDMARKS = [(0.31, 0.35), (0.39, 0.35), (0.35, 0.47), (0.32, 0.58), (0.38, 0.58)]


@pytest.fixture
def load(tmp_path):
    def load(files, labels, **options):
        for name, content in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is IMAGE and name.endswith(".heic"):
                pillow_heif.from_pillow(Image.new("RGB", (400, 200))).save(path)
            elif content is IMAGE:
                Image.new("RGB", (400, 200)).save(path)
            elif isinstance(content, bytes):
                path.write_bytes(content)
            else:
                path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        table = {"labels": labels, **options}
        return load_dataset(DatasetConfig.model_validate(table, context={"root": tmp_path}))

    return load


def faces(dataset):
    return {sample.name: sample.faces.tolist() for sample in dataset.samples}


def refused(message):
    return pytest.raises(FacegateError, match=re.escape(message))


def flat(points):
    return " ".join(f"{value:.6f}" for point in points for value in point)


def ellipse(corners, x=0.35, y=0.45):
    angles = [2 * math.pi * corner / corners for corner in range(corners)]
    return [(x + 0.1 * math.cos(angle), y + 0.25 * math.sin(angle)) for angle in angles]


ROBOFLOW = {
    "data.yaml": "train: ../train/images\nval: ../valid/images\ntest: ../test/images\nnames: ['face']",
    "README.roboflow.txt": "Faces, v1",
    "train/images/t.png": IMAGE,
    "train/labels/t.txt": ROW,
    "valid/images/a.png": IMAGE,
    "valid/labels/a.txt": ROW,
}
ULTRALYTICS = {
    "faces.yaml": "path: /content/faces\ntrain: images/train\nval: images/val\ntest:\nnames:\n  0: face",
    "images/train/t.png": IMAGE,
    "labels/train/t.txt": ROW,
    "images/val/a.png": IMAGE,
    "labels/val/a.txt": ROW,
}
LISTED = ULTRALYTICS | {
    "faces.yaml": "path: .\nval: val.txt\nnames: {0: face}",
    "val.txt": "data/images/val/a.png\n",
    "images/val/unlisted.png": IMAGE,
}
DARKNET = {
    "obj.names": "face",
    "train.txt": "data/obj_train_data/a.png",
    "obj_train_data/a.png": IMAGE,
    "obj_train_data/a.txt": ROW,
}


@pytest.mark.parametrize(
    ("files", "labels"),
    [
        *((ROBOFLOW, labels) for labels in ("data.yaml", ".", "valid", "valid/labels")),
        *((ULTRALYTICS, labels) for labels in ("faces.yaml", ".", "labels/val")),
        (ULTRALYTICS | {"faces.yaml": "names: [face]"}, "."),
        (ULTRALYTICS | {"faces.yaml": "val: [D:\\faces\\images\\val]\nnames: [face]"}, "faces.yaml"),
        (LISTED, "faces.yaml"),
        (LISTED, "."),
        (DARKNET, "."),
        (DARKNET, "obj_train_data"),
        ({"classes.txt": "face", "notes.json": {"a": 1}, "images/a.png": IMAGE, "labels/a.txt": ROW}, "."),
    ],
)
def test_yolo_layouts(load, files, labels):
    assert faces(load(files, labels, classes=["face"])) == {"a.png": [FACE]}


def test_a_projects_other_yaml_files_are_passed_over(load):
    files = {
        "data.yaml": "- {{ template }}",
        "ci.yml": "job:\n  names: [",
        "set/a.png": IMAGE,
        "set/a.txt": ROW,
    }
    assert faces(load(files, "set")) == {"a.png": [FACE]}


def test_yolo_splits(load):
    assert load(ROBOFLOW, ".").oddities == ("Splits other than val, left out (see split): 1 (first: train).",)
    assert list(faces(load({}, ".", split="train"))) == ["t.png"]
    assert list(faces(load({}, ".", split="valid", images="."))) == ["a.png"]
    with refused("no split 'trian'; did you mean 'train'"):
        load({}, ".", split="trian")
    both = {"data.yaml": "val: [train/images, valid/images]"}
    assert list(faces(load(both, "data.yaml"))) == ["train/images/t.png", "valid/images/a.png"]
    assert "do not exist" in load({"data.yaml": "train: train/images\nval: gone/images"}, ".").oddities[0]
    with refused("has the splits train and test; set split"):
        load({"data.yaml": "train: train/images\ntest: valid/images"}, ".")


def test_yolo_classes_that_are_no_faces(load):
    assert (
        "there is no other: 1 (first: 'dog')"
        in load(ROBOFLOW | {"data.yaml": "names: [dog]"}, "valid").oddities[0]
    )
    with refused("every object in it is of the class 'dog'"):
        load({"data.yaml": "names: [dog, face]"}, "valid")


@pytest.mark.parametrize(
    ("description", "message"),
    [
        ("names: [face\nnc: 1", "data.yaml, line 2: not valid YAML"),
        ("names: !!python/object/apply:list [[face]]", "line 1: not valid YAML"),
        ("kpt_shape: five", "not the data.yaml of a YOLO export"),
    ],
)
def test_a_bad_data_yaml(load, description, message):
    with refused(message):
        load(ROBOFLOW | {"data.yaml": description}, "valid")


@pytest.mark.parametrize("confidence", ["", " 0.87"])
@pytest.mark.parametrize(
    "row",
    [
        ROW,
        f"{ROW} {flat(LANDMARKS)}",
        f"{ROW} {flat((*point, 2) for point in LANDMARKS)}",
        f"{ROW} {flat((*point, 1) for point in LANDMARKS)}",
        f"{ROW} {flat((*point, 0.98) for point in LANDMARKS)}",
        ROW + " -1" * 10,
        ROW + " 0" * 15,
        "0 .25 .2 .45 .2 .45 .7 .25 .7",
        "0 .25 .2 .45 .2 .35 .7",
        *(f"0 {flat(ellipse(corners))}" for corners in (8, 12, 36)),
    ],
)
def test_yolo_rows(load, row, confidence):
    assert faces(load({"a.png": IMAGE, "a.txt": row + confidence}, ".")) == {"a.png": [FACE]}


def test_a_polygon_that_lies_in_the_box_that_its_first_values_would_be(load):
    files = {"a.png": IMAGE, "a.txt": f"0 {flat(ellipse(12, 0.6, 0.7))} 0.9"}
    assert faces(load(files, ".")) == {"a.png": [[200, 90, 280, 190]]}


def test_rows_that_could_be_either_need_data_yaml(load):
    files = {"a.png": IMAGE, "a.txt": f"{ROW} 0.35 0.6"}
    with refused("a.txt, line 1: rows of 7 values could be polygons or boxes with key points"):
        load(files, ".")
    assert faces(load({"data.yaml": "kpt_shape: [1, 2]"}, ".")) == {"a.png": [FACE]}
    assert faces(load({"data.yaml": "task: segment"}, ".")) == {"a.png": [[80, 90, 140, 120]]}
    with refused("line 1: the row has 7 values, and kpt_shape [5, 3] needs 20"):
        load({"data.yaml": "kpt_shape: [5, 3]"}, ".")


@pytest.mark.parametrize(
    "text",
    [
        "# day/a 1.png\n100 40 80 100\n",
        "# day/a 1.png\n100 40 80 100" + " -1.0" * 15 + " 0.8\n",
        "# day/a 1.png 400 200\n100 40 180 140" + " -1.0" * 15 + "\n",
        "# day/a 1.png 400 200\n100 40 180 140 0\n1 1 9 9 1\n",
    ],
)
def test_wider_lists(load, text):
    assert faces(load({"images/day/a 1.png": IMAGE, "label.txt": text}, "label.txt")) == {
        "day/a 1.png": [FACE]
    }


def test_a_list_of_both_kinds_is_refused(load):
    with refused("line 3: only some names are followed by a size"):
        load({"label.txt": "# a.png\n1 2 3 4\n# b.png 400 200\n1 2 3 4"}, "label.txt")


def voc(head="", name="face", more="", box=FACE):
    return f"<annotation>{head}<object><name>{name}</name>{bndbox(box)}{more}</object></annotation>"


def bndbox(box):
    return "<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox>".format(*box)


def voc_attributes(**values):
    pairs = (
        f"<attribute><name>{name}</name><value>{value}</value></attribute>" for name, value in values.items()
    )
    return f"<attributes>{''.join(pairs)}</attributes>"


def test_voc_folders_and_stale_names(load):
    files = {
        "Annotations/x.xml": voc("<folder>day</folder><filename>a.png</filename>"),
        "Annotations/y.xml": voc("<folder>night</folder><filename>a.png</filename>", box=[1, 2, 3, 4]),
        "Annotations/1.xml": voc("<folder>VOC2012</folder><filename>2.png</filename>"),
        "Annotations/2.xml": voc("<filename>1.png</filename>", box=[5, 6, 7, 8]),
    }
    files |= {f"JPEGImages/{name}.png": IMAGE for name in ("day/a", "night/a", "1", "2")}
    assert faces(load(files, "Annotations")) == {
        "1.png": [FACE],
        "2.png": [[5, 6, 7, 8]],
        "day/a.png": [FACE],
        "night/a.png": [[1, 2, 3, 4]],
    }


def test_a_voc_part_counts_only_when_it_is_asked_for(load):
    part = f"<part><name>eye</name>{bndbox([110, 60, 120, 70])}</part>"
    assert faces(load({"a.png": IMAGE, "a.xml": voc(more=part)}, ".")) == {"a.png": [FACE]}
    assert faces(load({}, ".", classes=["eye"])) == {"a.png": [[110, 60, 120, 70]]}


def coco(name="a.png", **annotation):
    return {
        "images": [{"id": 1, "file_name": name, "attributes": {"site": "porch"}}],
        "annotations": [{"image_id": 1, "bbox": [100, 40, 80, 100]} | annotation],
    }


@pytest.mark.parametrize(
    "name",
    [
        "..\\..\\studio\\media\\upload\\3\\a b.png",
        "/data/upload/3/5f0c9e1d-a%20b.png",
        "/data/local-files/?d=Users%5Cme%5Ca%20b.png",
        "https://example.org/set/a%20b.png?signature=1/2",
        "a%20b.png",
    ],
)
def test_paths_of_a_labelling_server(load, name):
    assert faces(load({"images/a b.png": IMAGE, "set.json": coco(name)}, "set.json")) == {"a b.png": [FACE]}


@pytest.mark.parametrize("name", ["../train/a.png", "20240101-a.png"])
def test_a_missing_image_is_not_replaced_by_a_namesake(load, name):
    with refused("is not in"):
        load({"val/a.png": IMAGE, "train/b.png": IMAGE, "set.json": coco(name)}, "set.json", images="val")


def test_coco_as_python_writes_it(load):
    labels = coco(area=math.nan, iscrowd="0", attributes={"mask": True, "note": '"[' * 300, "ids": [1]})
    (sample,) = load({"a.png": IMAGE, "set.json": labels}, "set.json").samples
    assert sample.attributes == {"mask": ("true",), "note": ('"[' * 300,), "site": ("porch",)}
    for value in (math.nan, "nan"):
        with refused("annotations[0].bbox[2]"):
            load({"set.json": coco(bbox=[1, 2, value, 4])}, "set.json")


def cvat(shapes):
    return f"<annotations><image name='a.png' width='400' height='200'>{shapes}</image></annotations>"


def studio(*results, **task):
    sized = [{"original_width": 400, "original_height": 200} | result for result in results]
    return [{"data": {"photo": "/data/upload/1/a.png"}, "annotations": [{"result": sized}]} | task]


def labelme(kind, points, **more):
    return {"imagePath": "a.png", "shapes": [{"label": "face", "shape_type": kind, "points": points} | more]}


RECTANGLE = {"x": 25, "y": 20, "width": 20, "height": 50}
TURNED = "<attributes><attribute><name>rotation</name><value>90.0</value></attribute></attributes>"


@pytest.mark.parametrize(
    "labels",
    [
        coco(bbox=[90, 50, 100, 80], attributes={"rotation": 270.0}),
        coco(bbox=[90, 50, 100, 80], attributes={"rotation": "90"}),
        coco(attributes={"rotation": "left"}),
        voc("<filename>a.png</filename>", more=TURNED, box=[90, 50, 190, 130]),
        cvat("<box label='face' xtl='90' ytl='50' xbr='190' ybr='130' rotation='90.00'/>"),
        cvat("<polygon label='face' points='100,40;180,90;120,140'/><points label='eye' points='1,2'/>"),
        cvat("<ellipse label='face' cx='140' cy='90' rx='50' ry='40' rotation='90'/>"),
        cvat("<mask label='face' rle='0, 8000' left='100' top='40' width='80' height='100'/>"),
        studio({"type": "rectangle", "value": {"x": 45, "y": 20, "width": 25, "height": 40, "rotation": 90}}),
        studio({"type": "polygonlabels", "value": {"points": [[25, 20], [45, 30], [30, 70]]}}),
        studio({"type": "ellipselabels", "value": {"x": 35, "y": 45, "radiusX": 10, "radiusY": 25}}),
        labelme("rectangle", [[180, 40], [100, 140]]),
        labelme(None, [[100, 40], [180, 90], [120, 140]]),
    ],
    ids=range(13),
)
def test_every_shape_becomes_the_upright_box_around_it(load, labels):
    assert faces(load({"a.png": IMAGE, "set.any": labels}, "set.any")) == {"a.png": [FACE]}


def test_a_labelme_circle_with_its_image_in_another_folder(load):
    labels = labelme("circle", [[100, 100], [130, 140]]) | {"imagePath": "..\\photos\\a.png"}
    assert faces(load({"photos/a.png": IMAGE, "json/a.json": labels}, "json")) == {
        "a.png": [[50, 50, 150, 150]]
    }


@pytest.mark.parametrize(
    ("labels", "attributes"),
    [
        (
            cvat(
                "<tag label='night'/>"
                "<box label='face' occluded='1' xtl='100' ytl='40' xbr='180' ybr='140'>"
                "<attribute name='age'>child</attribute><attribute name='ignore'>false</attribute></box>"
                "<box label='face' xtl='1' ytl='1' xbr='9' ybr='9'>"
                "<attribute name='ignore'>true</attribute></box>"
            ),
            {"age": ("child",), "night": ("true",), "occluded": ("true",)},
        ),
        (
            coco(attributes={"age": "child", "ignore": False}, category_id=1)
            | {"categories": [{"id": 1, "name": "face"}]},
            {"age": ("child",), "site": ("porch",)},
        ),
        (
            voc("<filename>a.png</filename>", more=voc_attributes(age="child", ignore="False")),
            {"age": ("child",)},
        ),
        (
            studio(
                {"id": "a", "type": "rectangle", "value": RECTANGLE},
                {"id": "a", "type": "labels", "value": RECTANGLE | {"labels": ["Face"]}},
                {
                    "id": "a",
                    "type": "choices",
                    "from_name": "age",
                    "value": RECTANGLE | {"choices": ["child"]},
                },
                {"id": "b", "type": "choices", "from_name": "light", "value": {"choices": ["night"]}},
            ),
            {"age": ("child",), "light": ("night",)},
        ),
        (
            labelme("rectangle", [FACE[:2], FACE[2:]], flags={"mask": True}) | {"flags": {"night": False}},
            {"mask": ("true",), "night": ("false",)},
        ),
    ],
    ids=["cvat", "coco", "voc", "labelstudio", "labelme"],
)
def test_attributes(load, labels, attributes):
    (sample,) = load({"a.png": IMAGE, "set.any": labels}, "set.any", classes=["face"]).samples
    assert (sample.faces.tolist(), sample.attributes) == ([FACE], attributes)


def marked(label_format, name, value):
    """The labels of a face, and of a box at 1, 1, 9, 9 that has this attribute."""
    if label_format == "coco":
        labels = coco()
        labels["annotations"].append({"image_id": 1, "bbox": [1, 1, 8, 8], "attributes": {name: value}})
        return labels
    if label_format == "voc":
        second = f"<object><name>face</name>{bndbox([1, 1, 9, 9])}{voc_attributes(**{name: value})}</object>"
        return voc(f"<filename>a.png</filename>{second}")
    if label_format == "cvat":
        return cvat(
            "<box label='face' xtl='100' ytl='40' xbr='180' ybr='140'/>"
            "<box label='face' xtl='1' ytl='1' xbr='9' ybr='9'>"
            f"<attribute name='{name}'>{value}</attribute></box>"
        )
    labels = labelme("rectangle", [[1, 1], [9, 9]], flags={name: value})
    labels["shapes"] += labelme("rectangle", [FACE[:2], FACE[2:]])["shapes"]
    return labels


@pytest.mark.parametrize("label_format", ["coco", "voc", "cvat", "labelme"])
@pytest.mark.parametrize(
    ("name", "value", "ignored"),
    [
        ("ignore", True, True),
        ("Ignore", "yes", True),
        ("difficult", 1, True),
        ("is_crowd", "true", True),
        ("ignore", False, False),
        ("ignore", "false", False),
        ("ignore", "__undefined__", False),
    ],
)
def test_an_attribute_makes_an_ignore_region_in_every_export(load, label_format, name, value, ignored):
    (sample,) = load({"a.png": IMAGE, "set.any": marked(label_format, name, value)}, "set.any").samples
    assert sample.ignored.tolist() == ([[1, 1, 9, 9]] if ignored else [])
    assert sample.faces.tolist() == ([FACE] if ignored else [[1, 1, 9, 9], FACE])
    assert name not in sample.attributes


@pytest.mark.parametrize("label_format", ["coco", "voc", "cvat", "labelme"])
def test_an_ignore_attribute_that_is_no_yes_or_no(load, label_format):
    with refused("'maybe' is neither 0 nor 1"):
        load({"a.png": IMAGE, "set.any": marked(label_format, "ignore", "maybe")}, "set.any")


@pytest.mark.parametrize("stated", ["..\\images\\a.png", "../images/renamed.png", "a.png", "C:\\gone\\a.png"])
@pytest.mark.parametrize("options", [{}, {"images": "val"}, {"images": "val/images"}])
def test_labelme_from_the_folder_of_a_split(load, stated, options):
    labels = labelme("rectangle", [FACE[:2], FACE[2:]]) | {"imagePath": stated}
    files = {"val/images/a.png": IMAGE, "val/images/b.png": IMAGE, "val/labels/a.json": labels}
    dataset = load(files, "val", **options)
    assert faces(dataset) == {"a.png": [FACE]}
    assert dataset.oddities == ("Images with no label file, left out: 1 (first: b.png).",)


def test_labelme_splits_keep_their_namesakes_apart(load):
    files = {}
    for split, box in ("train", [1, 2, 3, 4]), ("val", FACE):
        labels = labelme("rectangle", [box[:2], box[2:]]) | {"imagePath": "../photos/a.png"}
        files |= {f"{split}/photos/a.png": IMAGE, f"{split}/json/a.json": labels}
    assert faces(load(files, ".")) == {"train/photos/a.png": [[1, 2, 3, 4]], "val/photos/a.png": [FACE]}


@pytest.mark.parametrize(("labels", "images"), [("Annotations", "JPEGImages"), ("labels", "images")])
def test_voc_from_the_folder_of_a_split(load, labels, images):
    files = {f"val/{images}/a.png": IMAGE, f"val/{labels}/a.xml": voc("<filename>a.png</filename>")}
    assert faces(load(files, "val")) == {"a.png": [FACE]}


def test_label_studio_uses_one_annotation_of_each_task(load):
    right, wrong = ({"result": [{"type": "rectangle", "value": RECTANGLE | {"x": x}}]} for x in (25, 50))
    skipped = studio(
        data={"image": "b.png"}, annotations=[wrong | {"was_cancelled": True}], predictions=[wrong]
    )
    tasks = studio(annotations=[wrong, right | {"ground_truth": True}]) + skipped
    dataset = load({"a.png": IMAGE, "tasks.json": tasks}, "tasks.json")
    assert faces(dataset) == {"a.png": [FACE]}
    assert dataset.oddities == ("Images that were skipped in labelling, left out: 1 (first: b.png).",)
    with refused("has 2 annotations that differ"):
        load({"tasks.json": studio(annotations=[wrong, right])}, "tasks.json")


@pytest.mark.parametrize(
    "table",
    [
        "ImageID,XMin,XMax,YMin,YMax,IsGroupOf\né,0.25,0.45,0.2,0.7,0\né,0.5,1.000,0,1,1\n",
        "1\nimage_id x_1 y_1 width height\né.png    100  40 80\t100 \n",
        'image,width,height,bbox\né.png,400,200,"[100.0, 40.0, 80.0, 100.0]"\né.png,400,200,[]\n',
        "image;bbox_xyxy\né.png;(100 40 180 140)\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_tables(load, table, encoding):
    assert faces(load({"é.png": IMAGE, "table": table.encode(encoding)}, "table")) == {"é.png": [FACE]}


def test_pictures_beside_yolo_labels(load):
    files = {"a.heic": IMAGE, "a.txt": ROW, "b.heic": IMAGE, "b.jpg": IMAGE, "b.txt": ROW}
    assert faces(load(files, ".")) == {"a.heic": [FACE], "b.jpg": [FACE]}
    with refused("c.gif is in a format that is not read"):
        load({"c.gif": IMAGE, "c.txt": ROW}, ".")


@pytest.mark.parametrize(
    ("files", "labels", "message"),
    [
        ({"a.txt": ROW, "a.xml": voc()}, ".", "it holds yolo (a.txt) and voc (a.xml); name the format"),
        ({"a.png": IMAGE}, ".", "it holds no label file"),
        ({"set.json": coco()}, ".", "coco labels are one file"),
        ({"x": ""}, "x", "it is empty"),
        ({"x": b"PK\3\4"}, "x", "an archive or a workbook"),
        ({"x": "a.png\n1\n1 2 3 4 0.9"}, "x", "it starts with 'a.png'"),
        ({"x": [{"image_id": 1, "score": 1}]}, "x", "it holds predictions"),
        ({"x": [{"text": "a", "annotation_id": 1}]}, "x", "x, [0]: the task names 0 images"),
        ({"x": studio({"type": "brushlabels"})}, "x", "a brushlabels region, which is not read"),
        ({"x": studio({"type": "square", "value": RECTANGLE})}, "x", "the unknown type 'square'"),
        ({"x": "<annotations><track/></annotations>"}, "x", 'export the task as "CVAT for images"'),
        ({"x": labelme("cuboid", [])}, "x", "shapes[0]: the shape_type 'cuboid' is not known"),
        ({"x": "image x y w h\na.png 1 2 3"}, "x", "line 2: the row has 4 cells and the header 5"),
        ({"x": 'image,bbox\na.png,"[1, 2, 3]"'}, "x", "line 2: expected one box of four numbers"),
        ({"x": '{"images": [],\n"annotations": [}'}, "x", "line 2: not a label file"),
    ],
)
def test_what_is_in_doubt_is_refused(load, files, labels, message):
    with refused(message):
        load(files, labels)


def test_a_missing_file_has_no_format(tmp_path):
    with refused("gone.csv: No such file"):
        detect_format(tmp_path / "gone.csv")
