import gzip
import shutil
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from skimage import data

from facegate.detectors.boxes import iou
from facegate.detectors.haar import Haar
from facegate.detectors.lbp import Lbp

FACE = np.array([[76, 66, 172, 162]])


@pytest.fixture(scope="module")
def portrait():
    return data.astronaut()[:220, 100:400]


@pytest.mark.parametrize("kind", [Haar, Lbp])
def test_finds_the_face_unless_the_parameters_rule_it_out(kind, portrait):
    assert iou(kind().load()(portrait), FACE).max() > 0.6
    assert len(kind(min_size=170).load()(portrait)) == 0
    assert len(kind(min_neighbors=1000).load()(portrait)) == 0


def test_haar_gives_opencvs_boxes_with_the_face_ranked_first(portrait):
    detector = Haar(scale_factor=1.1, min_neighbors=1)
    image = np.hstack([portrait, cv2.resize(portrait, (100, 220)), data.astronaut()[292:, :200]])
    rows = detector.load()(image)
    cascade = cv2.CascadeClassifier(str(detector.weight_files()[0]))
    expected = cascade.detectMultiScale(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), 1.1, 1)
    assert sorted(rows[:, :4].tolist()) == sorted([x, y, x + w, y + h] for x, y, w, h in expected)
    assert iou(rows[:1], FACE) > 0.6
    assert 1 > rows[0, 4] > rows[-1, 4] > 0


@pytest.mark.parametrize("min_neighbors", [0, 3])
def test_haar_does_not_depend_on_opencvs_threads(portrait, min_neighbors):
    detect = Haar(scale_factor=1.2, min_neighbors=min_neighbors).load()
    image = np.tile(portrait[30:200, 40:210], (2, 2, 1))
    before = cv2.getNumThreads()
    results = []
    try:
        for threads in (1, 4):
            cv2.setNumThreads(threads)
            results.append(detect(image))
    finally:
        cv2.setNumThreads(before)
    assert len(results[0]) >= 4
    np.testing.assert_array_equal(*results)


def test_haar_gives_opencv_no_path(portrait, tmp_path, monkeypatch):
    expected = Haar(scale_factor=1.2).load()(portrait)
    weights = shutil.copy(Haar().weight_files()[0], tmp_path / "顔.xml")
    real = cv2.CascadeClassifier()
    without_load = SimpleNamespace(read=real.read, detectMultiScale2=real.detectMultiScale2)
    monkeypatch.setattr(cv2, "CascadeClassifier", lambda: without_load)
    np.testing.assert_array_equal(Haar(scale_factor=1.2, weights=weights).load()(portrait), expected)


def test_haar_reads_compressed_cascades_and_opencvs_first_format(portrait, tmp_path):
    (tmp_path / "face.xml.gz").write_bytes(gzip.compress(Haar().weight_files()[0].read_bytes(), 1))
    assert iou(Haar(scale_factor=1.2, weights=tmp_path / "face.xml.gz").load()(portrait), FACE).max() > 0.6
    old = Path(cv2.data.haarcascades, "haarcascade_license_plate_rus_16stages.xml")
    assert "opencv-haar-classifier" in old.read_text(encoding="utf-8")
    assert Haar(scale_factor=1.2, weights=old).load()(portrait).shape[1] == 5
