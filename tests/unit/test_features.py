"""Descriptors on inputs whose answer is known."""

import numpy as np
import pytest
from scipy.stats import gennorm

from facegate.detectors.features import windows
from facegate.detectors.features.gaussians import fit_asymmetric, fit_symmetric, moment_planes
from facegate.detectors.features.windows import HOG_LENGTH, cut, describe, mirror_order


@pytest.mark.parametrize("shape", [0.6, 1, 2, 3])
def test_the_fits_recover_known_parameters(shape):
    generator = np.random.default_rng(0)
    values = gennorm.rvs(shape, scale=0.7, size=200_000, random_state=generator)
    moments = moment_planes(values).mean(axis=1, keepdims=True, dtype=float)
    np.testing.assert_allclose(fit_symmetric(*moments[:2]).ravel(), [shape, 0.7], rtol=0.04)

    skewed = np.abs(values) / 0.7 * generator.choice([-0.2, 0.6], len(values), p=[0.25, 0.75])
    moments = moment_planes(skewed).mean(axis=1, keepdims=True, dtype=float)
    np.testing.assert_allclose(fit_asymmetric(moments).ravel(), [shape, skewed.mean(), 0.2, 0.6], rtol=0.04)


@pytest.mark.parametrize("value", [0, 77, 255])
def test_a_flat_window_has_finite_features_whatever_its_grey(value):
    [features] = describe([cut(np.full((80, 64), value, np.uint8), 0, 0)])
    assert (len(features), HOG_LENGTH) == (2304, 2268)
    np.testing.assert_allclose(features[features != 0], [0.2] * 10, rtol=1e-6)  # the ten least shapes


def test_hog_points_across_an_edge_in_the_blocks_that_hold_it():
    grey = np.zeros((80, 64), np.uint8)
    grey[12:] = 200
    blocks = describe([cut(grey, 0, 0)])[0, :HOG_LENGTH].reshape(9, 7, 4, 9)
    assert blocks.sum(axis=(0, 1, 2)).argmax() == 4  # 80° to 100°
    np.testing.assert_allclose(np.linalg.norm(blocks.reshape(9, 7, 36), axis=2)[:2], 1, atol=0.01)
    assert not blocks[2:].any()


def test_a_flip_swaps_the_diagonal_statistics():
    down, across = np.mgrid[:96, :80]
    stripes = np.random.default_rng(0).integers(0, 256, 200, np.uint8)[down + across]
    window, flipped = describe([stripes, stripes[:, ::-1]])
    assert np.abs(flipped - window)[HOG_LENGTH:].max() > 0.5
    np.testing.assert_allclose(flipped[mirror_order()], window, rtol=0.05, atol=0.02)


def test_a_window_over_the_edge_repeats_the_edge():
    grey = np.random.default_rng(0).integers(0, 256, (50, 40), np.uint8)
    np.testing.assert_array_equal(cut(grey, -20, 10), np.pad(grey, 100, "edge")[72:168, 102:182])


def test_scanning_in_bands_leaves_no_seam(monkeypatch):
    generator = np.random.default_rng(0)
    grey, weights = generator.integers(0, 256, (733, 75), np.uint8), generator.normal(size=(2304, 2))
    monkeypatch.setattr(windows, "_PIXELS_AT_ONCE", 1)
    whole = windows.WindowMaps.of(grey).scores(weights)
    np.testing.assert_allclose(windows.scan(grey, weights), whole, atol=1e-3)
