"""A chain is its steps in order, and its labels end where its pixels do."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facegate.distortions import DISTORTIONS, Step, distort, make_chain
from facegate.evaluation.datasets import Sample
from facegate.evaluation.inference.moved_labels import moved_labels

FACE = np.array([[61.0, 40, 141, 140]])
SIZE = 303, 221


def chain(**levels):
    return make_chain("camera", *(Step(DISTORTIONS[name], level) for name, level in levels.items()))


def moved(camera, level, faces=FACE, ignored=FACE[:0], **fields):
    sample = Sample("a.png", *SIZE, "0", faces, ignored, load=None, **fields)
    return moved_labels(sample, camera.motions(SIZE, level, faces))


def oval():
    y, x = np.mgrid[: SIZE[1], : SIZE[0]] + 0.5
    inside = ((x - 101) / 40) ** 2 + ((y - 90) / 50) ** 2 <= 1
    return np.dstack([inside * np.uint8(255)] * 3)


def test_the_pixels_are_those_of_the_steps_in_order():
    image, options = np.random.default_rng(0).integers(0, 256, (61, 83, 3), np.uint8), {"key": "a", "seed": 3}
    expected = image
    for name, level in ("distance", 70), ("low_light", 1), ("h264", 30):
        expected = distort(expected, name, level, **options)
    assert np.array_equal(chain(distance=70, low_light=1, h264=None).apply(image, 30, **options), expected)
    assert not np.array_equal(
        chain(distance=70, h264=None, low_light=1).apply(image, 30, **options), expected
    )


@given(
    st.permutations(["distance", "resolution", "rotation", "greyscale"]),
    st.integers(50, 100),
    st.integers(30, 200),
    st.integers(-180, 180),
)
def test_labels_lie_where_a_perfect_detectors_boxes_are_mapped(order, distance, resolution, degrees):
    levels = {"distance": distance, "resolution": resolution, "rotation": None, "greyscale": 50}
    camera = chain(**{name: levels[name] for name in order})
    image = camera.apply(oval(), degrees)
    labels = moved(camera, degrees)
    [label], frame = labels.faces, (labels.width, labels.height)
    rows, columns = np.nonzero(image[..., 0] > 127)
    found = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
    scale = np.tile(np.divide(frame, image.shape[1::-1]), 2)
    assert label / scale == pytest.approx(found, abs=1.5)
    assert scale == pytest.approx([100 / resolution] * 4, rel=0.02)


@given(st.integers(1, 200))
def test_resolution_leaves_the_labels_in_their_frame(percent):
    labels = moved(chain(resolution=None, jpeg=50), percent)
    assert (labels.faces.tolist(), labels.width, labels.height) == (FACE.tolist(), *SIZE)


@given(
    st.permutations(["distance", "resolution", "rotation", "close_up"]),
    st.integers(50, 200),
    st.integers(-180, 180),
    st.integers(30, 100),
)
def test_points_lie_where_their_pixels_went(order, resolution, degrees, percent):
    levels = {"distance": 80, "resolution": resolution, "rotation": degrees, "close_up": None}
    camera, image = chain(**{name: levels[name] for name in order}), np.zeros_like(oval())
    image[67:73, 85:91] = 255
    weights = camera.apply(image, percent, faces=FACE)[..., 0]
    centre = [np.average(axis + 0.5, weights=weights) for axis in np.indices(weights.shape)[::-1]]
    labels = moved(camera, percent, points=np.array([[[88, 70], [np.nan, np.nan]]]))
    scale = np.divide(weights.shape[::-1], (labels.width, labels.height))
    assert labels.points[0, 0] * scale == pytest.approx(centre, abs=0.25)
    assert np.isnan(labels.points[0, 1]).all()
    assert labels.in_view.all()


def test_a_crop_keeps_every_face_in_its_place_and_ignores_what_it_cuts():
    whole, cut, gone = [150, 50, 160, 60], [160, 100, 180, 120], [250, 100, 270, 120]
    faces, ignored = np.array([gone, *FACE, cut, whole]), np.array([[0.0, 0, 40, 50], [0, 0, 9, 9]])
    labels = moved(DISTORTIONS["close_up"], 100, faces, ignored, points=faces[:, None, :2] + 1)
    assert (labels.width, labels.height) == (137, 100)
    assert labels.faces.tolist() == (faces - [32, 40] * 2).tolist()
    assert labels.in_view.tolist() == [False, True, False, True]
    assert labels.ignored.tolist() == [[0, 0, 8, 10], [128, 60, 137, 80]]
    assert np.isfinite(labels.points).all(axis=(1, 2)).tolist() == labels.in_view.tolist()


def test_what_a_crop_left_out_does_not_come_back_in_a_wider_frame():
    faces = np.array([*FACE, [175, 100, 185, 120]])
    assert moved(chain(close_up=100, distance=None), 50, faces).in_view.tolist() == [True, False]


@pytest.mark.parametrize("first", [{"distance": 50}, {"resolution": 50}, {"rotation": 90}, {"close_up": 90}])
def test_a_step_gets_the_faces_where_they_then_are(first):
    assert chain(**first, face_cover=None).apply(oval(), 0, faces=FACE).max() == 255
    assert chain(**first, face_cover=None).apply(oval(), 100, faces=FACE).max() < 128


def test_it_uses_labels_only_where_a_step_does():
    assert not chain(distance=50, h264=None).uses_labels(30)
    assert chain(backlight=2, h264=None).uses_labels(30)
    assert not chain(backlight=0, h264=None).uses_labels(30)
    assert [chain(jpeg=50, occlusion=None).uses_labels(level) for level in (0, 5)] == [False, True]


def test_a_level_changes_nothing_only_if_no_step_does():
    assert chain(distance=100, defocus=None).is_identity(0)
    assert not chain(distance=100, defocus=None).is_identity(1)
    assert not chain(distance=99, defocus=None).is_identity(0)
    assert not chain(distance=100, jpeg=None).is_identity(100)


def test_the_definition_covers_the_steps_their_order_and_their_fixed_levels():
    chains = [
        chain(distance=70, jpeg=None),
        chain(distance=71, jpeg=None),
        chain(jpeg=None, distance=70),
        chain(distance=None, jpeg=70),
        chain(resolution=70, jpeg=None),
        chain(distance=70, jpeg=None, greyscale=100),
    ]
    assert len({one.definition for one in chains}) == len(chains)
    assert DISTORTIONS["jpeg"].definition in chains[0].definition
