"""The pieces of the default rule."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from facegate.evaluation.config import Case, Curve, load_config
from facegate.evaluation.datasets import Sample
from facegate.evaluation.gate.chance import chance_of, margin_95, upper_bound
from facegate.evaluation.gate.compare import compare, compare_image, score
from facegate.evaluation.gate.decide import decide_curve, decide_level
from facegate.evaluation.gate.evidence import Evidence
from facegate.evaluation.gate.groups import Groups, group_faces
from facegate.evaluation.gate.rules import rules_for
from facegate.evaluation.gate.shards import curves_of_shard
from facegate.evaluation.inference.jitter import first_difference
from facegate.evaluation.inference.recheck import images_to_recheck

VALUES = st.lists(st.integers(-5, 9), min_size=1, max_size=10).map(np.array)


@pytest.fixture
def config(tmp_path):
    path = tmp_path / "facegate.toml"
    path.write_text('dataset.format = "demo"\ndetectors.a.kind = "haar"\ndetectors.b.kind = "haar"')
    return load_config(path)


def counted_out(values):
    return np.mean([np.dot(signs, values) >= values.sum() for signs in product((1, -1), repeat=len(values))])


@given(VALUES)
def test_the_chance_of_a_loss_is_that_of_counting_all_signs(values):
    if values.sum() > 0:  # only exact ties can fall either way
        untied = np.mean(
            [np.dot(signs, values) > values.sum() for signs in product((1, -1), repeat=len(values))]
        )
        assert untied < chance_of(values) <= counted_out(values) + 1e-12


def test_it_agrees_with_the_sign_test_and_for_many_images_with_the_normal_distribution():
    assert chance_of(np.repeat([1.0, -1, 0], [30, 10, 50])) == pytest.approx(stats.binom.cdf(10, 40, 0.5))
    values = np.random.default_rng(0).normal(0.15, 1, 401)
    assert chance_of(values) == pytest.approx(chance_of(_without_least(values)), rel=0.2)


def _without_least(values):
    return np.delete(values, np.abs(values).argmin())


@pytest.mark.parametrize("heaped", [1, 10, 1000])
def test_damage_on_a_few_images_buys_no_allowance(heaped):
    values = np.random.default_rng(1).normal(0.6, 1, 40)
    worse = values + np.repeat([heaped, 0], [3, 37])
    assert chance_of(worse) <= 1.5 * chance_of(values) < 0.001


def test_the_bound_is_students_and_gains_alone_give_none():
    shares = np.random.default_rng(2).normal(0, 1, 30)
    assert margin_95(shares) == pytest.approx(stats.t.ppf(0.95, 29) * stats.sem(shares) * 30, rel=0.002)
    assert upper_bound(-0.2, np.array([-0.2, 0, 0, 0, 0])) == 0


@pytest.mark.parametrize(
    ("drop", "images", "distortion", "level", "curve"),
    [
        (0.009, 40, "jpeg", "pass", "pass"),
        (0.015, 40, "jpeg", "pass", "regressed"),
        (0.021, 40, "jpeg", "regressed", "regressed"),
        (0.1, 5, "jpeg", "pass", "pass"),
        (0.26, 5, "jpeg", "regressed", "regressed"),
        (0.21, 5, "clean", "regressed", "regressed"),
        (-0.05, 40, "jpeg", "improved", "improved"),
        (np.nan, 40, "jpeg", None, None),
    ],
)
def test_floors_chance_and_ceilings(config, drop, images, distortion, level, curve):
    case = Case(Curve("a", distortion), 0)
    rules = rules_for(config, case.curve).model_copy(update={"metrics": ("area_iou", "b", "c", "d")})
    shares = np.repeat([drop / images, 0], [images, 40 - images])

    def evidence():
        return Evidence(
            compared=np.ones(40, bool),
            before=dict.fromkeys(rules.metrics, 0.4),
            now=dict.fromkeys(rules.metrics, 0.4) | {"area_iou": 0.4 - drop},
            shares=dict.fromkeys(rules.metrics, shares),
        )

    if level is None:
        with pytest.raises(ValueError, match="finite"):
            evidence()
        return
    groups = Groups(faces_per_image=np.ones(40, int), unit_of_image=np.arange(40), groups=[])
    assert decide_level(rules, case, evidence(), groups).verdict == level
    assert decide_curve(rules, {case: evidence()}, groups).verdict == curve


@pytest.mark.parametrize(("clip", "verdict"), [("", "regressed"), ("door.mp4", "pass")])
def test_the_frames_of_one_clip_are_one_piece_of_evidence(config, clip, verdict):
    """One of ten faces is lost on each of 30 images, of 60."""
    faces = np.array([[20.0 * face, 0, 20 * face + 10, 10] for face in range(10)])
    rows = np.column_stack([faces, np.ones(10)])
    samples = [
        Sample(str(number), 200, 10, str(number), faces, faces[:0], load=None, clip=clip * (number < 30))
        for number in range(60)
    ]
    images = [
        compare_image(sample, rows, score(sample, rows[1:] if number < 30 else rows))
        for number, sample in enumerate(samples)
    ]
    case, groups = Case(Curve("a", "jpeg"), 40), group_faces(samples)
    evidence = {case: compare(images, np.ones(60, bool), groups)}
    assert decide_curve(rules_for(config, case.curve), evidence, groups).verdict == verdict


@pytest.mark.parametrize("count", [1, 3, 7, 40])
def test_shards_divide_the_matrix(config, count):
    shards = [curves_of_shard(config, index, count) for index in range(1, count + 1)]
    assert sorted(curve for shard in shards for curve in shard) == sorted(config.matrix)
    sizes = [sum(len(config.matrix[curve]) for curve in shard) for shard in shards]
    assert max(sizes) - min(sizes) <= 21


@pytest.mark.parametrize("images", [1, 19, 40, 60, 500, 100_000])
def test_enough_of_the_cache_is_redone_to_catch_a_change_on_one_image_in_twenty(images):
    count = images_to_recheck(images)
    assert stats.hypergeom.pmf(0, images, max(1, images // 20), count) <= 0.03 or count == images == 1
    assert count <= 69


def test_jitter_is_told_from_another_model():
    chance = np.random.default_rng(3)
    corners = np.arange(8)[:, None] * [50, 0]
    images = [np.column_stack([corners, corners + 40, chance.uniform(0.6, 1, 8)]) for _ in range(10)]
    jittered = [rows + chance.normal(0, [0.05] * 4 + [3e-4], rows.shape) for rows in images]
    borderline = np.array([[0, 99, 40, 140, 0.6]])
    assert first_difference(images, jittered) is None
    assert first_difference(images, [np.vstack([jittered[0], borderline]), *jittered[1:]]) is None
    assert first_difference(images, [np.vstack([images[0], borderline]), *images[1:]]) == 0
    for same in images, jittered:
        assert first_difference(images, [*same[:9], same[9][:0]]) == 9
        assert first_difference(images, [*same[:9], same[9] - [0, 0, 0, 1, 0]]) == 9
        assert first_difference(images, [*same[:9], same[9] * [1, 1, 1, 1, 0.98]]) == 9
