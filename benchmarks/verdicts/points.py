"""How the gate judges the points of real retrains, with and without labels for them.

Run: python benchmarks/verdicts/points.py [--network A] [--images 40] [--labels]

These are whole runs of the gate, on the whole matrix.
"""

import argparse
import sys
from collections import Counter
from functools import partial
from itertools import permutations
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

from recordings import ASSETS, HERE

from facegate.distortions import DISTORTIONS
from facegate.evaluation.gate.results import ReleaseResult, Results
from facegate.evaluation.gate.run import run_gate

SEEDS = range(1, 6)
NETWORKS = {"A": f"{HERE.absolute()}/models/points-{{}}.onnx", "B": f"{ASSETS}/retrains/seed-{{}}.onnx"}
WITH_LABELLED_POINTS = f"""
labels = '{ASSETS}/wider/wider_face_split/train_landmarks.txt'
images = '{ASSETS}/wider/WIDER_train/images'
"""
CONFIG = """
[dataset]
{dataset}
max_side = 320

[detectors.candidate]
{detector}

[gate]
baselines = "baselines-{old}"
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


def gate(
    folder: Path, dataset: str, old: int, weights: str, *, jittered: bool = False, **mode: Any
) -> Results:
    detector = f"kind = 'onnx'\nweights = '{weights}'\nscore = 0.4\nnms = 0.4"
    if jittered:
        (folder / "jittered.py").write_text(JITTERED)
        detector = f"kind = 'python'\ncall = 'jittered:Jittered'\npython = '{sys.executable}'\n"
        detector += f"params = {{weights = '{weights}'}}"
    (folder / "facegate.toml").write_text(CONFIG.format(dataset=dataset, detector=detector, old=old))
    results = run_gate(folder / "facegate.toml", workers=1, **mode)
    assert not results.problems, results.problems
    return results


def what_fails(results: Results) -> str:
    [release] = results.releases
    if not release.failed:
        return "nothing"
    metrics = {finding.metric for row in results.judged for finding in row.findings} | _doubted(release)
    return "only the points" if metrics == {"landmark_error"} else "the boxes"


def _doubted(release: ReleaseResult) -> set[str]:
    return {"landmark_error" if "points" in doubt.cause else doubt.metric for doubt in release.doubts}


def main(network: str, images: int, *, labels: bool) -> None:
    dataset = f"{WITH_LABELLED_POINTS if labels else 'name = "wider-val"'}\nsample = {images}"
    weights = {seed: NETWORKS[network].format(seed) for seed in SEEDS}
    full, quick, jittered, shares = Counter(), Counter(), Counter(), []
    with TemporaryDirectory() as name:
        run = partial(gate, Path(name), dataset)
        for seed in SEEDS:
            run(seed, weights[seed], update=True)
        for old, new in permutations(SEEDS, 2):
            whole, sampled = run(old, weights[new]), run(old, weights[new], quick=True)
            full[what_fails(whole)] += 1
            quick[what_fails(sampled)] += 1
            shares.append(_inferences(sampled) / _inferences(whole))
        for old in SEEDS:
            jittered[what_fails(run(old, weights[old % len(SEEDS) + 1], jittered=True, quick=True))] += 1
    print(f"What fails of equal retrains: {dict(full)}")
    print(f"In the quick gate: {dict(quick)}, with {fmean(shares):.0%} of the inferences")
    print(f"With jittered points: {dict(jittered)}")


def _inferences(results: Results) -> int:
    """With an empty cache."""
    return sum(
        level.images
        for level in results.levels
        if level.distortion == "clean" or not DISTORTIONS[level.distortion].is_identity(level.level)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--network", default="B", choices=NETWORKS)
    parser.add_argument("--images", type=int, default=160)
    parser.add_argument("--labels", action="store_true", help="Use photographs whose points are labelled.")
    arguments = parser.parse_args()
    main(arguments.network, arguments.images, labels=arguments.labels)
