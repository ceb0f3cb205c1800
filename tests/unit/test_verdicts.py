"""The allowance of `tolerance = "auto"`."""

import numpy as np
import pytest
from scipy.stats import norm

from facegate.evaluation.config import load_config
from facegate.evaluation.gate.cases import Curve
from facegate.evaluation.gate.shards import curves_of_shard
from facegate.evaluation.gate.verdicts import Paired, critical_z, judge

JPEG = Curve("a", "jpeg")


@pytest.fixture
def config(tmp_path):
    path = tmp_path / "facegate.toml"
    path.write_text('dataset.format = "demo"\ndetectors.a.kind = "haar"\ndetectors.b.kind = "haar"')
    return load_config(path)


def paired(drop, error, before=0.8, lost=(0, 0)):
    influence = np.array([[error / 2, -error / 2]])
    return Paired(("recall",), np.array([before]), np.array([before - drop]), influence, np.array(lost))


def test_z_is_corrected_over_the_detectors_own_matrix(config):
    assert critical_z(config, JPEG, whole_curve=False) == pytest.approx(norm.isf(0.025 / (150 * 7)))
    assert critical_z(config, JPEG, whole_curve=True) == pytest.approx(norm.isf(0.025 / (10 * 7)))


@pytest.mark.parametrize(
    ("drop", "error", "level", "curve"),
    [
        (0.009, 0, "pass", "pass"),
        (0.015, 0, "pass", "regressed"),
        (0.021, 0, "regressed", "regressed"),
        (0.030, 0.01, "pass", "pass"),
        (0.041, 0.01, "regressed", "regressed"),
        (0.099, 0.5, "pass", "pass"),
        (0.101, 0.5, "regressed", "regressed"),
        (-0.05, 0.01, "improved", "improved"),
        (np.nan, 0, "regressed", "regressed"),
    ],
)
def test_floor_significance_and_ceiling(config, drop, error, level, curve):
    assert judge(config, JPEG, paired(drop, error)).verdict == level
    assert judge(config, JPEG, paired(drop, error), whole_curve=True).verdict == curve


def test_a_curve_near_zero_has_a_lower_floor(config):
    verdicts = [
        judge(config, JPEG, paired(drop, 0, before=0.1), whole_curve=True).verdict for drop in (0.002, 0.003)
    ]
    assert verdicts == ["pass", "regressed"]


def test_a_crowd_does_not_hide_a_loss_on_many_images(config):
    verdicts = [
        judge(config, JPEG, paired(0.03, 0.02, lost=[-9] + [1, 0] * count)).verdict for count in (5, 50)
    ]
    assert verdicts == ["pass", "regressed"]


def test_a_weak_baseline_does_not_excuse_finding_nothing_on_clean_images(config):
    assert judge(config, Curve("a", "clean"), paired(0.06, 0.5, before=0.06)).verdict == "regressed"


@pytest.mark.parametrize("count", [1, 3, 7, 40])
def test_shards_divide_the_matrix(config, count):
    shards = [curves_of_shard(config, index, count) for index in range(1, count + 1)]
    assert sorted(curve for shard in shards for curve in shard) == sorted(config.matrix)
    sizes = [sum(len(config.matrix[curve]) for curve in shard) for shard in shards]
    assert max(sizes) - min(sizes) <= 21
