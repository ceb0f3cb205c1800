"""The solver against LIBLINEAR, and the shipped models, on real faces."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score
from sklearn.svm import LinearSVC

from facegate.evaluation.datasets import DatasetConfig, load_dataset
from facegate.evaluation.study import Study, StudyConfig
from facegate.evaluation.study.patches import first_patches
from facegate.evaluation.study.scenes import make_scenes
from facegate.evaluation.study.svm import LinearSvm


def test_the_solver_reaches_liblinears_aupr(assets):
    scenes = make_scenes(load_dataset(DatasetConfig(name="wider-train", sample=100)), 64, at_least=90)
    training, test = (
        first_patches(half, ("gaussian_noise", 0.02), 0) for half in (scenes[::2], scenes[1::2])
    )
    with_bias = np.pad(training.features, ((0, 0), (0, 1)), constant_values=10)
    solver = LinearSvm(with_bias, training.is_face, np.ones(len(with_bias)))
    for cost in (0.003, 0.1):
        liblinear = LinearSVC(C=cost, intercept_scaling=10, dual=False)
        liblinear.fit(training.features, training.is_face)
        expected = average_precision_score(test.is_face, liblinear.decision_function(test.features))
        assert 0.3 < expected < 0.99  # neither chance nor so easy that any solver would agree
        scores = test.features @ solver.fit(cost)[:-1]
        assert average_precision_score(test.is_face, scores) == pytest.approx(expected, abs=0.005)


def test_shipped_models_tell_unseen_faces_from_background(assets):
    study = Study(StudyConfig(), load_dataset(DatasetConfig(name="wider-val", sample=80)), 0)
    clean, noisy = study.measure("clean", 0), study.measure("gaussian_noise", 0.02)
    assert all(clean.aupr(model)[0] > 0.8 for model in clean.models)
    assert noisy.aupr("QualHOG-All")[0] > noisy.aupr("QualHOG-Prist")[0]
    assert noisy.mean_niqe() > 2 * clean.mean_niqe()
