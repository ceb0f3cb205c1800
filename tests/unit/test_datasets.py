"""The options, the link between labels and pixels, and the demo set."""

import subprocess
import sys
import unicodedata

import numpy as np
import pytest
from PIL import Image, ImageFile
from pydantic import ValidationError

from facegate.evaluation.datasets import DatasetConfig, demo, load_dataset
from facegate.evaluation.errors import FacegateError

FACE = "20,10,60,40"


@pytest.fixture
def save(tmp_path):
    def save(name="a.png", orientation=1):
        """A black 200×100 image that is white at `FACE`."""
        image = Image.new("RGB", (200, 100))
        image.paste("white", (20, 10, 60, 40))
        image.getexif()[0x0112] = orientation
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        image.save(tmp_path / name, exif=image.getexif())

    save()
    return save


@pytest.fixture
def load(tmp_path, save):
    def load(*rows, **options):
        (tmp_path / "labels.csv").write_text("\n".join(["image,x1,y1,x2,y2,width,height", *rows]), "utf-8")
        table = {"format": "csv", "labels": "labels.csv", **options}
        return load_dataset(DatasetConfig.model_validate(table, context={"root": tmp_path}))

    return load


def names(dataset):
    return [sample.name for sample in dataset.samples]


def assert_box_is_on_the_face(sample):
    pixels = sample.load()
    assert pixels.shape == (sample.height, sample.width, 3)
    ys, xs = (pixels[..., 0] > 127).nonzero()
    assert sample.faces.tolist() == [[xs.min(), ys.min(), xs.max() + 1, ys.max() + 1]]


def test_max_side_shrinks_pixels_and_labels_together(load):
    full, large, small = (load(f"a.png,{FACE}", max_side=side).samples[0] for side in (None, 500, 100))
    assert (small.width, small.height) == (100, 50)
    assert_box_is_on_the_face(small)
    assert full.digest == large.digest != small.digest


def test_min_face_is_the_height_after_shrinking_and_before_trimming(load):
    rows = f"a.png,{FACE}", "a.png,100,0,180,28"
    (sample,) = load(*rows, max_side=100, min_face=15, box_scale=[0.5, 0.8]).samples
    assert sample.faces.tolist() == [[15, 6.5, 25, 18.5]]
    assert sample.ignored.tolist() == [[50, 0, 90, 14]]
    with pytest.raises(
        FacegateError, match=r"no labelled face.*all 2 boxes are ignore regions or under min_face"
    ):
        load(*rows, min_face=31)


def test_boxes_are_clipped_and_repeats_dropped(load):
    dataset = load("a.png,180,-10,205,30", f"a.png,{FACE}", f"./a.png,{FACE}")
    assert dataset.samples[0].faces.tolist() == [[20, 10, 60, 40], [180, 0, 200, 30]]
    assert dataset.oddities == (
        "Boxes partly outside their image, clipped: 1 (first: a.png).",
        "Repeated boxes, used once: 1 (first: a.png).",
    )


def test_many_faces_mostly_outside_mean_misread_labels(load):
    inside, outside = ([f"a.png,{x},{y},{x + 30},{y + 30}" for y in range(25)] for x in (0, 190))
    assert "less than half of their box inside the image: 5" in load(*inside, *outside[:5]).oddities[1]
    with pytest.raises(FacegateError, match="5 of the 10 faces are mostly outside"):
        load(*inside[:5], *outside[:5])


def test_a_sample_is_stable_and_nested(load, save):
    for index in range(12):
        save(f"{index}.png")
    rows = [f"{index}.png,{FACE}" for index in range(12)]
    three = names(load(*rows, sample=3))
    assert three == names(load(*reversed(rows), sample=3)) != names(load(*rows))[:3]
    assert len(three) == 3
    assert set(three) < set(names(load(*rows, sample=6)))


def test_only_needs_no_other_image(load, save, tmp_path):
    save("day/b.png")
    rows = f"a.png,{FACE}", f"day\\b.png,{FACE}", f"gone.png,{FACE}"
    (tmp_path / "ci.txt").write_text("# the quick ones\n\nb\n")
    assert names(load(*rows, only="ci.txt")) == names(load(*rows, only=["day/b.png"])) == ["day/b.png"]
    with pytest.raises(FacegateError, match=r"no image 'dya/b.png'; did you mean 'day/b.png'"):
        load(*rows, only=["dya/b.png"])
    with pytest.raises(FacegateError, match=r"line 4: the image gone.png is not in .*1 of the 3"):
        load(*rows)


@pytest.mark.parametrize(("on_disk", "in_labels"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_accents_match_however_they_are_stored(load, save, on_disk, in_labels):
    name = "été/한글.png"
    save(unicodedata.normalize(on_disk, name))
    (sample,) = load(f"{unicodedata.normalize(in_labels, name)},{FACE}").samples
    assert sample.name == name
    assert_box_is_on_the_face(sample)


def test_a_name_that_fits_two_files_is_refused(load, save):
    save("a.jpg")
    with pytest.raises(FacegateError, match=r"could belong to a.jpg or to a.png"):
        load(f"a,{FACE}")


@pytest.mark.parametrize(
    ("orientation", "row", "labelled_on", "oddity"),
    [
        (6, "60,20,90,60,100,200", None, None),
        (6, "60,20,90,60,100,200", "stored", None),
        (6, "60,20,90,60", None, "taken to be labelled upright"),
        (6, f"{FACE},200,100", None, "with the boxes turned"),
        (8, f"{FACE},200,100", None, "with the boxes turned"),
        (6, "60,20,90,60,200,100", "upright", None),
        (6, FACE, "stored", None),
        (3, "140,60,180,90,200,100", None, "taken to be labelled upright"),
        (3, f"{FACE},200,100", "stored", None),
    ],
)
def test_boxes_stay_on_their_face_under_exif_rotation(load, save, orientation, row, labelled_on, oddity):
    save("b.jpg", orientation)
    dataset = load(f"b.jpg,{row}", labelled_on=labelled_on)
    assert_box_is_on_the_face(dataset.samples[0])
    assert [oddity in sentence for sentence in dataset.oddities] == ([True] if oddity else [])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("90,10,150,40", "do not fit the upright pixels"),
        ("10,90,40,150,200,100", "do not fit the stored pixels"),
        (f"{FACE},400,200", "an image of 400×200, but b.jpg is 100×200"),
    ],
)
def test_boxes_that_fit_another_view_are_refused(load, save, row, message):
    save("b.jpg", 6)
    with pytest.raises(FacegateError, match=message):
        load(f"b.jpg,{row}")


def test_an_image_that_changes_during_a_run_is_refused(load, save):
    (before,) = load(f"a.png,{FACE}").samples
    save("a.png", 3)
    with pytest.raises(FacegateError, match=r"a.png has changed"):
        before.load()
    assert load(f"a.png,{FACE}").samples[0].digest != before.digest


def test_loading_decodes_nothing(load, monkeypatch):
    monkeypatch.setattr(ImageFile.ImageFile, "load", lambda _: pytest.fail("decoded"))
    monkeypatch.setattr("cv2.imdecode", lambda *_: pytest.fail("decoded"))
    assert len(load(f"a.png,{FACE}").samples) == 1
    assert len(load_dataset(DatasetConfig(format="demo")).samples) == 8


def test_yolo_finds_its_parallel_images_folder(save, tmp_path):
    save("images/val/b.png")
    (labels := tmp_path / "labels/val").mkdir(parents=True)
    (labels / "b.txt").write_text("0 0.2 0.25 0.2 0.3")
    (sample,) = load_dataset(DatasetConfig(format="yolo", labels=labels)).samples
    assert_box_is_on_the_face(sample)


def test_a_known_set_is_found_in_the_assets(save, tmp_path, monkeypatch):
    save("wider/WIDER_train/images/0--Parade/b.jpg")
    (split := tmp_path / "wider/wider_face_split").mkdir()
    (split / "wider_face_train_bbx_gt.txt").write_text("0--Parade/b.jpg\n2\n20 10 40 30\n201 5 9 9\n")
    monkeypatch.setenv("FACEGATE_ASSETS", str(tmp_path))
    dataset = load_dataset(DatasetConfig(name="wider-train"))
    assert_box_is_on_the_face(dataset.samples[0])
    assert dataset.oddities == ("Boxes wholly outside their image, left out: 1 (first: 0--Parade/b.jpg).",)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({}, "give labels, images or both"),
        ({"format": "coco"}, "needs labels"),
        ({"format": "demo", "labels": "mine.csv"}, "takes no labels"),
        ({"name": "wider-val", "labels": "mine.csv"}, "give either it or them"),
        ({"name": "wider-val", "format": "demo"}, "give either it or them"),
        ({"format": "demo", "box_scale": [0.8]}, "two factors"),
        ({"format": "demo", "box_scale": [80, 80]}, "two factors"),
        ({"format": "demo", "only": []}, "list of image names"),
        ({"format": "demo", "classes": "face"}, "list of class names"),
        ({"format": "demo", "sample": 0}, "greater than or equal to 1"),
    ],
)
def test_a_bad_table_gives_one_error(table, message):
    with pytest.raises(ValidationError, match=message) as caught:
        DatasetConfig.model_validate(table)
    assert caught.value.error_count() == 1


def test_the_demo_has_faces_of_several_sizes_and_scenes_without():
    samples = load_dataset(DatasetConfig(format="demo")).samples
    heights = np.concatenate([sample.faces[:, 3] - sample.faces[:, 1] for sample in samples])
    assert (heights.min().round(), heights.max().round()) == (28, 100)
    assert (abs(heights - 80) < 3).sum() >= 4
    assert sum(not len(sample.faces) for sample in samples) == 2
    assert len({sample.digest for sample in samples}) == len(samples)
    for sample in samples:
        sample.load()[:] = 0
        assert sample.load().shape == (168, 224, 3)
        assert sample.load().any()


def test_the_demo_digest_follows_recipe_and_pictures(monkeypatch):
    digests = {demo.digest("pair")}
    background, pastes = demo._SCENES["pair"]
    monkeypatch.setitem(demo._SCENES, "pair", (background, [pastes[0], pastes[1]._replace(left=115)]))
    digests.add(demo.digest("pair"))
    monkeypatch.setattr(demo, "_file_digest", lambda file: "replaced")
    assert len(digests | {demo.digest("pair")}) == 3


def test_the_demo_notices_a_replaced_photograph(monkeypatch):
    monkeypatch.setattr("skimage.data.brick", lambda: np.zeros((512, 512), np.uint8))
    with pytest.raises(FacegateError, match=r"brick\(\) is not the picture"):
        demo._pixels.__wrapped__("skimage/data/brick.png")


def test_listing_the_demo_imports_no_heavy_library():
    code = (
        "import sys; from facegate.evaluation.datasets import *;"
        "load_dataset(DatasetConfig(format='demo'));"
        "print({'scipy', 'skimage', 'matplotlib', 'av', 'bs4', 'yaml', 'pillow_heif'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
