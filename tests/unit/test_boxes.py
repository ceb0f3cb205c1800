import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facegate.detectors.boxes import around, centres_and_sizes, decode, iou, nms, no_boxes, ranked


def random_rows(seed, count):
    """Whole coordinates and few distinct scores, so that ties and exact thresholds occur."""
    rng = np.random.default_rng(seed)
    corners = rng.integers(0, 80, (count, 2))
    return np.column_stack(
        [corners, corners + rng.integers(1, 30, (count, 2)), rng.integers(0, 20, count) / 20]
    )


def nms_on_pixel_sets(rows, threshold, inclusive, over):
    kept = []
    for row in sorted(rows.tolist(), key=lambda row: -row[4]):
        x1, y1, x2, y2 = map(int, row[:4])
        pixels = {(x, y) for x in range(x1, x2 + inclusive) for y in range(y1, y2 + inclusive)}
        for _, other in kept:
            shared = len(pixels & other)
            whole = len(pixels) + len(other) - shared if over == "union" else min(len(pixels), len(other))
            if shared / whole > threshold:
                break
        else:
            kept.append((row, pixels))
    return [row for row, _ in kept]


def test_iou_of_known_pairs():
    a = np.array([[0, 0, 10, 10], [5, 5, 5, 5]])
    b = np.array([[0, 0, 10, 10], [5, 0, 15, 10], [10, 0, 20, 10], [5, 5, 5, 5]])
    np.testing.assert_allclose(iou(a, b), [[1, 1 / 3, 0, 0], [0, 0, 0, 0]])
    assert iou(no_boxes(), b).shape == (0, 4)


@pytest.mark.parametrize("over", ["union", "smaller"])
@pytest.mark.parametrize("inclusive", [False, True])
@pytest.mark.parametrize(("count", "threshold"), [(0, 0.5), (1, 0.5), (128, 0.0), (129, 0.5), (400, 0.25)])
def test_nms_agrees_with_counting_pixels(count, threshold, inclusive, over):
    rows = random_rows(count, count)
    kept = nms(rows, threshold, inclusive=inclusive, over=over)
    assert kept.tolist() == nms_on_pixel_sets(rows, threshold, inclusive, over)
    np.testing.assert_array_equal(rows, random_rows(count, count))


def test_nms_carries_further_columns():
    rows = np.array([[0, 0, 9, 9, 0.5, 1], [0, 0, 9, 8, 0.9, 2], [20, 0, 29, 9, 0.7, 3]])
    assert nms(rows, 0.5)[:, 5].tolist() == [2, 3]


@given(st.integers(0, 1000))
def test_ranking_forgets_the_given_order(seed):
    rows = random_rows(seed, 50)
    np.testing.assert_array_equal(ranked(rows), ranked(rows[::-1]))
    assert (np.diff(ranked(rows)[:, 4]) <= 0).all()


@pytest.mark.parametrize(("inclusive", "expected"), [(False, [5, 5, 25, 15]), (True, [5.5, 5.5, 24.5, 14.5])])
def test_decoding_moves_and_grows_an_anchor(inclusive, expected):
    deltas = np.array([[0.5, -0.5, np.log(2), np.log(0.5)]])
    boxes = decode(np.array([[10, 20]]), np.array([[10, 20]]), deltas, inclusive=inclusive)
    np.testing.assert_allclose(boxes, [expected])
    np.testing.assert_allclose(
        around(*centres_and_sizes(boxes, inclusive=inclusive), inclusive=inclusive), boxes
    )
