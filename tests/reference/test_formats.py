"""Label files that other tools wrote."""

import numpy as np
import pytest
from PIL import Image

from facegate.evaluation.datasets import DatasetConfig, detect_format, load_dataset
from facegate.evaluation.datasets.formats import read_labels


@pytest.mark.parametrize(
    ("path", "images", "boxes"),
    [
        ("wider/zero_face_reconstructed.txt", 3, 18),
        ("wider/val_excerpt.txt", 5, 228),
        ("coco/person_keypoints_val2017.json", 79, 118),
        ("csv/vott-train-export.csv", 2, 3),
        ("dataturks/face_detection.json", 409, 1132),
        ("dlib/training.xml", 4, 18),
        ("fddb/FDDB-fold-01-ellipseList.txt", 290, 515),
        ("fddb", 290, 515),
        ("voc", 3, 16),
        ("yolo/labels/train", 3, 5),
    ],
)
def test_every_file_parses(reference, path, images, boxes):
    entries = read_labels(path.split("/")[0], reference / "formats" / path).entries
    found = np.array([label.box for entry in entries for label in entry.labels])
    assert detect_format(reference / "formats" / path) == path.split("/")[0]
    assert (len(entries), len(found)) == (images, boxes)
    assert (found[:, 2:] >= found[:, :2]).all()


def test_an_fddb_fold_list_serves_as_only(reference, tmp_path):
    folder = reference / "formats/fddb"
    for name in (folder / "FDDB-fold-01.txt").read_text().split():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (450, 450)).save(tmp_path / f"{name}.jpg")
    config = DatasetConfig(format="fddb", labels=folder, images=tmp_path, only=folder / "FDDB-fold-01.txt")
    samples = load_dataset(config).samples
    assert (len(samples), sum(len(sample.faces) for sample in samples)) == (290, 515)


def test_yolo_boxes_are_scaled_by_their_own_image(reference):
    sample = load_dataset(
        DatasetConfig(format="yolo", labels=reference / "formats/yolo/labels/train")
    ).samples[1]
    ((x1, y1, x2, y2),) = sample.faces / (sample.load().shape[1::-1] * 2)
    assert [(x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1] == pytest.approx(
        [0.4828, 0.2913, 0.102, 0.1231], abs=1e-4
    )


def test_wider_by_name_decodes_as_pillow_does(assets):
    dataset = load_dataset(DatasetConfig(name="wider-val", sample=5))
    assert len(dataset.samples) == 5
    for sample in dataset.samples:
        with Image.open(assets / "wider/WIDER_val/images" / sample.name) as image:
            np.testing.assert_array_equal(sample.load(), image.convert("RGB"))
