"""Dataset -> a folder of the 64 models, and their scores on a test set."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...detectors.features.windows import HEIGHT, WIDTH
from ...detectors.models.classifier import FORMAT, Classifier
from ...distortions import DISTORTIONS, Randomness
from ..datasets.sample import Dataset
from ..errors import FacegateError
from ..files import file_fingerprint, fingerprint, write_atomically
from .fitting import FOLDS, fit_final, fit_first
from .measure import Study
from .patches import Patches, first_patches, hard_patches
from .plan import LABELS, MODEL_NAMES, Level, training_levels
from .scenes import Scene, make_scenes
from .scores import LevelScores
from .settings import StudyConfig, model_files
from .steps import run_steps


def train(dataset: Dataset, folder: Path, *, min_face: float, seed: int, jobs: int = 1) -> None:
    """Write the models to `folder`, going on from wherever an earlier call with the same input stopped."""
    scenes = make_scenes(dataset, min_face, at_least=FOLDS)
    if sum(scene.free.any() for scene in scenes) < 2:
        raise FacegateError(
            f"training needs a face-free window of {HEIGHT}×{WIDTH} px in at least 2 images; "
            "add images with more background, or without faces"
        )
    run = {
        "format": FORMAT,
        "dataset": _dataset_fingerprint(dataset),
        "distortions": fingerprint([DISTORTIONS[name].definition for name in LABELS]),
        "min_face": float(min_face),
        "seed": seed,
    }
    _claim(folder, run)
    work = folder / "unfinished"
    if missing := [name for name in MODEL_NAMES if not (folder / f"{name}.npz").exists()]:
        # Models move up only when all are there, so that no gate runs on a part of them.
        for name, file in _train_models(scenes, missing, work, run, jobs).items():
            file.replace(folder / f"{name}.npz")
    shutil.rmtree(work, ignore_errors=True)


def evaluate(study: Study, folder: Path, jobs: int = 1) -> dict[Level, LevelScores]:
    """All 31 levels, each kept in `folder` as it is measured."""
    files = _level_files(folder)
    run_steps("Testing", files, lambda level: study.measure(*level).to_bytes(), jobs)
    return {level: LevelScores.from_bytes(file.read_bytes()) for level, file in files.items()}


def scores_folder(config: StudyConfig, dataset: Dataset, seed: int) -> Path:
    """Where the scores of the models in `config.models` belong: a change to any input gives a new place."""
    assert config.models is not None
    files = [*model_files(config).values(), *([config.niqe] if isinstance(config.niqe, Path) else [])]
    inputs = [config.model_dump(mode="json", exclude={"models"}), _dataset_fingerprint(dataset), seed]
    return config.models / "scores" / fingerprint([*inputs, *map(file_fingerprint, files)])


def _train_models(
    scenes: list[Scene], names: list[str], work: Path, run: dict[str, Any], jobs: int
) -> dict[str, Path]:
    seed, sets = run["seed"], training_levels()
    descriptor = {name: name.partition("-")[0] for name in MODEL_NAMES}
    levels = {name: sets[name.partition("-")[2]] for name in MODEL_NAMES}
    users = {level: [name for name in MODEL_NAMES if level in levels[name]] for level in sets["All"]}

    files = _level_files(work / "patches")
    run_steps("Cutting patches", files, lambda level: first_patches(scenes, level, seed).to_bytes(), jobs)
    patches = {level: Patches.from_bytes(file.read_bytes()) for level, file in files.items()}

    def first_model(name: str) -> bytes:
        return fit_first([patches[level] for level in levels[name]], descriptor[name]).to_bytes()

    models = {name: work / "first" / f"{name}.npz" for name in MODEL_NAMES}
    run_steps("First models", models, first_model, jobs)
    first = {name: Classifier.read(file) for name, file in models.items()}

    def search(level: Level) -> bytes:
        return hard_patches(scenes, level, seed, [first[name] for name in users[level]]).to_bytes()

    files = _level_files(work / "hard")
    run_steps("Hard negatives", files, search, jobs)
    hard = {level: Patches.from_bytes(file.read_bytes()) for level, file in files.items()}
    folds = deal_folds(scenes, seed)

    def final_model(name: str) -> bytes:
        parts = [patches[level] for level in levels[name]]
        own = [hard[level].of_model(users[level].index(name)) for level in levels[name]]
        model = fit_final(parts, own, descriptor[name], folds, first[name])
        return replace(model, training=model.training | run).to_bytes()

    models = {name: work / "final" / f"{name}.npz" for name in names}
    run_steps("Choosing C", models, final_model, jobs)
    return models


def deal_folds(scenes: list[Scene], seed: int) -> np.ndarray:
    """Each scene's fold. Those with faces are dealt first, so that every fold has some."""
    luck = Randomness(f"folds {seed}").generator().random(len(scenes))
    return np.argsort(np.lexsort((luck, np.array([not len(scene.faces) for scene in scenes])))) % FOLDS


def _level_files(folder: Path) -> dict[Level, Path]:
    return {(name, level): folder / f"{name}-{level:g}.npz" for name, level in training_levels()["All"]}


def _dataset_fingerprint(dataset: Dataset) -> str:
    return fingerprint(
        [
            (sample.digest, sample.faces.tolist(), sample.ignored.tolist(), dict(sample.attributes))
            for sample in dataset.samples
        ]
    )


def _claim(folder: Path, run: dict[str, Any]) -> None:
    """Mark the folder as this run's, so that the work of two runs is never mixed."""
    record, text = folder / "training.json", json.dumps(run, indent=1) + "\n"
    if record.exists():
        if record.read_bytes() != text.encode():
            raise FacegateError(
                f"{folder} holds a training run with other images, labels, seed or settings; "
                "choose another folder, or delete it"
            )
    elif any(folder.glob("[!.]*")):
        raise FacegateError(f"{folder} is not empty, and not from `facegate train`; choose another folder")
    write_atomically(record, text)
