"""The contract of every distortion, and each one's definition."""

import math
import os

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage

from facegate.distortions import DEFAULTS, DISTORTIONS, ArrayStore, DistortionError, distort
from facegate.distortions.video import encoder_versions
from facegate.evaluation.files import fingerprint

sides = st.integers(1, 40)
images = arrays(np.uint8, st.tuples(sides, sides, st.just(3)))
keys = st.text(max_size=5)
every = pytest.mark.parametrize("distortion", DISTORTIONS.values(), ids=DISTORTIONS)
FACES = np.array([[0.0, 0, 20, 24], [30, 10, 60, 50]])


def scene(seed):
    """Detail at several scales, as a photograph has."""
    noise = np.random.default_rng(seed).normal(size=(3, 96, 128, 3))
    layers = (
        ndimage.gaussian_filter(part, (size, size, 0)) * size
        for part, size in zip(noise, (1, 3, 9), strict=True)
    )
    return (128 + 70 * sum(layers)).clip(0, 255).astype(np.uint8)


def test_the_papers_grids():
    assert (len(DEFAULTS), sum(len(DISTORTIONS[name].levels) for name in DEFAULTS)) == (9, 149)


@every
@given(images, st.data())
def test_shape_dtype_and_input_untouched(distortion, image, data):
    level, original = data.draw(st.sampled_from(distortion.levels)), image.copy()
    result = distortion.apply(image, level, faces=FACES)
    height, width = image.shape[:2]
    if distortion.name == "resolution":
        height, width = (max(1, round(side * level / 100)) for side in (height, width))
    for motion in distortion.motions((width, height), level, FACES):
        width, height = motion.size
    assert (result.shape, result.dtype, result.flags.c_contiguous) == ((height, width, 3), np.uint8, True)
    assert np.array_equal(image, original)
    assert not np.shares_memory(image, result)


@pytest.mark.parametrize("name", [name for name, one in DISTORTIONS.items() if one.lossless])
@given(images)
def test_the_identity_level_and_the_formula_next_to_it(name, image):
    distortion = DISTORTIONS[name]
    assert np.array_equal(distort(image, name, distortion.neutral, faces=FACES), image)
    if name != "clean":  # the identity level itself is a short cut
        step = -1e-12 if distortion.neutral == distortion.bounds[1] else 1e-12
        assert np.array_equal(distort(image, name, distortion.neutral + step, faces=FACES), image)


@every
@settings(max_examples=5)
@given(images, keys, st.data())
def test_the_same_pixels_in_any_order(distortion, image, key, data):
    store = ArrayStore(10**6)
    alone = {level: distortion.apply(image, level, key=key, faces=FACES) for level in distortion.levels}
    for level in data.draw(st.permutations(distortion.levels)):
        assert np.array_equal(distortion.apply(image, level, key=key, faces=FACES, store=store), alone[level])


@pytest.mark.parametrize("name", sorted(DISTORTIONS.keys() - {"clean", "rotation"}))
@settings(max_examples=4)
@given(st.integers(0, 1000))
def test_damage_grows_with_the_level(name, seed):
    image, distortion = scene(seed), DISTORTIONS[name]

    def damage(level):
        result = distortion.apply(image, level, key=str(seed), faces=FACES[1:])
        if name in ("resolution", "close_up"):
            return abs(result.size - image.size)
        return (result == 0).mean() if name == "occlusion" else np.abs(result - image.astype(float)).mean()

    for side in distortion.sides(distortion.levels):
        values = [damage(level) for level in side]
        assert np.diff(values).min(initial=0) >= -0.01 * values[-1]  # rounding; JPEG 3 and 2 are nearly one
        assert values[-1] > values[0] or len(side) == 1


@given(st.sampled_from(DISTORTIONS["gaussian_noise"].levels[:7]), keys)
def test_gaussian_noise_has_the_stated_variance_and_is_white(variance, key):
    noise = (
        distort(np.full((128, 128, 3), 128, np.uint8), "gaussian_noise", variance, key=key) - 128.0
    ) / 255
    assert noise.var() == pytest.approx(variance + 1 / 12 / 255**2, rel=0.03)
    assert abs(noise.mean()) < 0.03 * math.sqrt(variance)
    assert (noise**4).mean() / noise.var() ** 2 == pytest.approx(3, abs=0.15)
    assert all(abs((noise * np.roll(noise, 1, axis)).mean()) < 0.03 * variance for axis in range(3))


@given(st.integers(4, 80), keys)
def test_uniform_noise_has_the_stated_mean_and_variance(percent, key):
    noise = distort(np.zeros((128, 128, 3), np.uint8), "uniform_noise", percent, key=key)
    assert (noise.mean(), noise.var()) == pytest.approx(
        (1.275 * percent, (2.56 * percent) ** 2 / 12), rel=0.03
    )


@pytest.mark.parametrize("name", [name for name, one in DISTORTIONS.items() if "randomness" in one.inputs])
def test_randomness_follows_the_image_and_the_seed(name):
    level, faces = DISTORTIONS[name].levels[4], np.concatenate([FACES, FACES + 40])
    drawn = [
        distort(scene(0), name, level, key=key, seed=seed, faces=faces) for key, seed in ("a0", "b0", "a1")
    ]
    assert len({image.tobytes() for image in drawn}) == 3


@given(images, st.sampled_from(DISTORTIONS["gaussian_blur"].levels))
def test_gaussian_blur_agrees_with_scipy(image, sigma):
    expected = ndimage.gaussian_filter(
        image / 1, sigma, mode="mirror", radius=math.ceil(3 * sigma), axes=(0, 1)
    )
    assert np.abs(distort(image, "gaussian_blur", sigma) - expected).max() < 2


def test_gaussian_blur_has_no_seams_on_a_large_image():
    image = np.random.default_rng(0).integers(0, 256, (40, 3000, 3), np.uint8)
    expected = ndimage.gaussian_filter(image / 1, 6, mode="mirror", radius=18, axes=(0, 1))
    assert np.abs(distort(image, "gaussian_blur", 6) - expected).max() < 2


def test_box_blur_agrees_with_scipy():
    expected = ndimage.uniform_filter(scene(0) / 1, (11, 13, 1), mode="mirror")
    assert np.abs(distort(scene(0), "box_blur", 10) - expected).max() < 0.6


def test_the_ends_of_the_scales():
    def greys(name, level):
        return np.unique(distort(scene(0), name, level, faces=FACES)).tolist()

    assert (greys("brightness", 0), greys("brightness", 100), greys("occlusion", 100)) == ([0], [255], [0])
    assert (greys("contrast", 0), greys("contrast", 100)) == ([128], [0, 255])
    assert np.array_equal(distort(scene(0), "jpeg", 7.5), distort(scene(0), "jpeg", 8))
    with pytest.raises(ValueError, match="from 1 to 100, not 0"):
        distort(scene(0), "jpeg", 0)


@given(st.integers(0, 100), keys)
def test_boxes_cover_the_stated_area(percent, key):
    white, face = np.full((100, 200, 3), 255, np.uint8), np.array([[50.0, 0, 150, 100]])
    assert (distort(white, "occlusion", percent, key=key, faces=face) == 0).mean() == pytest.approx(
        percent**2 / 1e4
    )
    assert (distort(white, "face_cover", percent, key=key, faces=face) == 0).mean() == pytest.approx(
        percent / 200
    )


@given(st.integers(-180, 180))
def test_labels_follow_a_rotation(degrees):
    y, x = np.mgrid[:96, :128] + 0.5
    oval = np.repeat((((x - 45) / 15) ** 2 + ((y - 30) / 20) ** 2 <= 1)[..., None], 3, 2) * np.uint8(255)
    rows, columns = np.nonzero(distort(oval, "rotation", degrees)[..., 0] > 127)
    expected = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
    [motion] = DISTORTIONS["rotation"].motions((128, 96), degrees)
    assert motion.boxes(FACES)[1] == pytest.approx(expected, abs=1.01)


@given(st.integers(20, 100))
def test_labels_follow_the_distance(percent):
    image = np.zeros((97, 128, 3), np.uint8)
    image[10:50, 30:60] = 255
    rows, columns = np.nonzero(distort(image, "distance", percent)[..., 0] > 127)
    [motion] = DISTORTIONS["distance"].motions((128, 97), percent)
    box = motion.boxes(FACES)[1]
    assert box == pytest.approx((columns.min(), rows.min(), columns.max() + 1, rows.max() + 1), abs=0.51)
    assert motion.size == (128, 97)


@given(st.integers(1, 100), st.integers(0, 127), st.integers(0, 95), st.integers(2, 60), st.integers(2, 96))
def test_a_close_up_is_a_crop_that_the_tallest_face_fills_as_stated(percent, x, y, width, height):
    image = np.dstack([*np.indices((96, 128))[::-1], np.zeros((96, 128))]).astype(np.uint8)
    face = np.minimum([x, y, x + width, y + height], [128, 96] * 2)
    faces = np.array([[0, 0, 100, 0.5], face])
    crop = distort(image, "close_up", percent, faces=faces)
    (left, top, _), (rows, columns, _) = crop[0, 0].tolist(), crop.shape
    assert np.array_equal(crop, image[top : top + rows, left : left + columns])
    assert rows == pytest.approx(min(100 * (face[3] - face[1]) / percent, 96), abs=0.51)
    assert columns == pytest.approx(max(rows * 128 / 96, face[2] - face[0]), abs=1.2)
    [motion] = DISTORTIONS["close_up"].motions((128, 96), percent, faces)
    moved = motion.boxes(faces)[1]
    assert (moved.tolist(), motion.size) == ((face - [left, top] * 2).tolist(), (columns, rows))
    assert motion.stay_whole(faces, (128, 96))[1]
    if left > 0 and left + columns < 128:
        assert moved[0] == pytest.approx(columns - moved[2], abs=1)


@pytest.mark.parametrize("faces", [FACES[:0], FACES + 500])
def test_a_close_up_of_no_face_is_the_image(faces):
    assert np.array_equal(distort(scene(0), "close_up", 80, faces=faces), scene(0))


@pytest.mark.parametrize("radius", [3, 6, 12])
def test_defocus_takes_the_mean_over_a_disc(radius):
    y, x = (np.mgrid[: 16 * (2 * radius + 1), : 16 * (2 * radius + 1)] + 0.5) / 16 - radius - 0.5
    disc = (np.hypot(x, y) <= radius).reshape(2 * radius + 1, 16, -1, 16).mean(axis=(1, 3))
    expected = ndimage.convolve(scene(0) / 1, disc[..., None] / disc.sum(), mode="mirror")
    assert np.abs(distort(scene(0), "defocus", radius) - expected).max() < 1


def test_backlight_darkens_the_faces_and_brightens_the_rest():
    grey = np.full((96, 128, 3), 100, np.uint8)
    faces = np.array([[30.0, 10, 60, 50], [40, 10, 70, 50], [5, 5, 5, 5], [300, 300, 320, 320]])
    light = (distort(grey, "backlight", 2, faces=faces) / 100) ** 2.2
    assert light[20:40, 35:65] == pytest.approx(0.25, rel=0.02)
    assert light[:, 90:] == pytest.approx(2, rel=0.02)
    assert np.unique(distort(grey, "backlight", 2)).tolist() == [137]


@given(images)
def test_greyscale_ends_at_the_luma(image):
    luma = image @ [0.299, 0.587, 0.114]
    grey = distort(image, "greyscale", 100)
    assert np.abs(grey - luma[..., None]).max() < 0.6
    assert np.ptp(grey, axis=2).max() == 0


@pytest.mark.parametrize(("name", "mildest"), [("h264", 0), ("webp", 100)])
@pytest.mark.parametrize("colour", [(200, 40, 90), (0, 0, 0), (30, 30, 30), (255, 255, 255)])
def test_a_codec_keeps_a_plain_colour(name, mildest, colour):
    plain = np.full((33, 47, 3), colour, np.uint8)
    assert np.abs(distort(plain, name, mildest) - plain.astype(int)).max() <= 1


@pytest.mark.parametrize("name", ["h264", "webp"])
def test_a_codec_says_when_an_image_is_too_wide(name):
    with pytest.raises(DistortionError, match="17000×2"):
        distort(np.zeros((2, 17000, 3), np.uint8), name, 30)


@pytest.mark.parametrize(
    ("attribute", "value", "message"),
    [("__version__", "12.3.0", "or later, not 12.3.0"), ("codecs_available", set(), "needs libx264")],
)
def test_h264_says_what_is_wrong_with_pyav(monkeypatch, attribute, value, message):
    monkeypatch.setattr(f"av.{attribute}", value)
    with pytest.raises(DistortionError, match=message):
        distort(scene(0), "h264", 30)


def test_the_encoder_is_identified():
    assert encoder_versions()["x264"].startswith("core ")


@every
def test_the_same_pixels_on_any_number_of_threads(distortion):
    image, level = np.tile(scene(0), (5, 5, 1))[:-1, :-3], distortion.levels[len(distortion.levels) // 3]
    before, results = cv2.getNumThreads(), []
    try:
        for threads in (1, 4):
            cv2.setNumThreads(threads)
            results.append(distortion.apply(image, level, faces=FACES * 5))
    finally:
        cv2.setNumThreads(before)
    assert np.array_equal(*results)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="only Linux can withhold cores")
def test_h264_gives_the_same_pixels_on_one_core():
    """x264 and FFmpeg count the cores themselves."""
    image, cores = np.tile(scene(0), (5, 5, 1)), os.sched_getaffinity(0)
    on_all = distort(image, "h264", 30)
    try:
        os.sched_setaffinity(0, {min(cores)})
        assert np.array_equal(distort(image, "h264", 30), on_all)
    finally:
        os.sched_setaffinity(0, cores)


def test_a_store_keeps_no_more_than_its_limit():
    store, made = ArrayStore(250), []
    for key in "abcabc":
        store.get(key, lambda key=key: made.append(key) or np.zeros(100, np.uint8))
    assert "".join(made) == "abcc"


def test_pixels_do_not_change_unless_the_definition_does():
    """Users' baselines rest on these pixels. If one changes, change its `definition` too, then this table."""
    image = (np.arange(48 * 64 * 3).reshape(48, 64, 3) ** 2 // 97 % 256).astype(np.uint8)
    means = {}
    for name, one in DISTORTIONS.items():
        results = (one.apply(image, level, faces=FACES).ravel() for level in one.levels)
        values = [np.abs(np.diff(result.astype(int))).mean() + result.mean() for result in results]
        means[name, fingerprint(one.definition)[:6]] = float(np.mean(values))
    assert means == pytest.approx(
        {
            ("clean", "0063dc"): 221.756,
            ("brightness", "ddf0f1"): 172.385,
            ("contrast", "f166d3"): 213.648,
            ("resolution", "57a330"): 161.003,
            ("box_blur", "d3505f"): 163.181,
            ("uniform_noise", "fb413b"): 253.338,
            ("occlusion", "63f3de"): 124.753,
            ("gaussian_noise", "2f0941"): 225.22,
            ("gaussian_blur", "603b2c"): 140.933,
            ("jpeg", "c81df3"): 147.441,
            ("motion_blur", "a9934b"): 152.984,
            ("low_light", "ed6d2b"): 57.63,
            ("rotation", "af6ffb"): 124.879,
            ("face_cover", "d830a5"): 171.401,
            ("distance", "63ac34"): 41.085,
            ("close_up", "52a541"): 224.875,
            ("defocus", "2a1425"): 139.822,
            ("backlight", "318642"): 129.201,
            ("greyscale", "81c5df"): 169.437,
            ("webp", "557abb"): 161.228,
            ("h264", "2920ba"): 143.825,
        },
        abs=0.01,
    )
