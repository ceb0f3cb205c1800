"""Frames as a player shows them, and labels on them."""

import hashlib
import json

import av
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from facegate.evaluation.cli import main
from facegate.evaluation.datasets import DatasetConfig, load_dataset
from facegate.evaluation.errors import FacegateError

FACE = [16, 12, 32, 36]


def save_video(path, matrix=None, title="porch"):
    """Frame n of ten has the shade 20n. Its top left corner is white, and beside that it is red."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        container.metadata["title"] = title
        stream = container.add_stream("libx264", rate=25, width=64, height=48)
        if matrix:
            a, b, c, d = (round(value * 2**16) for value in matrix)
            stream.set_display_matrix([a, b, 0, c, d, 0, 0, 0, 2**30])
        for number in range(10):
            pixels = np.full((48, 64, 3), 20 * number, np.uint8)
            pixels[:16, :16], pixels[:16, 16:32] = 255, (255, 0, 0)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        container.mux(stream.encode())


def middle_frame(path):
    (sample,) = load_dataset(DatasetConfig(images=path.parent, only=[path.name], frames_per_clip=1)).samples
    return sample


def plain_digest(path, number):
    """What baselines have always held for a frame."""
    return hashlib.sha256(
        f"{hashlib.sha256(path.read_bytes()).hexdigest()} frame {number}".encode()
    ).hexdigest()


@pytest.mark.parametrize(
    ("matrix", "as_ffmpeg_shows_it"),
    [
        ((1, 0, 0, 1), lambda pixels: pixels),
        ((0, -1, 1, 0), np.rot90),
        ((-1, 0, 0, -1), lambda pixels: np.rot90(pixels, 2)),
        ((0, 1, -1, 0), lambda pixels: np.rot90(pixels, -1)),
        ((-1, 0, 0, 1), np.fliplr),
        ((1, 0, 0, -1), np.flipud),
        ((0, 1, 1, 0), lambda pixels: pixels.swapaxes(0, 1)),
        ((0, -1, -1, 0), lambda pixels: np.rot90(pixels, 2).swapaxes(0, 1)),
        ((-2, 0, 0, 2), np.fliplr),
        ((0.02, 0.99, -0.99, 0.02), lambda pixels: np.rot90(pixels, -1)),
    ],
)
def test_every_display_matrix(tmp_path, matrix, as_ffmpeg_shows_it):
    save_video(tmp_path / "stored.mp4")
    save_video(path := tmp_path / "turned.mp4", matrix)
    expected, sample = as_ffmpeg_shows_it(middle_frame(tmp_path / "stored.mp4").load()), middle_frame(path)
    np.testing.assert_array_equal(sample.load(), expected)
    assert (sample.height, sample.width) == expected.shape[:2]
    is_mirrored = np.linalg.det(np.reshape(matrix, (2, 2))) < 0
    assert (sample.digest == plain_digest(path, 5)) == (not is_mirrored)


def test_a_title_that_is_not_utf_8(tmp_path):
    save_video(path := tmp_path / "a.mp4", title="cafe!")
    path.write_bytes(path.read_bytes().replace(b"cafe!", b"caf\xe9!"))
    assert middle_frame(path).load().shape == (48, 64, 3)


def coco(name):
    image = {"id": 1, "file_name": name, "width": 64, "height": 48}
    return json.dumps({"images": [image], "annotations": [{"image_id": 1, "bbox": [16, 12, 16, 24]}]})


def studio(name):
    result = {"type": "rectangle", "value": {"x": 25, "y": 25, "width": 25, "height": 50}}
    return json.dumps([{"data": {"frame": name}, "annotations": [{"result": [result]}]}])


FRAME = "clip.mp4#000002"
CORNERS = "<xmin>16</xmin><ymin>12</ymin><xmax>32</xmax><ymax>36</ymax>"
VOC = f"<object><name>face</name><bndbox>{CORNERS}</bndbox></object>"
LABELME = {"shapes": [{"label": "face", "shape_type": "rectangle", "points": [[16, 12], [32, 36]]}]}
YOLO = "0 0.375 0.5 0.25 0.5"
DATATURKS = {"content": FRAME, "annotation": [{"points": [[0.25, 0.25], [0.5, 0.75]]}]}
CVAT = f"<image name='{FRAME}'><box label='face' xtl='16' ytl='12' xbr='32' ybr='36'/></image>"
DLIB = f"<image file='{FRAME}'><box left='16' top='12' width='16' height='24'/></image>"


@pytest.fixture
def load(tmp_path):
    save_video(tmp_path / "images/clip.mp4")

    def load(files, labels=None, **options):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        return load_dataset(DatasetConfig(labels=tmp_path / (labels or next(iter(files))), **options))

    return load


@pytest.mark.parametrize(
    ("files", "labels"),
    [
        *(
            ({"set.json": coco(name)}, None)
            for name in (FRAME, "clip.mp4#2", f"{FRAME}.png", "D:\\shoot\\CLIP.MP4#000002", f"./{FRAME}")
        ),
        ({"set.csv": f"image,x1,y1,x2,y2\n{FRAME},16,12,32,36"}, None),
        ({"set.txt": f"{FRAME}\n1\n16 12 16 24"}, None),
        ({"set.txt": f"# {FRAME}\n16 12 16 24"}, None),
        ({"ellipseList.txt": f"{FRAME}\n1\n8 12 0 24 24 1"}, None),
        ({"set.json": json.dumps(DATATURKS)}, None),
        ({"set.json": studio("/data/local-files/?d=shoot/clip.mp4%23000002")}, None),
        ({"set.json": studio(FRAME)}, None),
        ({"set.xml": f"<annotations>{CVAT}</annotations>"}, None),
        ({"set.xml": f"<dataset>{DLIB}</dataset>"}, None),
        ({f"voc/{FRAME}.xml": f"<annotation>{VOC}</annotation>"}, "voc"),
        ({"voc/1.xml": f"<annotation><filename>{FRAME}</filename>{VOC}</annotation>"}, "voc"),
        ({f"json/{FRAME}.json": json.dumps(LABELME)}, "json"),
        ({"json/1.json": json.dumps(LABELME | {"imagePath": f"../images/{FRAME}"})}, "."),
        ({f"labels/{FRAME}.txt": YOLO}, "labels"),
        ({"data.yaml": "val: val.txt", "val.txt": f"images/{FRAME}", f"labels/{FRAME}.txt": YOLO}, None),
        ({"data.yaml": "val: [images, more]", "more/note.md": "", f"labels/{FRAME}.txt": YOLO}, None),
    ],
)
def test_a_label_on_a_frame_in_every_format(load, tmp_path, files, labels):
    (sample,) = load(files, labels).samples
    assert (sample.name, sample.clip, sample.faces.tolist()) == (FRAME, "clip.mp4", [FACE])
    assert sample.digest == plain_digest(tmp_path / "images/clip.mp4", 2)
    assert sample.load()[32:, 32:].mean() == pytest.approx(40, abs=3)


def test_saved_predictions_are_scored_on_a_labelled_frame(load, tmp_path):
    load({"set.json": coco(FRAME)})
    (tmp_path / "found.json").write_text('[{"image_id": 1, "bbox": [16, 12, 16, 24], "score": 0.9}]')
    options = {"labels": "set.json", "predictions": "found.json", "images": "images"}
    result = CliRunner().invoke(
        main, ["score", "--json", *(f"--{k}={tmp_path / v}" for k, v in options.items())]
    )
    assert json.loads(result.stdout)["recall"] == 1


def test_labelled_frames_among_images(load, tmp_path):
    save_video(tmp_path / "images/phone.mov", matrix=(0, 1, -1, 0))
    for name in "clip.mp4.png", "clip.mp4#000007.png":
        Image.new("RGB", (64, 48)).save(tmp_path / "images" / name)
    names = ["clip.mp4#000000", "clip.mp4#000007", "clip.mp4#000009", "phone.mov#000001"]
    files = {"set.csv": "image,x1,y1,x2,y2\n" + "".join(f"{name},16,12,32,36\n" for name in names)}
    assert [(sample.name, sample.load().shape) for sample in load(files).samples] == [
        ("clip.mp4#000000", (48, 64, 3)),
        ("clip.mp4#000007.png", (48, 64, 3)),
        ("clip.mp4#000009", (48, 64, 3)),
        ("phone.mov#000001", (64, 48, 3)),
    ]
    assert [sample.name for sample in load(files, only=["clip.mp4"]).samples] == [names[0], names[2]]
    assert [sample.name for sample in load(files, only=[names[2]]).samples] == [names[2]]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("clip.mp4#000010", "line 2: there is no frame clip.mp4#000010; that video's frames are 0 to 9"),
        ("clip.mp4", "line 2: clip.mp4 is a video; name one of its frames, as in clip.mp4#000000"),
        ("gone.mp4#000001", "line 2: the image gone.mp4#000001 is not in"),
    ],
)
def test_a_frame_that_does_not_exist(load, tmp_path, name, message):
    with pytest.raises(FacegateError, match=message):
        load({"set.csv": f"image,x1,y1,x2,y2\n{name},16,12,32,36"}, images=tmp_path / "images")
