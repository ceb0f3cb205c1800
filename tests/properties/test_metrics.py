"""Properties of the metrics, and their agreement with independent versions."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from facegate.distortions import DISTORTIONS
from facegate.evaluation.baselines import pack, unpack
from facegate.evaluation.inference.detections import on_grid
from facegate.evaluation.metrics import (
    AREA_METRICS,
    METRICS,
    landmark_errors,
    score_cover,
    score_image,
    summarise,
)
from facegate.evaluation.metrics.ranking import precision_recall_area
from facegate.evaluation.metrics.robustness import breaking_points, mean_performance

SIDE = 48
NONE = np.empty((0, 4))
seeds = st.integers(0, 2**32 - 1)


def boxes(least=0, most=5, low=0, high=30):
    corner, side = (
        st.integers(a * 4, b * 4).map(lambda quarters: quarters / 4) for a, b in ((low, high), (1, 18))
    )
    box = st.tuples(corner, corner, side, side).map(lambda b: (b[0], b[1], b[0] + b[2], b[1] + b[3]))
    return st.lists(box, min_size=least, max_size=most).map(lambda rows: np.array(rows).reshape(-1, 4))


@st.composite
def images(draw, low=0, high=30):
    """Faces, ignore regions, and detections, of which some lie near a face. Scores often tie."""
    faces, chance = draw(boxes()), np.random.default_rng(draw(seeds))
    near = np.concatenate([faces, faces])[chance.random(2 * len(faces)) < 0.6]
    near[:, 2:] += chance.integers(-3, 1, (len(near), 2)) / 4
    found = np.concatenate([near, draw(boxes(most=3, low=low, high=high))])
    return faces, draw(boxes(most=1)), np.column_stack([found, chance.integers(0, 4, len(found)) / 3])


datasets = st.lists(images(), min_size=1, max_size=7)


def metrics(dataset, side=SIDE, keys=None):
    return summarise([score_image(*image, side, side) for image in dataset], keys).metrics


def scored(rows):
    return np.column_stack([rows, np.ones(len(rows))])


@given(datasets)
def test_bounds(dataset):
    values = metrics(dataset)
    assert all(0 <= values[name] <= 1 for name in METRICS if name != "false_positives_per_image")
    assert values["area_iou"] <= min(values["area_precision"], values["area_recall"]) + 1e-12


@given(st.lists(boxes(least=1), min_size=1, max_size=7))
def test_perfect_and_empty_predictions(labels):
    perfect = metrics([(faces, NONE, scored(faces)) for faces in labels])
    assert perfect == dict.fromkeys(perfect, 1) | {"false_positives_per_image": 0}
    assert set(metrics([(faces, NONE, []) for faces in labels]).values()) == {0}


@given(datasets, seeds)
def test_order_does_not_matter(dataset, seed):
    chance, keys = np.random.default_rng(seed), [str(number) for number in range(len(dataset))]
    order = chance.permutation(len(dataset))
    shuffled = [(*dataset[index][:2], chance.permutation(dataset[index][2])) for index in order]
    assert metrics(shuffled, keys=[keys[index] for index in order]) == pytest.approx(
        metrics(dataset, keys=keys)
    )


@given(datasets, st.integers(0, 50), st.integers(0, 50))
def test_translation_does_not_matter(dataset, x, y):
    moved = [[np.add(part, [x, y, x, y, 0][: part.shape[1]]) for part in image] for image in dataset]
    assert metrics(moved, SIDE + 50) == pytest.approx(metrics(dataset))


@given(images())
def test_duplicates_add_no_area(image):
    faces, ignored, found = image
    twice = score_image(np.tile(faces, (2, 1)), ignored, np.tile(found, (2, 1)), SIDE, SIDE)
    assert twice.area == score_image(*image, SIDE, SIDE).area


@given(images(low=-15, high=60))
def test_area_metrics_equal_the_papers_matrices(image):
    def matrix(rows):
        pixels = np.zeros((SIDE, SIDE), int)
        for left, top, right, bottom in np.floor(rows[:, :4] + 0.5).clip(0, SIDE).astype(int):
            pixels[top:bottom, left:right] = 1
        return pixels

    faces, ignored, found = image
    truth, predicted = (matrix(rows) * (1 - matrix(ignored)) for rows in (faces, found))
    overlap, union = (truth + predicted > 1).sum(), (truth + predicted > 0).sum()
    expected = (
        (overlap / union, overlap / max(predicted.sum(), 1), overlap / truth.sum()) if truth.any() else None
    )
    assert score_image(*image, SIDE, SIDE).area == expected


@given(datasets.filter(lambda dataset: any(len(image[0]) for image in dataset)), seeds)
def test_ap_agrees_with_pycocotools(dataset, seed):
    chance = np.random.default_rng(seed)
    for faces, _, found in dataset:  # the two break ties differently, so leave none
        found[:, 4] = chance.random(len(found))
        faces[:, 2:] += chance.random((len(faces), 2)) / 1000

    def coco(entries):
        rows = [
            {
                "image_id": image,
                "category_id": 1,
                "bbox": [a, b, c - a, d - b],
                "area": (c - a) * (d - b),
                "id": id,
            }
            | more
            for id, (image, (a, b, c, d), more) in enumerate(entries, 1)
        ]
        result = COCO()
        pictures = [{"id": number} for number in range(len(dataset))]
        result.dataset = {"images": pictures, "categories": [{"id": 1}], "annotations": rows}
        result.createIndex()
        return result

    numbered = list(enumerate(dataset))
    truth = coco(
        (n, box, {"iscrowd": crowd}) for n, image in numbered for crowd in (0, 1) for box in image[crowd]
    )
    found = coco((n, row[:4], {"score": row[4]}) for n, image in numbered for row in image[2])
    reference = COCOeval(truth, found, "bbox")
    reference.params.iouThrs = np.array([0.5])
    reference.evaluate()
    reference.accumulate()
    assert metrics(dataset)["ap50"] == pytest.approx(reference.eval["precision"][0, :, 0, 0, -1].mean())


@given(seeds)
def test_influence_is_the_derivative_by_an_images_weight(seed):
    chance = np.random.default_rng(seed)
    scores, hits, owners = chance.integers(0, 20, 40) / 1, chance.random(40) < 0.6, chance.integers(0, 5, 40)
    positives = np.bincount(owners, hits, 5) + 1
    area, _, influence = precision_recall_area(scores, hits, owners, positives)
    for image, weight in enumerate(1 + 1e-6 * np.eye(5)):
        moved, _, _ = precision_recall_area(scores, hits, owners, positives * weight, weights=weight[owners])
        assert (moved - area) / 1e-6 == pytest.approx(influence[image], abs=1e-5)


@given(st.lists(images(low=-15), min_size=1, max_size=4), seeds)
def test_stored_detections_come_back_exactly_and_keep_their_area(dataset, seed):
    for _, _, found in dataset:
        found += np.random.default_rng(seed).random(found.shape) / 5
    kept = [on_grid(found) for _, _, found in dataset]
    assert all(map(np.array_equal, unpack(pack(kept), len(kept)), kept, strict=False))
    for (faces, ignored, found), rows in zip(dataset, kept, strict=True):
        assert (
            score_image(faces, ignored, rows, SIDE, SIDE).area
            == score_image(faces, ignored, found, SIDE, SIDE).area
        )


def test_folds_have_near_equal_size_and_give_the_spread():
    face = np.array([[0.0, 0, 10, 10]])
    summary = summarise([score_image(face, NONE, scored(face)[: number == 0], 20, 20) for number in range(7)])
    assert [summary.metrics[name] for name in AREA_METRICS] == pytest.approx([0.5 / 5] * 3)
    assert summary.spread["area_iou"] == pytest.approx(np.std([0.5, 0, 0, 0, 0]))


def test_an_image_without_faces_counts_only_in_the_box_metrics():
    face = np.array([[0.0, 0, 10, 10]])
    values = metrics([(face, NONE, scored(face)), (NONE, NONE, scored(face)), (NONE, face, scored(face))])
    assert (values["area_precision"], values["precision"]) == (1, 0.5)


def test_breaking_points_and_mean_performance():
    recall = {0: 0, 10: 0.3, 20: 0.6, 30: 0.1, 50: 1, 70: 0.5, 90: 0.4, 100: 0}
    assert breaking_points(DISTORTIONS["brightness"], recall, 1) == [10, 90]
    assert mean_performance(DISTORTIONS["brightness"], recall) == pytest.approx(1.9 / 7)
    assert breaking_points(DISTORTIONS["jpeg"], {2: 0.1, 5: 0.2, 90: 0.8}, 0.8) == [5]
    assert breaking_points(DISTORTIONS["box_blur"], {0: 0.8, 5: 0.5}, 0.8) == []


def painted(rows):
    """The pixels whose centres lie in a box."""
    y, x = np.mgrid[:SIDE, :SIDE] + 0.5
    mask = np.zeros((SIDE, SIDE), bool)
    for x1, y1, x2, y2 in rows[:, :4]:
        mask |= (x > x1) & (x <= x2) & (y > y1) & (y <= y2)
    return mask


@given(images(low=-10, high=45))
def test_cover_agrees_with_counting_pixels(image):
    faces, ignored, detections = image
    faces = faces[(faces[:, 2:] - faces[:, :2] >= 1).all(axis=1)]
    covered, halves = painted(detections), (faces[:, 2:] - faces[:, :2]) / 2
    free = painted(faces + np.hstack([-halves, halves])) | painted(ignored)
    cover = score_cover(faces, ignored, detections, SIDE, SIDE)
    assert cover.found.tolist() == [covered[painted(face[None])].mean() >= 0.9 for face in faces]
    assert cover.excess == pytest.approx((covered & ~free).mean())


@pytest.mark.parametrize(
    ("rows", "found", "excess_pixels"),
    [
        ([[10, 10, 19, 20]], [True, False, False], 0),
        ([[10, 10, 18, 20]], [False, False, False], 0),
        ([[10, 10, 15, 20], [15, 10, 20, 20]], [True, False, False], 0),
        ([[5, 5, 26, 25]], [True, False, False], 20),
        ([[-99, -99, 99, 99]], [True, True, False], SIDE**2 - 400),
    ],
)
def test_cover_of_a_face_a_speck_and_a_face_outside_the_image(rows, found, excess_pixels):
    faces = np.array([[10, 10, 20, 20], [30.1, 30.1, 30.3, 30.3], [70, 70, 80, 80]])
    cover = score_cover(faces, NONE, np.array(rows), SIDE, SIDE)
    assert (cover.found.tolist(), cover.excess) == (found, excess_pixels / SIDE**2)


@given(boxes(), st.integers(0, 6), seeds)
def test_landmark_errors_agree_with_a_loop(faces, count, seed):
    chance = np.random.default_rng(seed)
    truth = chance.uniform(0, SIDE, (len(faces), count, 2))
    points = truth + chance.normal(0, 2, truth.shape)
    for array in truth, points:
        array[chance.random(truth.shape[:2]) < 0.3] = np.nan
    expected = []
    for (x1, y1, x2, y2), given_points, true_points in zip(faces, points, truth, strict=True):
        errors = [
            1 if math.isnan(point[0]) else math.dist(point, true) / math.sqrt((x2 - x1) * (y2 - y1))
            for point, true in zip(given_points, true_points, strict=True)
            if not math.isnan(true[0])
        ]
        expected.append(min(sum(errors) / len(errors), 1) if errors else math.nan)
    np.testing.assert_allclose(landmark_errors(points, truth, faces), expected)


def test_a_model_without_points_omits_them_all_and_other_layouts_are_refused():
    truth, face = np.ones((1, 5, 2)), np.array([[0, 0, 9, 9]])
    assert landmark_errors(np.empty((1, 0, 2)), truth, face).tolist() == [1]
    with pytest.raises(ValueError, match=r"\(1, 68, 2\)"):
        landmark_errors(np.ones((1, 68, 2)), truth, face)


@given(datasets)
def test_points_change_no_metric_of_boxes(dataset):
    def with_points(rows):
        return np.column_stack([rows, np.full((len(rows), 10), np.nan)])

    assert metrics([(faces, ignored, with_points(rows)) for faces, ignored, rows in dataset]) == metrics(
        dataset
    )


@given(images(), seeds)
def test_a_face_out_of_view_keeps_its_place_and_does_not_count(image, seed):
    faces, ignored, rows = image
    in_view = np.random.default_rng(seed).random(len(faces)) < 0.6
    score, without = (
        score_image(faces, ignored, rows, SIDE, SIDE, in_view),
        score_image(faces[in_view], ignored, rows, SIDE, SIDE),
    )
    assert score.found[in_view].tolist() == without.found.tolist()
    assert not score.found[~in_view].any()
    assert summarise([score]).metrics == summarise([without]).metrics
