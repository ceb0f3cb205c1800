"""The pieces of the default rule."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from facegate.evaluation.config import Case, Curve, load_config
from facegate.evaluation.datasets import Sample
from facegate.evaluation.gate.evidence import (
    Evidence,
    Groups,
    Side,
    Sides,
    compare,
    compare_image,
    given_labels,
)
from facegate.evaluation.gate.execution.shards import cases_of_shard
from facegate.evaluation.gate.rule import check_curve, check_release, find_doubts, rules_for, verdict_of
from facegate.evaluation.gate.rule.chance import chance_allowance, margin_of_error, upper_bound
from facegate.evaluation.inference.jitter import first_difference
from facegate.evaluation.inference.recheck import images_to_recheck

VALUES = st.lists(st.integers(-5, 9), min_size=1, max_size=10).map(np.array)


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    path = tmp_path_factory.mktemp("project") / "facegate.toml"
    path.write_text('dataset.format = "demo"\ndetectors.a.kind = "haar"\ndetectors.b.kind = "haar"')
    return load_config(path)


def alone(evidence, groups):
    return Sides(Side(evidence, groups), Side({}, groups))


@given(VALUES, st.integers(0, 9), st.integers(1, 1000))
def test_damage_buys_no_allowance_for_chance(shares, place, damage):
    worse = shares + damage * (np.arange(len(shares)) == place)
    assert chance_allowance(worse, 3) <= chance_allowance(shares, 3)


def test_the_allowance_for_chance_is_the_standard_error_of_equal_models():
    shares = np.random.default_rng(0).normal(0, 1, 4000)
    assert chance_allowance(shares, 3) == pytest.approx(3 * np.sqrt(4000), rel=0.05)


def test_the_bound_is_students_and_gains_alone_give_none():
    shares = np.random.default_rng(2).normal(0, 1, 30)
    assert margin_of_error(shares) == pytest.approx(stats.t.ppf(0.95, 29) * stats.sem(shares) * 30)
    assert margin_of_error(np.array([1.0, 0])) == pytest.approx(6.314, abs=0.001)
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
    rules = rules_for(config, case.curve).model_copy(update={"metrics": ("a", "b", "c", "d")})
    shares = np.repeat([drop / images, 0], [images, 40 - images])

    def evidence():
        return Evidence(
            compared=np.ones(40, bool),
            before=dict.fromkeys(rules.metrics, 0.4),
            now=dict.fromkeys(rules.metrics, 0.4) | {"a": 0.4 - drop},
            shares=dict.fromkeys(rules.metrics, shares),
        )

    if level is None:
        with pytest.raises(ValueError, match="finite"):
            evidence()
        return
    groups = Groups(faces_per_image=np.ones(40, int), unit_of_image=np.arange(40), groups=[])
    checks = check_curve(rules, alone({case: evidence()}, groups))
    for extent, verdict in ("level", level), ("curve", curve):
        assert verdict_of([check for check in checks if check.scope.extent == extent]) == verdict


def sides_of(levels, clips=None):
    """Each level gives, per image, which of its ten faces the baseline finds and which the candidate."""
    faces = np.array([[20.0 * face, 0, 20 * face + 10, 10] for face in range(10)])
    rows = np.column_stack([faces, np.ones(10)])
    count = len(next(iter(levels.values()))[0])
    samples = [
        Sample(
            str(number),
            200,
            10,
            str(number),
            faces,
            faces[:0],
            load=None,
            clip=clips(number) if clips else "",
        )
        for number in range(count)
    ]
    labelling, evidence, clean = given_labels(samples), {}, {}
    for (distortion, level), (before, now) in levels.items():
        images = [
            compare_image(labelling, sample, rows[old], labelling.score(sample, rows[new]))
            for sample, old, new in zip(samples, before, now, strict=True)
        ]
        clean = clean or compare(images, np.ones(count, bool), labelling.groups, {}).before
        case = Case(Curve("a", distortion), level)
        evidence[case] = compare(images, np.ones(count, bool), labelling.groups, clean)
    return alone(evidence, labelling.groups)


def verdict(config, sides, **changes):
    rules = rules_for(config, Curve("a", "clean")).replace(**changes)
    found = verdict_of([*check_curve(rules, sides), *check_release(rules, sides)])
    return "inconclusive" if found != "regressed" and find_doubts(rules, sides.baseline) else found


def finding(share, seed, images=400):
    return np.random.default_rng(seed).permutation(images * 10).reshape(images, 10) < share * images * 10


def test_only_a_retrained_model_gets_the_margin(config):
    before = finding(0.8, 1)
    assert verdict(config, sides_of({("clean", 0): (before, finding(0.78, 2))})) == "pass"
    assert verdict(config, sides_of({("clean", 0): (before, finding(0.78, 1))})) == "regressed"
    assert verdict(config, sides_of({("clean", 0): (before, finding(0.7, 2))})) == "regressed"


def test_a_level_past_the_breaking_point_counts_only_if_it_is_listed_or_the_model_only_loses(config):
    def levels(seed):
        clean = finding(0.9, 1), finding(0.9, seed)
        return sides_of({("clean", 0): clean, ("jpeg", 5): (finding(0.3, 1), finding(0.1, seed))})

    assert verdict(config, levels(2), ladders=["jpeg"]) == "pass"
    assert verdict(config, levels(2), ladders=[]) == "regressed"
    assert verdict(config, levels(1), ladders=["jpeg"]) == "regressed"


@pytest.mark.parametrize("videos", [1, 2])
def test_a_loss_on_the_frames_of_a_few_videos_never_passes(config, videos):
    levels = {("clean", 0): (finding(0.975, 1, 40), finding(0.888, 2, 40))}
    assert verdict(config, sides_of(levels, lambda number: f"{number % videos}.mp4")) != "pass"
    levels = {("clean", 0): (finding(0.9, 1, 40), finding(0.85, 2, 40))}
    assert verdict(config, sides_of(levels, lambda number: f"{number % videos}.mp4")) == "inconclusive"


@given(st.integers(0, 20), st.floats(0, 1))
@settings(max_examples=15)
def test_further_losses_never_turn_a_failure_into_a_pass(config, seed, kept):
    before, now = finding(0.8, 1, 60), finding(0.6, seed + 2, 60)
    assert verdict(config, sides_of({("clean", 0): (before, now)})) == "regressed"
    assert verdict(config, sides_of({("clean", 0): (before, now & finding(kept, 99, 60))})) == "regressed"


@pytest.mark.parametrize("count", [1, 3, 7, 40])
def test_shards_divide_the_matrix(config, count):
    shards = [
        {case.curve for case in cases_of_shard(config, (index, count), "gate")}
        for index in range(1, count + 1)
    ]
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
