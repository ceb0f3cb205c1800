"""Real models' detections on real photographs, at every level of the standard matrix.

Run: python benchmarks/verdicts/recordings.py [SET...]

They are inferred once and kept in recorded/, so that thousands of releases can be judged from them.
"""

import os
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from facegate.detectors import detector_class
from facegate.evaluation.baselines import pack, unpack
from facegate.evaluation.config import Config, default_config
from facegate.evaluation.datasets import DatasetConfig
from facegate.evaluation.inference import DistortedImages
from facegate.evaluation.inference.detections import on_grid
from facegate.evaluation.threads import one_thread

HERE = Path(__file__).parent
ASSETS = Path(os.environ["FACEGATE_ASSETS"])


@dataclass(frozen=True)
class ModelSet:
    dataset: DatasetConfig
    models: dict[str, dict[str, Any]]
    """By name, the parameters of kind = "onnx"."""

    @property
    def seeds(self) -> list[str]:
        return [name for name in self.models if name.startswith("seed-")]


def _small(folder: Path, names: list[str], score: float) -> dict[str, dict[str, Any]]:
    return {name: {"weights": folder / f"{name}.onnx", "score": score, "nms": 0.4} for name in names}


def _seeds(count: int) -> list[str]:
    return [f"seed-{seed}" for seed in range(1, count + 1)]


_YUNETS = {
    "yunet": {"weights": ASSETS / "yunet/face_detection_yunet_2023mar.onnx"},
    "yunet-n-2022": {"weights": ASSETS / "releases/yunet_n_dynamic_2022-12.onnx"},
    "yunet-n-2023": {"weights": ASSETS / "releases/yunet_n_dynamic_2023-01.onnx"},
}
_WORSE_RECIPES = ["no-colour-changes", "short-training", "few-photographs"]
SETS = {
    # For choosing the rule's constants. train.py writes its small models.
    "tuning": ModelSet(
        DatasetConfig(name="wider-train", only=HERE / "tuning-photographs.txt", max_side=320),
        _small(HERE / "models", [*_seeds(8), *_WORSE_RECIPES], score=0.5),
    ),
    "test": ModelSet(
        DatasetConfig(name="wider-val", max_side=320),
        _YUNETS | _small(ASSETS / "retrains", [*_seeds(5), "no-colour-changes"], score=0.4),
    ),
    "second": ModelSet(
        DatasetConfig(name="wider-val", max_side=320),
        _small(
            HERE / "models", [f"seed-{seed}" for seed in range(12, 22)] + ["no-colour-changes"], score=0.5
        ),
    ),
    # No constant was chosen on these models, or on these photographs.
    "fresh": ModelSet(
        DatasetConfig(name="wider-train", only=HERE / "fresh-photographs.txt", max_side=320),
        _small(HERE / "models", [f"seed-{seed}" for seed in range(22, 27)], score=0.5)
        | {
            "no-colour-changes": {
                "weights": HERE / "models/fresh-no-colour-changes.onnx",
                "score": 0.5,
                "nms": 0.4,
            }
        },
    ),
    "test-640": ModelSet(
        DatasetConfig(name="wider-val", only=HERE / "photographs.txt", max_side=640),
        {"yunet": _YUNETS["yunet"]},
    ),
}


def standard_config(set_name: str) -> Config:
    return default_config(HERE, SETS[set_name].dataset)


def record(set_name: str) -> None:
    """Each distortion of each model that has its weights and no recording yet."""
    config = standard_config(set_name)
    images = DistortedImages(config)
    detectors = {
        model: detector_class("onnx")(**parameters).load(threads=1)
        for model, parameters in SETS[set_name].models.items()
        if parameters["weights"].exists()
    }
    for name, distortion in tqdm(config.distortions.items(), desc=set_name, disable=None):
        models = [model for model in detectors if not _path(set_name, model, name).exists()]
        packed: dict[str, dict[str, np.ndarray]] = {model: {} for model in models}
        for level in distortion.levels if models else ():
            rows: dict[str, list[np.ndarray]] = {model: [] for model in models}
            for sample in images.dataset.samples:
                pixels = images.image(sample, name, level)
                scale = sample.width / pixels.shape[1], sample.height / pixels.shape[0]
                for model in models:
                    rows[model].append(on_grid(detectors[model](pixels), scale))
            for model in models:
                packed[model][f"{level:g}"] = np.frombuffer(pack(rows[model]), np.uint8)
        for model in models:
            path = _path(set_name, model, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            np.savez_compressed(path, images=len(images.dataset.samples), **packed[model])


@cache
def detections(set_name: str, model: str, distortion: str, level: float) -> list[np.ndarray]:
    """One array for each photograph of the set."""
    with np.load(_path(set_name, model, distortion)) as recording:
        return unpack(recording[f"{level:g}"].tobytes(), int(recording["images"]))


def _path(set_name: str, model: str, distortion: str) -> Path:
    return HERE / "recorded" / set_name / model / f"{distortion}.npz"


if __name__ == "__main__":
    with one_thread():
        for wanted in sys.argv[1:] or SETS:
            record(wanted)
