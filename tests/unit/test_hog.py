"""`hog` and `qualhog` as whole detectors, and their model files."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
from skimage import data
from threadpoolctl import threadpool_limits

from facegate.detectors import DetectorError
from facegate.detectors.boxes import iou
from facegate.detectors.hog import Hog, QualHog
from facegate.detectors.models import SHIPPED

PORTRAIT = data.astronaut()[:251, 100:383]
PORTRAIT.flags.writeable = False
FACE = np.array([[78, 63, 168, 176]])

kinds = pytest.mark.parametrize("kind", [Hog, QualHog])


@kinds
@pytest.mark.parametrize("model", ["All", "Prist"])
@pytest.mark.parametrize("scale", [0.6, 1, 2])
def test_finds_one_face_at_any_scale(kind, model, scale):
    image = cv2.resize(PORTRAIT, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    rows = kind(model=model).load()(image)
    overlaps = iou(rows, FACE * scale)[:, 0]
    assert overlaps[0] > 0.6
    assert (overlaps[1:] < 0.3).all()
    assert ((rows[:, 4] >= kind().score) & (rows[:, 4] <= 1)).all()


def test_min_face_is_the_smallest_box():
    small = cv2.resize(PORTRAIT, None, fx=0.35, fy=0.35, interpolation=cv2.INTER_AREA)
    assert iou(QualHog(min_face=36).load()(small), FACE * 0.35).max() > 0.6
    rows = QualHog(min_face=70, score=0).load()(small)
    assert (rows[:, 3] - rows[:, 1]).min() > 69


@kinds
def test_small_and_flat_images_have_no_face(kind):
    detect = kind().load()
    for shape in [(1, 1), (1, 900), (900, 1), (63, 300), (64, 51), (64, 52), (80, 64), (200, 200)]:
        assert detect(np.full((*shape, 3), 128, np.uint8)).shape == (0, 5)


@kinds
def test_threads_change_no_bit(kind):
    detect, results = kind(score=0.4).load(), []
    for threads in (1, 3):
        with threadpool_limits(threads):
            results.append(detect(PORTRAIT))
    assert len(results[0])
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "format 2, not 1: upgrade facegate"),
        ({"weights": np.zeros(7)}, "is damaged"),
        ({"bias": np.nan}, "is damaged"),
        ({"nss_scale": np.zeros(36)}, "is damaged"),
        ({"weights": np.array([{}])}, "is damaged"),  # would need pickle
    ],
)
def test_a_newer_or_wrong_model_is_an_error(tmp_path, change, message):
    with np.load(SHIPPED / "QualHOG-All.npz") as file:
        np.savez(tmp_path / "model.npz", **{**file, **change})
    with pytest.raises(DetectorError, match=message):
        QualHog(weights=tmp_path / "model.npz").load()


def test_a_missing_truncated_or_other_model_is_named(tmp_path):
    file = tmp_path / "model.npz"
    with pytest.raises(DetectorError, match=r"no file .*model\.npz"):
        Hog(weights=file).load()
    file.write_bytes((SHIPPED / "HOG-All.npz").read_bytes()[:3000])
    with pytest.raises(DetectorError, match=r"model\.npz is damaged"):
        Hog(weights=file).load()
    with pytest.raises(DetectorError, match='use it with kind = "qualhog"'):
        Hog(weights=SHIPPED / "QualHOG-All.npz").load()


def test_settings_import_nothing_heavy():
    script = "import sys, facegate.detectors.hog, facegate.evaluation.study; print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "facegate.evaluation.study.settings" in imported
    assert not imported & {"scipy", "skimage", "facegate.detectors.features.hog"}
