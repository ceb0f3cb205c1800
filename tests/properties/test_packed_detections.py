"""Detections come back from a baseline exactly as they went in."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from facegate.evaluation.baselines import pack, unpack
from facegate.evaluation.inference.detections import on_grid


@given(
    st.lists(st.integers(0, 4), min_size=1, max_size=5), st.sampled_from([0, 1, 5, 68]), st.integers(0, 99)
)
def test_with_any_number_of_points(counts, points, seed):
    chance, images = np.random.default_rng(seed), []
    for count in counts:
        rows = chance.normal(0, 500, (count, 5 + 2 * points))
        rows[:, 5:][chance.random((count, 2 * points)) < 0.2] = np.nan
        images.append(on_grid(rows))
    for before, after in zip(images, unpack(pack(images), len(images)), strict=True):
        assert len(before) == len(after)
        assert not len(before) or np.array_equal(before, after, equal_nan=True)
