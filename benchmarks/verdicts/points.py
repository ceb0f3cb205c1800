"""How the gate judges the points of real retrains, with and without labels for them.

Run: python benchmarks/verdicts/points.py

These are whole runs of the gate, on three levels of each of four distortions.
"""

import shutil
import sys
from collections import Counter
from itertools import permutations
from pathlib import Path
from tempfile import TemporaryDirectory

from recordings import ASSETS

from facegate.evaluation.gate.results import ReleaseResult
from facegate.evaluation.gate.run import run_gate

SEEDS = range(1, 6)
DATASETS = {
    "with labelled points": f"labels = '{ASSETS}/wider/wider_face_split/train_landmarks.txt'\n"
    f"images = '{ASSETS}/wider/WIDER_train/images'",
    "without": 'name = "wider-val"',
}
CONFIG = """
[dataset]
{dataset}
sample = 160
max_side = 320

[detectors.candidate]
{detector}

[distortions]
brightness = [25, 40, 70]
gaussian_noise = [0.0009, 0.0025, 0.0065]
gaussian_blur = [0.4, 1, 2.3]
jpeg = [10, 25, 50]
"""
JITTERED = """
import numpy as np
from facegate.detectors import detector_class
from facegate.detectors.boxes import areas, points_of

class Jittered:
    def __init__(self, weights):
        self.detect = detector_class("onnx")(weights=weights, score=0.4, nms=0.4).load_with_points(1)

    def __call__(self, image):
        rows = self.detect(image)
        noise = np.random.default_rng(int(image.sum())).normal(0, 0.05, points_of(rows).shape)
        points = points_of(rows) + noise * np.sqrt(areas(rows))[:, None, None]
        return {"boxes": rows[:, :4], "scores": rows[:, 4], "landmarks": points}
"""


def gate(folder: Path, dataset: str, seed: int, *, jittered: bool = False, update: bool = False) -> str:
    """What fails: nothing, the boxes, or only the points."""
    weights = ASSETS / f"retrains/seed-{seed}.onnx"
    detector = f"kind = 'onnx'\nweights = '{weights}'\nscore = 0.4\nnms = 0.4"
    if jittered:
        (folder / "jittered.py").write_text(JITTERED)
        detector = f"kind = 'python'\ncall = 'jittered:Jittered'\npython = '{sys.executable}'\n"
        detector += f"params = {{weights = '{weights}'}}"
    (folder / "facegate.toml").write_text(CONFIG.format(dataset=dataset, detector=detector))
    results = run_gate(folder / "facegate.toml", update=update)
    assert not results.problems, results.problems
    [release] = results.releases
    metrics = {finding.metric for row in results.judged for finding in row.findings} | _doubted(release)
    if not release.failed:
        return "pass"
    return "only the points" if metrics == {"landmark_error"} else "the boxes"


def _doubted(release: ReleaseResult) -> set[str]:
    return {"landmark_error" if "points" in doubt.cause else doubt.metric for doubt in release.doubts}


def main() -> None:
    for words, dataset in DATASETS.items():
        equal, jittered, recorded = Counter(), Counter(), None
        with TemporaryDirectory() as name:
            folder = Path(name)
            for old, new in permutations(SEEDS, 2):
                if old != recorded:
                    shutil.rmtree(folder / "baselines", ignore_errors=True)
                    gate(folder, dataset, old, update=True)
                    jittered[gate(folder, dataset, new, jittered=True)] += 1
                    recorded = old
                equal[gate(folder, dataset, new)] += 1
        print(f"Equal retrains, {words}: {dict(equal)}. With jittered points: {dict(jittered)}", flush=True)


if __name__ == "__main__":
    main()
