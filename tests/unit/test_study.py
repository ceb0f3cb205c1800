"""Test windows, their scores, and the figures and tables made of them."""

import json
from dataclasses import asdict, replace

import cv2
import numpy as np
import pytest
from sklearn.metrics import average_precision_score
from threadpoolctl import threadpool_limits

from facegate.evaluation.datasets import Dataset, DatasetConfig, Sample, load_dataset
from facegate.evaluation.errors import FacegateError
from facegate.evaluation.study import (
    LevelScores,
    Study,
    StudyConfig,
    model_files,
    recall_against_niqe,
    study_outputs,
)
from facegate.evaluation.study.bins import highest_niqe, niqe_bins
from facegate.evaluation.study.findings import Findings
from facegate.evaluation.study.plan import CLEAN, MODEL_NAMES, training_levels
from facegate.evaluation.study.scenes import make_scenes

FITTED = StudyConfig(niqe="fit", stride=16)
SHIPPED = ("HOG-Prist", "QualHOG-Prist", "HOG-All", "QualHOG-All")


@pytest.fixture(scope="module")
def demo():
    return load_dataset(DatasetConfig(format="demo"))


@pytest.fixture(scope="module")
def levels(demo):
    study = Study(FITTED, demo, 0)
    return {level: study.measure(*level) for level in training_levels()["All"]}


def flat(faces, size=(400, 600), ignored=(), **attributes):
    faces, ignored = (np.array(boxes, float).reshape(-1, 4) for boxes in (faces, ignored))
    image = np.full((*size, 3), 90, np.uint8)
    return Sample("flat", size[1], size[0], "0", faces, ignored, image.copy, attributes)


def invented(generator, separations, images=60, niqe=5.0, faces=2, negatives=40):
    """Scores of models whose faces lie this many standard deviations above the negatives."""
    is_face = np.tile([1] * faces + [0] * negatives, images)
    scores = [generator.normal(is_face * gap) for gap in separations.values()]
    counts = np.full(images, faces), np.full(images, negatives)
    spread = niqe + generator.random(images) / 10
    return LevelScores(tuple(separations), np.float32(scores), *counts, spread, False)


def tables_of(levels):
    return {table.name: table for table in study_outputs(levels)[1]}


def test_there_are_64_models_on_nested_sets():
    sets = training_levels()
    assert len(set(MODEL_NAMES)) == 64
    assert len(sets["All"]) == 31
    assert sets["JPEG-L1-2"] == [CLEAN, ("jpeg", 90), ("jpeg", 60)]
    assert sets["AWGN-L1"] == [CLEAN, ("gaussian_noise", 4.5e-5)]


def test_models_are_the_shipped_ones_or_a_folders(tmp_path):
    assert tuple(model_files(StudyConfig())) == SHIPPED
    with pytest.raises(FacegateError, match="holds no model"):
        model_files(StudyConfig(models=tmp_path))


def test_a_niqe_path_is_relative_to_the_config(tmp_path):
    for written, read in (("fit", "fit"), ("own.mat", tmp_path / "own.mat")):
        assert StudyConfig.model_validate({"niqe": written}, context={"root": tmp_path}).niqe == read


def test_an_image_is_resized_to_its_usable_faces_and_negatives_avoid_every_label():
    faces = [
        [0, 0, 30, 40],
        [100, 100, 228, 260],
        [300, 100, 428, 260],
        [440, 0, 600, 390],
        [0, 300, 50, 370],
    ]
    sample = flat(faces, ignored=[[250, 380, 260, 390]], blur=("clear", "clear", "heavy", "clear", "clear"))
    [scene] = make_scenes(Dataset((sample,)), 64, at_least=1)
    assert scene.image.shape == (200, 300, 3)
    assert scene.faces.tolist() == [[50, 50]]

    [scene] = make_scenes(
        Dataset((flat([[96, 80, 160, 160]], ignored=[[400, 300, 410, 310]]),)), 64, at_least=1
    )
    covered = np.zeros((400, 600), bool)
    covered[80:160, 96:160] = covered[300:310, 400:410] = True
    touched = np.lib.stride_tricks.sliding_window_view(covered, (80, 64))[::8, ::8].any(axis=(2, 3))
    np.testing.assert_array_equal(scene.free, ~touched)


@pytest.mark.parametrize(
    ("sample", "message"),
    [
        (flat([[0, 0, 30, 40]]), "finds one in 0 of 2.*64 px tall"),
        (flat([[0, 0, 64, 80]], size=(90, 90)), "no face-free window"),
        (flat([[0, 0, 64, 80]]), 'niqe = "fit" needs two different blocks'),
    ],
)
def test_an_unusable_dataset_says_why(sample, message):
    with pytest.raises(FacegateError, match=message):
        Study(FITTED, Dataset((sample, sample)), 0).measure(*CLEAN)


def test_flat_and_tiny_images_get_chance_aupr_and_no_nan(tmp_path):
    np.savez(tmp_path / "niqe.npz", mu_prisparam=np.ones(36), cov_prisparam=np.eye(36))
    dataset = Dataset((flat([[0, 0, 64, 80]]), flat([[0, 0, 20, 70]], size=(70, 20)), flat([], size=(1, 1))))
    study = Study(StudyConfig(niqe=tmp_path / "niqe.npz"), dataset, 0)
    levels = {level: study.measure(*level) for level in (CLEAN, ("jpeg", 10))}
    assert levels[CLEAN].faces.tolist() == [1, 1, 0]
    assert levels[CLEAN].aupr("HOG-All")[0] == pytest.approx(2 / len(levels[CLEAN].is_face))
    figures, tables, _ = study_outputs(levels)
    assert [figure.title for figure in figures] == ["AUPR against JPEG level"]
    json.dumps([asdict(table) for table in tables], allow_nan=False)


def test_aupr_is_scikit_learns_and_falls_with_quality(levels):
    for scores in levels.values():
        expected = average_precision_score(scores.is_face, scores.of("HOG-Prist"))
        assert scores.aupr("HOG-Prist")[0] == pytest.approx(expected)
    for model in SHIPPED:
        clean, blurred = (levels[level].aupr(model)[0] for level in (CLEAN, ("gaussian_blur", 32)))
        assert clean > 0.9
        assert blurred < clean - 0.3


def test_scores_survive_storage_and_do_not_depend_on_threads(demo, levels):
    stored = levels["gaussian_noise", 0.02].to_bytes()
    before = cv2.getNumThreads()
    cv2.setNumThreads(3)
    with threadpool_limits(3):
        again = Study(FITTED, demo, 0).measure("gaussian_noise", 0.02)
    cv2.setNumThreads(before)
    np.testing.assert_equal(asdict(LevelScores.from_bytes(stored)), asdict(again))
    assert not np.array_equal(Study(FITTED, demo, 1).measure("gaussian_noise", 0.02).scores, again.scores)
    with pytest.raises(FacegateError, match="damaged"):
        LevelScores.from_bytes(stored[:500])


def test_the_definition_follows_the_windows(demo):
    configs = [FITTED, StudyConfig(stride=16), StudyConfig(stride=8), StudyConfig(stride=16, min_face=50)]
    first, *others = (json.loads(json.dumps(Study(config, demo, 0).definition)) for config in configs)
    assert [other == first for other in others] == [True, False, False]


def test_all_levels_give_eleven_figures_that_own_up_to_a_fitted_scale(levels):
    figures, tables, _ = study_outputs(levels)
    assert [figure.name[:8] for figure in figures] == [f"study-{number:02}" for number in range(1, 12)]
    assert all("its scale is its own" in figure.note for figure in figures[:8])
    assert figures[4].panels[0].error_bars
    assert {table.name: len(table.rows) for table in tables} == {
        "aupr-summary": 10,
        "aupr-niqe-limits": 4,
        "aupr-by-level": 31,
    }


@pytest.mark.parametrize(
    "kept", [slice(0), slice(1), slice(10, 11), slice(9, 14), slice(0, 31, 7), slice(31)]
)
def test_any_choice_of_levels_gives_whole_rows_without_nan(levels, kept):
    figures, tables, _ = study_outputs(dict(list(levels.items())[kept]))
    json.dumps([asdict(each) for each in (*figures, *tables)], allow_nan=False)
    assert bool(tables) == bool(kept.stop)
    assert all(len(row) == len(table.columns) for table in tables for row in table.rows)


def test_the_interval_covers_zero_for_equal_models_and_not_for_a_better_one():
    generator = np.random.default_rng(0)

    def excludes_zero(gap):
        levels = {CLEAN: invented(generator, {"HOG-All": 2, "QualHOG-All": gap})}
        *_, difference, allowance = tables_of(levels)["aupr-summary"].rows[0]
        return abs(difference) > allowance

    assert 0.02 <= np.mean([excludes_zero(2) for _ in range(300)]) <= 0.09
    assert excludes_zero(3)


def test_repeating_a_level_does_not_narrow_the_interval():
    scores = invented(np.random.default_rng(0), {"HOG-All": 2, "QualHOG-All": 2})
    rows = tables_of({CLEAN: scores, ("jpeg", 5): scores, ("jpeg", 10): scores})["aupr-summary"].rows
    assert rows[1][2:] == pytest.approx(rows[0][2:])


def test_the_best_specific_model_is_found_per_descriptor():
    gaps = {"HOG-JPEG-L1": 3, "HOG-JPEG-L1-2": 1, "QualHOG-JPEG-L1": 1, "QualHOG-JPEG-L1-2": 4}
    levels = {("jpeg", 10): invented(np.random.default_rng(0), gaps | {"HOG-AWGN-L1": 9})}
    [row] = tables_of(levels)["aupr-best-specific"].rows
    assert row[:3] == ["JPEG", "HOG-JPEG-L1", "QualHOG-JPEG-L1-2"]


def test_a_bins_share_of_faces_does_not_move_its_aupr():
    generator = np.random.default_rng(0)
    rich = invented(generator, {"HOG-All": 2}, images=500, niqe=3, faces=20)
    poor = invented(generator, {"HOG-All": 2}, images=500, niqe=9, faces=4, negatives=160)
    assert rich.aupr("HOG-All")[0] > poor.aupr("HOG-All")[0] + 0.3
    curve = Findings({("jpeg", 90): rich, ("jpeg", 5): poor}).curve("HOG-All", "jpeg")
    assert len(curve.aupr) == 10
    assert np.mean(curve.aupr[:5]) == pytest.approx(np.mean(curve.aupr[5:]), abs=0.04)


def test_images_without_niqe_are_counted_in_the_note():
    scores = invented(np.random.default_rng(0), {"HOG-All": 2, "QualHOG-All": 2})
    scores = replace(scores, niqe=np.r_[np.nan, scores.niqe[1:]])
    assert "1 of 60 images" in tables_of({("jpeg", 5): scores})["aupr-niqe-limits"].note


def test_bins_are_equal_keep_ties_and_widen_to_hold_what_they_need():
    def bins(niqe, *more):
        return [members.tolist() for members in niqe_bins(np.array(niqe, float), *more)]

    assert bins([9, 1, None, 2, 50], 2) == [[1, 3], [0, 4]]
    assert bins([1, 1, 1, 2], 4) == [[0, 1, 2], [3]]
    assert bins([1, 2, 3, 4], 4, np.array([1, 0, 0, 1])) == [[0, 1], [2, 3]]
    assert bins([1, 2], 2, np.zeros(2)) == bins([None], 2) == []


def test_the_limit_is_the_first_crossing():
    assert highest_niqe([2, 4, 6], [0.9, 0.7, 0.95], 0.8) == pytest.approx(3)
    assert highest_niqe([2, 4], [0.9, 0.8], 0.8) == "≥ 4.000"
    assert highest_niqe([2, 4], [0.7, 0.9], 0.8) is None


def test_recall_against_niqe_finds_where_a_detector_gives_up():
    niqe = np.arange(1.0, 21)
    hits = {"brittle": np.r_[niqe <= 7, 0, 0] * 4, "blind": np.zeros(22), "sturdy": [4] * 21 + [0]}
    figure, table = recall_against_niqe([*niqe, None, 99], hits, [4] * 21 + [0], fitted=True)
    assert figure.panels[0].series[0].x == niqe.tolist()
    assert table.rows[0] == ["brittle", 1, pytest.approx(7.1), 7.25, 7.5]
    assert table.rows[1:] == [["blind", 0, None, None, None], ["sturdy", 1, *["≥ 20.000"] * 3]]
    assert "its scale is its own" in figure.note
    assert "1 of 21 images" in table.note

    _, table = recall_against_niqe([3, 4], {"a": [3, 3]}, [5, 5], clean_recall={"a": 1.0})
    assert table.rows == [["a", 1, None, None, "≥ 4.000"]]
    assert recall_against_niqe([None], {"a": [1]}, [1])[1].rows == [["a", None, None, None, None]]
