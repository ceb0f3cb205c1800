"""The fast features against plain versions, and scanning against training."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.optimize import brentq
from scipy.special import gamma
from skimage import data

from facegate.detectors.features.nss import NssIntegrals
from facegate.detectors.features.windows import (
    HOG_LENGTH,
    WindowMaps,
    cut,
    describe,
    mirror_order,
    window_grid,
)
from facegate.detectors.models import SHIPPED
from facegate.detectors.models.classifier import Classifier, stack
from facegate.evaluation.study.mirror import fold, unfold

CAMERA = data.camera()


@st.composite
def greys(draw, least=80):
    """Parts of a photograph: as they are, noisy, blurred, or in flat steps as harsh JPEG leaves them."""
    height, width = draw(st.integers(least, 170)), draw(st.integers(least, 170))
    top, left = draw(st.integers(0, 340)), draw(st.integers(0, 340))
    grey = CAMERA[top : top + height, left : left + width]
    noise = np.random.default_rng(top).normal(0, 30, grey.shape)
    versions = [grey, np.clip(grey + noise, 0, 255), ndimage.gaussian_filter(grey, 6), grey // 64 * 64]
    return versions[draw(st.integers(0, 3))].astype(np.uint8)


def shape_of(ratio):
    def gap(shape):
        return gamma(2 / shape) ** 2 / (gamma(1 / shape) * gamma(3 / shape)) - ratio

    return 0.2 if gap(0.2) >= 0 else 10 if gap(10) <= 0 else brentq(gap, 0.2, 10)


def root_mean_square(values):
    return np.sqrt(np.mean(values**2)) if values.size else 0.0


def plain_fit(values, symmetric=False):
    left, right = root_mean_square(values[values < 0]), root_mean_square(values[values > 0])
    ratio = np.mean(np.abs(values)) ** 2 / np.mean(values**2) if values.any() else 0
    if not symmetric and ratio:
        ratio *= (left**3 + right**3) * (left + right) / (left**2 + right**2) ** 2
    shape = shape_of(ratio)
    factor = np.sqrt(gamma(1 / shape) / gamma(3 / shape))
    if symmetric:
        return [shape, factor * root_mean_square(values)]
    mean = (right - left) * factor * gamma(2 / shape) / gamma(1 / shape)
    return [shape, mean, left * factor, right * factor]


def plain_nss(patch):
    """The paper's equations 5 to 9 in float64, on one window with 8 px around it."""
    kernel = np.array([3, 20, 61, 88, 61, 20, 3]) / 256
    kernel = np.outer(kernel, kernel)
    half = np.floor(patch.reshape(len(patch) // 2, 2, -1, 2).mean(axis=(1, 3)) + 0.5)
    features = []
    for image, margin in ((patch.astype(float), 8), (half, 4)):
        mean = ndimage.correlate(image, kernel)
        pixels = (image - mean) / (np.sqrt(np.abs(ndimage.correlate(image**2, kernel) - mean**2)) + 1)
        window = np.s_[margin:-margin, margin:-margin]
        features += plain_fit(pixels[window], symmetric=True)
        for shift in ((0, -1), (-1, 0), (-1, -1), (-1, 1)):
            features += plain_fit((pixels * np.roll(pixels, shift, (0, 1)))[window])
    return features


@given(greys(), st.data())
def test_fast_nss_equals_the_plain_version_on_any_window(grey, data):
    step = data.draw(st.sampled_from([2, 8]))
    rows, columns = (side // step for side in grey.shape)
    height, width = (data.draw(st.integers(16 // step, side)) for side in (rows, columns))
    top, left = data.draw(st.integers(0, rows - height)), data.draw(st.integers(0, columns - width))
    top, left, height, width = (value * step for value in (top, left, height, width))
    integrals = NssIntegrals(cut(grey, 0, 0, rows * step, columns * step), step)
    fast = integrals.features(range(top, top + 1), range(left, left + 1), height, width)[0, 0]
    np.testing.assert_allclose(fast, plain_nss(cut(grey, top, left, height, width)), rtol=0.005, atol=0.001)


@given(greys(), st.sampled_from(["HOG-All", "QualHOG-Prist", "QualHOG-All"]), st.data())
def test_scanning_scores_a_window_as_training_does(grey, name, data):
    model = Classifier.read(SHIPPED / f"{name}.npz")
    tops, lefts = window_grid(grey.shape)
    places = data.draw(st.lists(st.tuples(st.sampled_from(tops), st.sampled_from(lefts)), min_size=1))
    features = describe([cut(grey, top, left) for top, left in places])[:, : len(model.weights)]
    features[:, HOG_LENGTH:] = (features[:, HOG_LENGTH:] - model.nss_mean) / model.nss_scale
    weights, bias = model.unscaled()
    scanned = WindowMaps.of(grey).scores(weights[:, None])[..., 0] + bias
    np.testing.assert_allclose(
        [scanned[top // 8, left // 8] for top, left in places],
        features @ model.weights + model.bias,
        atol=1e-3,
    )


@given(greys(), st.sampled_from([8, 16, 48]))
def test_descriptors_at_a_stride_agree_with_the_scan(grey, stride):
    weights, _ = stack([Classifier.read(file) for file in sorted(SHIPPED.glob("*.npz"))])
    maps = WindowMaps.of(grey)
    scanned = maps.scores(weights)[:: stride // 8, :: stride // 8]
    np.testing.assert_allclose(maps.descriptors(stride) @ weights, scanned, atol=1e-3)


@given(greys())
def test_flipping_a_window_only_reorders_its_hog(grey):
    window, flipped = describe([cut(grey, 0, 0), cut(grey, 0, 0)[:, ::-1]])
    np.testing.assert_allclose(flipped[mirror_order()][:HOG_LENGTH], window[:HOG_LENGTH], atol=1e-3)


@given(st.integers(0, 2**32))
def test_unfolded_weights_keep_their_scores_and_their_norm(seed):
    generator = np.random.default_rng(seed)
    descriptors = generator.normal(size=(3, 2304))
    weights = generator.normal(size=fold(descriptors).shape[1])
    np.testing.assert_allclose(descriptors @ unfold(weights), fold(descriptors) @ weights, atol=1e-4)
    np.testing.assert_allclose(np.linalg.norm(unfold(weights)), np.linalg.norm(weights), rtol=1e-6)
