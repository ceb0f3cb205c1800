"""The quick gate and `facegate compare` against full runs and the peer, as whole processes with no cache.

Run: python benchmarks/quick.py [gate] [compare] [timing]
"""

import os
import shutil
import sys
from pathlib import Path
from statistics import fmean

from harness import CORES, Project, unseen_photographs
from sweeps import LEVELS, WEIGHTS, peer_seconds

YUNET = '[detectors.yunet]\nkind = "yunet"\n'
PEERS_PHOTOGRAPHS = 40


def gate() -> None:
    project = Project(unseen_photographs() + YUNET)
    full, results = project.facegate("record").seconds, project.results()
    size = sum(path.stat().st_size for path in project.path.glob("baselines/yunet/*"))
    print(f"full: {full:.0f} s for {results['inferences']} inferences; baselines of {size / 1e6:.2f} MB")

    part = Project(f"{unseen_photographs()}sample = {PEERS_PHOTOGRAPHS}\n{YUNET}")
    peers_inferences = PEERS_PHOTOGRAPHS * (1 + sum(map(len, LEVELS.values())))
    measured = peer_seconds(part)
    peer = measured * results["inferences"] / peers_inferences
    print(f"the peer: {measured:.1f} s for {peers_inferences} inferences, which scales to {peer:.0f} s")

    for name, run in project.interfaces(quick=True).items():
        project.empty_cache()
        seconds, quick = run().seconds, project.results()
        inferred = [level for level in quick["levels"] if level["images"] < quick["dataset"]["images"]]
        inferred.append(quick["levels"][0])
        each = fmean([one["seconds_per_image"] for one in inferred], [one["images"] for one in inferred])
        alone = each * quick["inferences"]
        print(
            f"quick, {name}: {seconds:.1f} s for {quick['inferences'] / results['inferences']:.1%} of the "
            f"inferences: {full / seconds:.1f}× the full gate, {peer / seconds:.1f}× the peer, and "
            f"{seconds * CORES / alone:.2f}× as long as its inferences alone"
        )


def compare() -> None:
    """The retrain is worse under five distortions, so its run has to look closer than an equal model's."""
    releases = Path(os.environ["FACEGATE_ASSETS"], "releases")
    old, new = (releases / f"yunet_n_dynamic_{date}.onnx" for date in ("2022-12", "2023-01"))
    tables = "".join(f"[detectors.{file.stem}]\nkind = 'onnx'\nweights = '{file}'\n" for file in (old, new))
    project = Project(f"{unseen_photographs()}sample = 100\nmax_side = 640\n{tables}")
    full, inferences = project.facegate("record").seconds, project.results()["inferences"]
    print(f"two full runs: {full:.0f} s")
    copy = shutil.copy(old, project.path / "copy.onnx")
    for name, candidate, status in ("a retrain", new, 1), ("a copy", copy, 0):
        project.empty_cache()
        seconds = project.facegate("compare", str(old), str(candidate), status=status).seconds
        share = project.results()["inferences"] / inferences
        print(
            f"compare, {name}: {seconds:.1f} s, {seconds / full:.2f} of that; {share:.1%} of the inferences"
        )


def timing() -> None:
    project = Project(f"{unseen_photographs()}sample = 40\nmax_side = 640\n{YUNET}[distortions]\njpeg = [40]")
    ratios = []
    for _ in range(5):
        project.facegate("compare", WEIGHTS, WEIGHTS)
        ratios.append(round(project.results()["timings"][1]["ratio"], 3))
    print(f"a model's speed against its own: {ratios}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (gate, compare, timing)}
    for name in sys.argv[1:] or parts:
        parts[name]()
