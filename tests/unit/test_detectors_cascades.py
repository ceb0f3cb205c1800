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
