"""Each label format, as tools and people save it."""

import json
import math
import re
from typing import get_args
from urllib.parse import quote

import pytest
from click.testing import CliRunner
from PIL import Image

from facegate.evaluation.cli import main
from facegate.evaluation.config.dataset import LabelFormat
from facegate.evaluation.datasets import DatasetConfig, detect_format, load_dataset
from facegate.evaluation.errors import FacegateError
from facegate.evaluation.files import MAX_FILE_BYTES, read_text

WIDTH, HEIGHT = 1600, 50
FACES = {
    "a.png": [[10.5, 4, 40, 44], [1100, 5, 1230.25, 30]],
    "none.png": [],
    "été/顔 1.png": [[0, 0, 20, 50]],
}


def sides(box):
    return [box[0], box[1], box[2] - box[0], box[3] - box[1]]


def blocks(row, name=str):
    return "".join(
        f"{name(image)}\n{len(boxes)}\n"
        + "".join(" ".join(map(str, row(*sides(box)))) + "\n" for box in boxes)
        for image, boxes in FACES.items()
    )


def voc(name, boxes, extra=""):
    corners = "<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox>"
    objects = "".join(f"<object><name>face</name>{extra}{corners.format(*box)}</object>\n" for box in boxes)
    size = f"<size><width>{WIDTH}</width><height>{HEIGHT}</height></size>"
    return f"<annotation><filename>{name}</filename>{size}\n{objects}</annotation>"


def coco(**changes):
    images = [{"id": i, "file_name": name, "width": WIDTH, "height": HEIGHT} for i, name in enumerate(FACES)]
    annotations = [
        {"image_id": index, "category_id": 1, "bbox": sides(box)}
        for index, boxes in enumerate(FACES.values())
        for box in boxes
    ]
    return json.dumps(
        {"images": images, "annotations": annotations, "categories": [{"id": 1, "name": "face"}]} | changes
    )


def dataturks(name, boxes, **extra):
    annotation = [
        {
            "label": ["Face"],
            "points": [{"x": x2 / WIDTH, "y": y1 / HEIGHT}, {"x": x1 / WIDTH, "y": y2 / HEIGHT}],
            "imageWidth": WIDTH,
            "imageHeight": HEIGHT,
        }
        for x1, y1, x2, y2 in boxes
    ]
    return json.dumps({"content": name, "annotation": annotation or None} | extra) + "\n"


def dlib(name, boxes):
    box = "<box left='{}' top='{}' width='{}' height='{}'/>\n"
    return f"<image file='{name}'>" + "".join(box.format(*sides(each)) for each in boxes) + "</image>"


def yolo(boxes):
    return "".join(
        f"0 {(x + w / 2) / WIDTH:.6f} {(y + h / 2) / HEIGHT:.6f} {w / WIDTH:.6f} {h / HEIGHT:.6f}\n"
        for x, y, w, h in map(sides, boxes)
    )


def cvat(name, boxes):
    box = "<box label='face' xtl='{}' ytl='{}' xbr='{}' ybr='{}'/>\n"
    shapes = "".join(box.format(*each) for each in boxes)
    return f"<image name='{name}' width='{WIDTH}' height='{HEIGHT}'>{shapes}</image>"


def label_studio(name, boxes):
    results = [
        {
            "type": "rectanglelabels",
            "original_width": WIDTH,
            "original_height": HEIGHT,
            "value": {
                "x": 100 * x / WIDTH,
                "y": 100 * y / HEIGHT,
                "width": 100 * w / WIDTH,
                "height": 100 * h / HEIGHT,
                "rectanglelabels": ["Face"],
            },
        }
        for x, y, w, h in map(sides, boxes)
    ]
    return {
        "data": {"image": f"/data/local-files/?d=photos/{quote(name)}"},
        "annotations": [{"result": results}],
    }


def labelme(name, boxes):
    shapes = [{"label": "face", "shape_type": "rectangle", "points": [box[2:], box[:2]]} for box in boxes]
    return json.dumps({"shapes": shapes, "imagePath": name, "imageWidth": WIDTH, "imageHeight": HEIGHT})


CSV = "image,x1,y1,x2,y2\na.png,10.5,4,40,44\nnone.png,,,,\nété/顔 1.png,0,0,20,50\na.png,1100,5,1230.25,30\n"
FILES = {
    "wider": blocks(lambda *box: box),
    "fddb": blocks(
        lambda x, y, w, h: (h / 2, w / 2, math.pi / 2, x + w / 2, y + h / 2, 1), lambda name: name[:-4]
    ),
    "coco": coco(),
    "csv": CSV,
    "dataturks": "".join(dataturks(*image) for image in FACES.items()),
    "dlib": "<dataset><images>" + "".join(dlib(*image) for image in FACES.items()) + "</images></dataset>",
    "voc": {name[:-3] + "xml": voc(name, boxes) for name, boxes in FACES.items()},
    "yolo": {name[:-3] + "txt": yolo(boxes) for name, boxes in FACES.items()},
    "cvat": "<annotations>" + "".join(cvat(*image) for image in FACES.items()) + "</annotations>",
    "labelstudio": json.dumps([label_studio(*image) for image in FACES.items()]),
    "labelme": {name[:-3] + "json": labelme(name, boxes) for name, boxes in FACES.items()},
}


@pytest.fixture
def load(tmp_path):
    (tmp_path / "images/été").mkdir(parents=True)
    for shade, name in enumerate(FACES):
        Image.new("L", (WIDTH, HEIGHT), shade).save(tmp_path / "images" / name)

    def load(label_format, content, save=str.encode, **options):
        labels = tmp_path / label_format
        for name, text in content.items() if isinstance(content, dict) else [("", content)]:
            (labels / name).parent.mkdir(parents=True, exist_ok=True)
            (labels / name).write_bytes(save(text))
        return load_dataset(
            DatasetConfig(format=label_format, labels=labels, images=tmp_path / "images", **options)
        )

    return load


def faces(dataset):
    return {sample.name: sample.faces.tolist() for sample in dataset.samples}


def as_windows_saves(text):
    return (text.replace("\n", "\r\n") + "\r\n\r\n").encode("utf-8-sig")


@pytest.mark.parametrize("save", [str.encode, as_windows_saves])
@pytest.mark.parametrize("label_format", FILES)
def test_the_same_labels_give_the_same_samples_in_every_format(load, label_format, save):
    def described(dataset):
        return [(x.name, x.width, x.height, x.digest, x.ignored.shape, x.attributes) for x in dataset.samples]

    dataset = load(label_format, FILES[label_format], save)
    assert faces(dataset) == FACES
    assert dataset.oddities == ()
    assert described(dataset) == described(load("csv", CSV))


def test_every_format_is_recognised_and_gives_the_same_metrics(load, tmp_path):
    (tmp_path / "found.txt").write_text(
        "a.png\n2\n12 4 30 38 0.9\n500 9 30 30 0.8\nnone.png\n1\n5 5 20 20 0.3\n"
    )
    metrics = {}
    for label_format in get_args(LabelFormat):
        load(label_format, FILES[label_format], as_windows_saves)
        assert detect_format(tmp_path / label_format) == label_format
        paths = {"labels": label_format, "images": "images", "predictions": "found.txt"}
        options = [f"--{option}={tmp_path / path}" for option, path in paths.items()]
        result = CliRunner().invoke(main, ["score", "--json", *options], catch_exceptions=False)
        metrics[label_format] = json.loads(result.output[result.output.index("{") :])  # after any notes
    assert len(metrics) == 11
    assert metrics["csv"]["recall"] == pytest.approx(1 / 3)
    assert all(each == metrics["csv"] for each in metrics.values())


@pytest.mark.parametrize("label_format", FILES)
@pytest.mark.parametrize("other", FILES)
def test_a_file_of_another_format_is_refused(load, label_format, other):
    if other != label_format:
        with pytest.raises(FacegateError):
            load(label_format, FILES[other])
    else:
        with pytest.raises(FacegateError):
            load(label_format, "")


@pytest.mark.parametrize(
    ("label_format", "content"),
    [
        ("wider", "a.png\n2\n1 2 3 4 0 0 0 0 0 0\n10 20 20 20 0 0 0 1 0 0\n"),
        *(
            (
                "coco",
                coco(
                    annotations=[
                        {"image_id": 0, "bbox": [1, 2, 3, 4]},
                        {"image_id": "0", "bbox": [10, 20, 20, 20], key: 1},
                    ]
                ),
            )
            for key in ("iscrowd", "ignore")
        ),
        ("csv", "image,x1,y1,x2,y2,Difficult\na.png,1,2,4,6,FALSE\na.png,10,20,30,40,TRUE\n"),
        (
            "voc",
            voc("a.png", [[10, 20, 30, 40], [1, 2, 4, 6]], "<difficult>1</difficult>").replace(
                ">1</difficult><bndbox><xmin>1<", ">0</difficult><bndbox><xmin>1<"
            ),
        ),
        (
            "dlib",
            "<dataset><image file='a.png'><box left='1' top='2' width='3' height='4'/>"
            "<box left='10' top='20' "
            "width='20' height='20' ignore='1'/></image></dataset>",
        ),
    ],
)
def test_ignore_regions(load, label_format, content):
    sample = load(label_format, content).samples[0]
    assert (sample.faces.tolist(), sample.ignored.tolist()) == ([[1, 2, 4, 6]], [[10, 20, 30, 40]])


@pytest.mark.parametrize(
    "text",
    [
        "image;x1;y1;x2;y2\na.png;10,5;4;1230,25;44\n",
        "sep=;\nImage;X1;Y1;X2;Y2\na.png;10,500;4;1.230,25;44\n",
        'image,x1,y1,x2,y2\na.png,10.5,4,"1,230.25",44\n',
        'image,x1,y1,x2,y2\na.png,"10,5",4,"1 230,25",44\n',
        "Faces\n\n\tFileName\txmin\tymin\txmax\tymax\n0\ta.png\t10.5\t4\t1230.25\t44\n\t\t\t\t\t\n",
        "filename, x, y, w, h\n a.png , 10.5, 4, 1219.75, 40\nfilename, x, y, w, h\n",
        "image_id,x_1,y_1,width,height\na.png,10.5,4,1219.75,40\n",
        "image_name,width,height,x0,y0,x1,y1\na.png,1600,50,10.5,4,1230.25,44\n",
        "file,left,top,right,bottom,width,height\na.png,10.5,4,1230.25,44,1219.75,40\n",
        "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name,image_width,image_height\n"
        "face,10.5,4,1219.75,40,a.png,1600,50\n",
        "path,x_center,y_center,w,h\nC:\\Users\\me\\faces\\A.PNG,620.375,24,1219.75,40\n",
        "image,xmin,xmax,ymin,ymax\n.\\images\\a.png,10.5,1230.25,4,44\n",
    ],
)
def test_csv_as_people_save_it(load, text):
    (sample,) = load("csv", text).samples
    assert (sample.name, sample.faces.tolist(), sample.attributes) == ("a.png", [[10.5, 4, 1230.25, 44]], {})


def test_attributes_stay_with_their_face(load):
    text = "image,x,y,w,h,Light,ignore\na.png,50,0,9,9,night,0\na.png,30,0,9,9,dusk,1\n"
    text += "a.png,20,0,9,9,,0\na.png,1,0,9,9,day,0"
    assert load("csv", text).samples[0].attributes == {"light": ("day", "unknown", "night")}


def test_wider_attributes_empty_entries_and_empty_boxes(load):
    text = "none.png\n0\n0 0 0 0 0 0 0 0 0 0 \n"
    text += "a.png\n3\n1 2 3 4 2 1 1 0 1 1 \n5 5 0 9 0 0 0 0 0 0\n1602 4 -2 9 0 0 0 0 0 0\n"
    dataset = load("wider", text)
    assert faces(dataset) == {"a.png": [[1, 2, 4, 6]], "none.png": []}
    assert dataset.samples[0].attributes == {
        "blur": ("heavy",),
        "expression": ("exaggerated",),
        "illumination": ("extreme",),
        "occlusion": ("partial",),
        "pose": ("atypical",),
    }
    assert dataset.oddities == ("Boxes without area, left out: 2 (first: a.png).",)


def test_a_tilted_ellipse_becomes_the_box_around_it(load):
    dataset = load("fddb", f"a\n1\n20 10 {math.pi / 6} 100 25 1\n")
    assert faces(dataset) == {"a.png": [[81.97, 11.77, 118.03, 38.23]]}


def test_an_image_without_a_label_file(load):
    dataset = load("yolo", {"a.txt": yolo(FACES["a.png"]), "._a.txt": "litter"})
    assert faces(dataset) == {name: [] for name in FACES} | {"a.png": FACES["a.png"]}
    assert dataset.oddities == ("Images with no label file, taken to have no face: 2 (first: none.png).",)
    dataset = load("voc", {"a.xml": voc("renamed since.png", FACES["a.png"])})
    assert faces(dataset) == {"a.png": FACES["a.png"]}
    assert dataset.oddities == ("Images with no label file, left out: 2 (first: none.png).",)


def test_dataturks_urls_and_skipped_images(load):
    text = dataturks("http://example.org/1f___a.png", FACES["a.png"])
    dataset = load("dataturks", text + dataturks("none.png", [], metadata={"status": "skipped"}))
    assert faces(dataset) == {"a.png": FACES["a.png"]}
    assert "skipped in labelling" in dataset.oddities[0]


@pytest.mark.parametrize("classes", [["Face"], [1], ["1"]])
def test_classes_by_name_or_number(load, classes):
    files = {"classes.txt": "person\nface\n", "a.txt": "0 .5 .5 1 1\n1 .5 .5 .5 .2\n"}
    dataset = load("yolo", files, classes=classes)
    assert faces(dataset)["a.png"] == [[400, 20, 1200, 30]]
    assert "Boxes of other classes ('person'), left out: 1" in dataset.oddities[0]


def test_several_classes_need_a_choice(load):
    text = "image,x,y,w,h,label\na.png,1,1,9,9,masked\na.png,20,1,9,9,bare\na.png,40,1,9,9,hand\n"
    with pytest.raises(FacegateError, match=r"several classes \('bare', 'hand', 'masked'\); set classes"):
        load("csv", text)
    with pytest.raises(FacegateError, match="no class 'maskd'; did you mean 'masked'"):
        load("csv", text, classes=["maskd", "bare"])
    assert load("csv", text, classes=["masked", "bare"]).samples[0].attributes == {
        "class": ("masked", "bare")
    }


HEADER = "image,x1,y1,x2,y2\n"


@pytest.mark.parametrize(
    ("label_format", "content", "message"),
    [
        ("csv", "a.png,1,2,3,4\n", "found no header"),
        ("csv", HEADER + "a.png,1,5,2,3,4\n", "line 2: the row has 6 cells"),
        ("csv", HEADER + "a.png,1,2,30,\n", "line 2: '' is not a number"),
        ("csv", HEADER + "\na.png,nan,2,30,40\n", "line 3: 'nan' is not a number"),
        ("csv", HEADER + ",1,2,30,40\n", "line 2: the row has no image name"),
        ("csv", HEADER + 'a.png,1,2,"1,230",40\n', "line 2: '1,230' may have a decimal mark or a thousands"),
        (
            "csv",
            HEADER + "a.png,100,20,30,25\n",
            "line 2: the box x1=100, y1=20, x2=30, y2=25 of a.png ends before",
        ),
        ("csv", HEADER + "a.png,10,60,30,80\n", "wholly outside a.png, which is 1600×50"),
        ("wider", "a.png\n1\n0.1 0.2 0.5 0.6\n", "every box is in fractions"),
        ("csv", HEADER + "a.png,1,2,30,40\na.png,0.1,0.2,0.5,0.6\n", "line 3: this box is in fractions"),
        ("csv", HEADER + "train/a.png,1,2,30,40\n", "line 2: the image train/a.png is not in"),
        ("csv", HEADER + "a.png\n", "no labelled face"),
        ("csv", HEADER, "the dataset is empty"),
        ("csv", "image,x1,y1,x2,y2,x1\na.png,1,2,3,4,2\n", "more than one column is named 'x1'"),
        ("csv", "image,x1,y1,x2,y2,x3,y3\na.png,1,2,3,4,5,6\n", "more than two points"),
        ("csv", 'image,x,y,w,h,note\na.png,1,2,3,4,"tall\na.png,9,2,3,4,\n', "line 2: a quote is not closed"),
        ("csv", "image,x,y,w,h,class\na.png,1,2,3,4,face\na.png,9,2,3,4,\n", "line 3: this box has no class"),
        ("csv", "image,x,y,w,h,ignore\na.png,1,2,3,4,maybe\n", "line 2: 'maybe' is neither 0 nor 1"),
        ("csv", "image,width,height,x1,y1,x2,y2\na.png,800,25,1,2,3,4\n", "of 800×25, but a.png is 1600×50"),
        ("wider", "a.png\n2\n1 2 3 4\nnone.png\n0\n", "line 4: expected x, y, width, height"),
        ("wider", "a.png\n1\n1 2 3 4\n5 6 7 8\n", "line 4: expected an image name"),
        ("wider", "a.png\n2\n1 2 3 4\n", "line 2: a.png has 2 boxes, but the file ends after 1"),
        ("wider", "a.png\n1\n1 2 3 4 3 0 0 0 0 0\n", "line 3: blur is 3"),
        (
            "wider",
            "a.png\n1\n1 2 3 4\na.png\n1\n5 6 7 8\n",
            "line 4: a.png already has an entry that differs",
        ),
        ("fddb", "a\n1\n10 20 30 40 1\n", "line 3: the angle 30 is not in radians"),
        ("yolo", {"a.txt": "0 100 20 30 30\n"}, "line 1: 100 is not a fraction"),
        ("yolo", {"a.txt": "0 .1 .1 .2\n"}, "line 1: expected class, centre x"),
        ("yolo", {"a.txt": ".5 .5 .2 .2 0\n"}, "the class .5 is not a whole number"),
        ("yolo", {"gone.txt": "0 .5 .5 .2 .2\n"}, "the image gone is not in"),
        ("voc", {"a.xml": voc("none.png", [[1, 2, 3, 4]])}, "could belong to a.png or to none.png"),
        ("voc", voc("a.png", [[1, 2, "", 4]]), "line 2: <bndbox> has no xmax"),
        ("voc", "<annotation>" * 300, "nested deeper than the limit of 200"),
        ("voc", "<!DOCTYPE a [<!ENTITY b 'c'>]><annotation>&b;</annotation>", "uses the XML entity 'b'"),
        ("coco", '{"info": ' + "[" * 300 + "]" * 300 + "}", "nested deeper than the limit of 200"),
        (
            "coco",
            coco(annotations=[{"image_id": 9, "bbox": [1, 2, 3, 4]}]),
            "annotations[0]: no image has the id 9",
        ),
        ("coco", coco(annotations=[{"image_id": 0, "bbox": [1, 2, 3]}]), "annotations[0].bbox"),
        ("coco", coco(categories=[{"id": 2, "name": "face"}]), "no category has the id 1"),
        (
            "coco",
            coco(images=[{"id": 0, "file_name": name} for name in FACES]),
            "images[1]: the id 0 is used twice",
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_doubtful_labels_are_refused_with_their_place(load, label_format, content, message):
    with pytest.raises(FacegateError, match=re.escape(message)):
        load(label_format, content)


@pytest.mark.parametrize(("encoding", "line"), [("utf-16", 1), ("cp1252", 2)])
def test_text_must_be_utf8(tmp_path, encoding, line):
    (path := tmp_path / "labels.csv").write_text("image\nété.png", encoding)
    with pytest.raises(FacegateError, match=f"labels.csv, line {line}: this is not UTF-8"):
        read_text(path)


def test_the_size_limit(tmp_path):
    with (path := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(FacegateError, match="the limit is 1,073,741,824"):
        read_text(path)
