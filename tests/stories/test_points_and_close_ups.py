"""Points on their way from a model's process to the scores, and crops about a face."""

import numpy as np
import pytest

from facegate.detectors.boxes import points_of
from facegate.evaluation.config import load_config
from facegate.evaluation.gate.run import run_gate
from facegate.evaluation.inference import DistortedImages, live_source

CACHED = '[detectors.candidate]\nkind = "python"\ncall = "model:detect"\nfiles = []\n'
CENTRES = "boxes = [{'box': b, 'kps': [[(b[0] + b[2]) / 2, (b[1] + b[3]) / 2], None]} for b in boxes]"


@pytest.fixture
def source(project):
    project.model(CENTRES)
    project.config(
        detector=CACHED, distortions="resolution = [60]\nrotation = [30]\ndistance = [70]\nclose_up = [90]"
    )
    config = load_config("facegate.toml")
    images = DistortedImages(config)
    with live_source(config, "candidate", images) as source:
        yield source, images


def test_points_reach_the_labels_frame_and_come_back_from_the_cache(source):
    source, images = source
    sample = images.dataset.samples[0]
    for case in ("clean", 0), ("resolution", 60), ("rotation", 30), ("distance", 70), ("close_up", 90):
        [rows], labels = source.detections(*case, [sample]), images.labels(sample, *case)
        tallest = labels.faces[-1]
        assert points_of(rows)[0, 0] == pytest.approx((tallest[:2] + tallest[2:]) / 2, abs=1)
        assert np.isnan(points_of(rows)[:, 1]).all()
        np.testing.assert_array_equal(source.detections(*case, [sample])[0], rows, strict=True)
    assert source.calls.inferences == 5


def test_a_close_up_of_another_face_is_not_taken_from_the_cache(source):
    source, images = source
    sample = images.dataset.samples[0]
    for face, side in (0, 16), (1, 22), (0, 16):
        zoomed = images.zooming_on(sample, sample.faces[[face]])
        [[row]] = source.detections("close_up", 90, [zoomed])
        assert row[3] - row[1] == side
        assert images.labels(zoomed, "close_up", 90).in_view.tolist() == [face == n for n in range(3)]
    assert source.calls.inferences == 2


@pytest.mark.parametrize("dataset", [{}, {"dataset": '[dataset]\nimages = "photos"\n'}])
def test_a_model_with_points_is_recorded_and_passes(project, dataset):
    project.model(CENTRES)
    project.config(detector=CACHED, distortions="jpeg = [90]\nclose_up = [50]", **dataset)
    assert run_gate("facegate.toml", workers=1, update=True).passed
    assert run_gate("facegate.toml", workers=1).passed


def test_check_and_show_take_points(project):
    project.model(CENTRES)
    project.config(distortions="close_up = [90]")
    checked = project.cli("check")
    assert (checked.exit_code, "2 points per face" in checked.output) == (0, True)
    assert "now: 1 of 1 faces, 0 false" in project.cli("show", "candidate", "close_up", 90, "0.png").output


def test_check_says_why_points_are_not_read(project):
    project.model("boxes = {'boxes': boxes, 'kps': [1, 2, 3, 4, 5]}")
    assert "its points are not read: it returned points of the shape (5,)" in project.cli("check").output
