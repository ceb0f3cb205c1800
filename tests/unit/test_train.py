"""Patches, the solver, and `facegate train` on a few of its models."""

import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.svm import LinearSVC

from facegate.detectors.features.windows import WindowMaps, to_grey
from facegate.detectors.hog import QualHog
from facegate.detectors.models import SHIPPED
from facegate.detectors.models.classifier import Classifier, stack
from facegate.evaluation.cli import main
from facegate.evaluation.datasets import Dataset, DatasetConfig, load_dataset
from facegate.evaluation.errors import FacegateError
from facegate.evaluation.study import fitting, patches, training
from facegate.evaluation.study.mirror import fold
from facegate.evaluation.study.overlap import refuse_shared_images
from facegate.evaluation.study.plan import CLEAN
from facegate.evaluation.study.scenes import make_scenes
from facegate.evaluation.study.svm import LinearSvm

NAMES = ("HOG-Prist", "QualHOG-Prist", "HOG-All", "QualHOG-All", "QualHOG-JPEG-L1-2")


@pytest.fixture(scope="module")
def demo():
    return load_dataset(DatasetConfig(format="demo"))


@pytest.fixture(scope="module", autouse=True)
def _small_study():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "MODEL_NAMES", NAMES)
        patch.setattr(patches, "RANDOM_NEGATIVES", 8)
        patch.setattr(patches, "HARD_NEGATIVES", 3)
        yield


@pytest.fixture(scope="module")
def trained(demo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    training.train(demo, folder, min_face=64, seed=0)
    return folder


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def run(*arguments):
    return CliRunner().invoke(main, ["train", *map(str, arguments)])


@pytest.mark.parametrize(("rows", "columns"), [(600, 20), (40, 200)])
def test_the_solver_finds_liblinears_weights_from_any_earlier_fit(rows, columns):
    generator = np.random.default_rng(0)
    features = generator.normal(size=(rows, columns)).astype(np.float32)
    is_face = features[:, 0] + generator.normal(size=rows) > 0.5
    importance = generator.choice([0.1, 1], rows)
    solver = LinearSvm(features, is_face, importance)
    for cost in (0.01, 1, 0.1):
        kept = generator.random(rows) < 0.7
        expected = LinearSVC(C=cost, fit_intercept=False, dual=False, tol=1e-8)
        expected.fit(features[kept], is_face[kept], sample_weight=importance[kept])
        np.testing.assert_allclose(solver.fit(cost, kept), expected.coef_[0], atol=1e-3)
        np.testing.assert_allclose(solver.scores, expected.decision_function(features), atol=0.01)


def test_hard_negatives_are_each_models_worst_face_free_windows(demo):
    scenes = make_scenes(demo, 64, at_least=3)
    models = [Classifier.read(SHIPPED / f"{name}.npz") for name in NAMES[:2]]
    models = [replace(model, bias=model.bias + lift) for model in models for lift in (5, -50)]
    weights, biases = stack(models)
    hard = patches.hard_patches(scenes, CLEAN, 0, models)
    free = np.concatenate([WindowMaps.of(to_grey(each.image)).scores(weights)[each.free] for each in scenes])
    assert hard.wanted.sum(axis=0).tolist() == [3, 0, 3, 0]
    for index in (0, 2):
        scores = hard.of_model(index).features @ fold(weights.T)[index]
        assert scores.max() == pytest.approx(free[:, index].max(), abs=1e-3)
        assert (scores + biases[index] > 0).all()


def test_cross_validation_holds_out_whole_images(demo, monkeypatch):
    scenes = make_scenes(demo, 64, at_least=3)
    parts = [patches.first_patches(scenes, level, 0) for level in (CLEAN, ("jpeg", 10))]
    owners, first = np.concatenate([part.scenes for part in parts]), fitting.fit_first(parts, "HOG")
    is_face = np.concatenate([part.is_face for part in parts])
    fit, masks = LinearSvm.fit, []
    monkeypatch.setattr(LinearSvm, "fit", lambda *given: masks.append(given[2:]) or fit(*given))
    fitting.fit_final(parts, [], "HOG", training.deal_folds(scenes, 0), first)
    assert len(masks) >= 10
    assert masks.pop() == ()
    for (rows,) in masks:
        assert not set(owners[rows]) & set(owners[~rows])
        assert is_face[rows].any()
        assert is_face[~rows].any()


@pytest.mark.parametrize("peak", [0, 3, 8])
def test_the_search_for_c_finds_the_peak(peak):
    assert fitting._climb(lambda index: -abs(index - peak), 3) == peak


def test_trained_models_record_their_training_and_detect(demo, trained):
    assert set(contents(trained)) == {"training.json", *(f"{name}.npz" for name in NAMES)}
    records = [Classifier.read(trained / f"{name}.npz").training for name in NAMES]
    assert [record["faces"] / records[0]["faces"] for record in records] == [1, 1, 31, 31, 3]
    assert [record["random_negatives"] for record in records] == [8, 8, 248, 248, 24]
    assert records[3]["hard_negatives"] > 0
    sample = next(sample for sample in demo.samples if sample.name == "close-up")
    [best, *_] = QualHog(weights=trained / "QualHOG-All.npz", score=0).load()(sample.load())
    np.testing.assert_allclose(best[:4], sample.faces[0], atol=15)


def test_an_interrupted_run_resumes_to_the_same_bytes(demo, trained, tmp_path, monkeypatch):
    def fails_at_the_third(*arguments):
        if len(list(tmp_path.glob("unfinished/final/*.npz"))) == 2:
            raise KeyboardInterrupt
        return fitting.fit_final(*arguments)

    monkeypatch.setattr(training, "fit_final", fails_at_the_third)
    with pytest.raises(KeyboardInterrupt):
        training.train(demo, tmp_path, min_face=64, seed=0)
    assert not list(tmp_path.glob("*.npz"))

    monkeypatch.setattr(training, "fit_final", fitting.fit_final)
    for finished in ("first_patches", "fit_first", "hard_patches"):
        monkeypatch.delattr(training, finished)
    training.train(demo, tmp_path, min_face=64, seed=0, jobs=2)
    assert contents(tmp_path) == contents(trained)


def test_a_folder_of_another_run_or_of_other_files_is_left_alone(demo, trained, tmp_path):
    before = contents(trained)
    for dataset, seed in ((demo, 1), (Dataset(demo.samples[1:]), 0)):
        with pytest.raises(FacegateError, match="holds a training run with other"):
            training.train(dataset, trained, min_face=64, seed=seed)
    assert contents(trained) == before
    (tmp_path / "notes.txt").touch()
    with pytest.raises(FacegateError, match="is not empty"):
        training.train(demo, tmp_path, min_face=64, seed=0)


def test_too_few_faces_or_negatives_are_errors(demo, tmp_path):
    with pytest.raises(FacegateError, match="at least 3 images, and finds one in 1 of 8"):
        training.train(demo, tmp_path, min_face=95, seed=0)
    crowded = Dataset(tuple(sample for sample in demo.samples if len(sample.faces)))
    with pytest.raises(FacegateError, match="face-free window"):
        training.train(crowded, tmp_path, min_face=64, seed=0)


def test_a_renamed_resized_and_recompressed_training_image_is_refused(demo):
    first, *others = demo.samples
    _, encoded = cv2.imencode(".jpg", cv2.resize(first.load(), None, fx=2, fy=2))
    copy = replace(first, name="copy.jpg", digest="1", load=lambda: cv2.imdecode(encoded, cv2.IMREAD_COLOR))
    refuse_shared_images(Dataset(tuple(others)), Dataset((copy,)))
    with pytest.raises(FacegateError, match=f"(?s)shares 1 of its 1 images.*copy.jpg is {first.name}"):
        refuse_shared_images(demo, Dataset((copy,)))


def test_the_command_refuses_its_training_set_before_any_work(tmp_path):
    config = tmp_path / "facegate.toml"
    config.write_text('[dataset]\nformat = "demo"\n')
    result = run("--config", config, "--test", config, "--output", tmp_path / "out")
    assert result.exit_code == 1
    assert "shares 8 of its 8 images" in result.output
    assert not (tmp_path / "out").exists()


def test_the_command_tests_on_other_images_and_writes_the_tables(demo, trained, tmp_path):
    lines = ["image,x1,y1,x2,y2"]
    for sample in demo.samples:
        cv2.imwrite(str(tmp_path / f"{sample.name}.png"), 255 - sample.load())
        boxes = [",".join(map(str, face)) for face in sample.faces.tolist()] or [",,,"]
        lines += [f"{sample.name}.png,{box}" for box in boxes]
    (tmp_path / "labels.csv").write_text("\n".join(lines))
    (tmp_path / "train.toml").write_text('[dataset]\nformat = "demo"\n[study]\nniqe = "fit"\n')
    (tmp_path / "test.toml").write_text('[dataset]\nformat = "csv"\nlabels = "labels.csv"\n')
    output = shutil.copytree(trained, tmp_path / "out")
    result = run("--config", tmp_path / "train.toml", "--test", tmp_path / "test.toml", "--output", output)
    assert result.exit_code == 0, result.output
    assert "31/31" in result.output
    assert json.loads((output / "training.json").read_text())["seed"] == 0
    assert len(next(output.rglob("aupr-by-level.csv")).read_text().splitlines()) == 32
    assert len(list(output.rglob("study-*.png"))) == 11
