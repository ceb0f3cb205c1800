"""Whole runs against the peer, against the detector alone, and from the cache.

Run: python benchmarks/sweeps.py [peer] [floor] [three] [balance]
"""

import json
import sys
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import fmean, median

import cv2
from harness import CORES, FIRST_RECORDING, Project, photographs, python_detector
from models import OpenCvYuNet

from facegate.detectors.yunet import YuNet
from facegate.evaluation.config import load_config
from facegate.evaluation.datasets import load_dataset
from facegate.evaluation.datasets.known import fetch_known
from facegate.evaluation.inference import DistortedImages

LEVELS = {
    "brightness": [5, 10, 20, 30, 40],
    "contrast": [5, 10, 20, 30, 40],
    "box_blur": [1, 2, 3, 4, 5],
    "gaussian_blur": [1, 2.3, 3.6, 4.5, 6],
    "gaussian_noise": [0.0009, 0.0025, 0.0065, 0.02, 0.05],
}
DISTORTIONS = "[distortions]\n" + "".join(f"{name} = {levels}\n" for name, levels in LEVELS.items())
WEIGHTS = str(YuNet().weight_files()[0])
FLOOR_STRIDE = 7
"""The floor times every seventh inference. Seven does not divide the number of images, so all take turns."""


def peer_seconds(project: Project) -> float:
    """For the project's photographs, clean and at `LEVELS`."""
    samples = load_dataset(load_config(project.config).dataset).samples
    folder = fetch_known("wider-val")["images"]
    work = {
        "images": [str(Path(folder, sample.name)) for sample in samples],
        "faces": [[[a, b, c - a, d - b] for a, b, c, d in sample.faces.tolist()] for sample in samples],
        "levels": LEVELS,
        "weights": WEIGHTS,
    }
    (project.path / "work.json").write_text(json.dumps(work))
    return project.run(str(Path(__file__).with_name("peer.py")), "work.json").seconds


def peer() -> None:
    project = Project(f'{photographs(40)}[detectors.yunet]\nkind = "yunet"\n{DISTORTIONS}')
    project.pytest("--snapshot-update")
    theirs, ours = [], defaultdict(list)
    for _ in range(3):  # in turns, because a shared machine's speed drifts
        theirs.append(peer_seconds(project))
        for name, run in project.interfaces(quick=False).items():
            project.empty_cache()
            ours[name].append(run().seconds)
    print(f"the peer: {[round(one, 1) for one in theirs]} s")
    for name, times in ours.items():
        print(f"{name}, cold, {[round(one, 1) for one in times]} s: {median(theirs) / median(times):.2f}×")


def _detector_alone(config_path: Path, share: int) -> tuple[float, int]:
    cv2.setNumThreads(1)
    config, detector, seconds = load_config(config_path), OpenCvYuNet(WEIGHTS), 0.0
    images = DistortedImages(config)
    work = [
        (sample, name, level)
        for name, distortion in config.distortions.items()
        for level in distortion.levels
        if name == "clean" or not distortion.is_identity(level)
        for sample in images.dataset.samples
    ][::FLOOR_STRIDE][share::CORES]
    for inference in work:
        image = cv2.cvtColor(images.image(*inference), cv2.COLOR_RGB2BGR)
        start = time.perf_counter()
        detector(image)
        seconds += time.perf_counter() - start
    return seconds, len(work)


def floor() -> None:
    settings = f"params = {{weights = '{WEIGHTS}'}}\nfiles = ['{WEIGHTS}']\ncolor = 'bgr'\nboxes = 'xywh'"
    project = Project(photographs(40) + python_detector("own", "OpenCvYuNet", settings))

    def seconds_per_inference() -> float:
        with ProcessPoolExecutor(CORES) as pool:
            shares = list(pool.map(_detector_alone, [project.config] * CORES, range(CORES)))
        return sum(seconds for seconds, _ in shares) / sum(count for _, count in shares)

    # A shared machine's speed drifts, so the floor is taken on both sides of the run.
    before, cold, after = (
        seconds_per_inference(),
        project.pytest("--snapshot-update").seconds,
        seconds_per_inference(),
    )
    results = project.results()
    inside = fmean(level["seconds_per_image"] for level in results["levels"])
    print(f"{results['inferences']} inferences, cold: {cold:.1f} s")
    floors = {"before": before, "after": after, "their mean": (before + after) / 2, "inside the run": inside}
    for name, seconds in floors.items():
        alone = seconds * results["inferences"] / CORES
        print(f"  the detector alone, {name}: {alone:.1f} s: {cold / alone:.3f}×")
    warm = median(project.pytest().seconds for _ in range(3))
    print(f"nothing changed: {warm:.1f} s: {cold / warm:.1f}× as fast")


def three() -> None:
    def config(score: float) -> str:
        scores = {"a": 0.6, "b": 0.7, "c": score}
        tables = (f'[detectors.{name}]\nkind = "yunet"\nscore = {value}\n' for name, value in scores.items())
        return photographs(10) + "".join(tables) + DISTORTIONS

    project = Project(config(0.5))
    project.pytest("--snapshot-update")
    cold = project.results()["inferences"]
    project.config.write_text(config(0.55))
    project.pytest("--snapshot-update", "--facegate-accept=Another threshold")
    again = project.results()["inferences"]
    print(f"one of three detectors changed: {again} of {cold} inferences, {again / cold:.2f}")


def balance() -> None:
    seconds = {"fast": 0.004, "slow": 0.2}
    tables = (
        python_detector(name, "trivial", f"params = {{seconds = {time}}}") for name, time in seconds.items()
    )
    project = Project(f'[dataset]\nformat = "demo"\n{"".join(tables)}{DISTORTIONS}')
    whole = project.pytest(*FIRST_RECORDING).seconds
    even = sum(seconds.values()) * project.results()["inferences"] / len(seconds) / CORES
    print(f"one detector 50× as slow: {whole:.1f} s, evenly spread {even:.1f} s: {whole / even:.2f}×")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peer, floor, three, balance)}
    for name in sys.argv[1:] or parts:
        parts[name]()
