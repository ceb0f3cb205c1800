"""How often the gate fails a model that is as good, and how often it catches one that is a little worse.

Run: python benchmarks/verdicts/simulate.py [CANDIDATES [CONFIG]]

For each simulated release, a coin per image gives the baseline one of the two detectors and the candidate
the other. The verdicts come from the gate's own code. Detections are cached, so a second run is quick.
"""

import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import trange

from facegate.evaluation.config import Config, load_config
from facegate.evaluation.datasets import Sample
from facegate.evaluation.gate.cases import Curve
from facegate.evaluation.gate.detector_trial import pair_summaries
from facegate.evaluation.gate.run import one_thread, open_sweep
from facegate.evaluation.gate.settings import GateConfig
from facegate.evaluation.gate.verdicts import Paired, judge
from facegate.evaluation.metrics import ImageScore, score_image, summarise

LOSS = 0.05
TOLERANCES = ("auto", 0.02, 0.05)
LOSSES = ("other faces at each level", "the same faces at every level")


def without(score: ImageScore, lost: np.ndarray, sample: Sample) -> ImageScore:
    dropped = (score.matches >= 0) & np.append(lost, [False, False])[score.matches]
    if not dropped.any():
        return score
    return score_image(sample.faces, sample.ignored, score.detections[~dropped], sample.width, sample.height)


def fails(config: Config, curve: Curve, levels: list[Paired]) -> bool:
    if judge(config, curve, Paired.mean(levels), whole_curve=True).worse:
        return True
    return any(judge(config, curve, level).worse for level in levels)


def main(candidates: int, path: Path) -> None:
    config = load_config(path)
    with one_thread(), open_sweep(config, threads=1) as sweep:
        samples = sweep.scenes.dataset.samples
        scores = {
            (case.curve.detector, case.curve.distortion, case.level): sweep.scenes.score(
                sweep.run(case).detections, case.curve.distortion, case.level
            )
            for case in config.cases()
        }
    configs = {tolerance: replace(config, gate=GateConfig(tolerance=tolerance)) for tolerance in TOLERANCES}
    chance, counts, keys = np.random.default_rng(0), Counter(), [sample.digest for sample in samples]

    def lose() -> list[np.ndarray]:
        return [chance.random(len(sample.faces)) < LOSS for sample in samples]

    for _ in trange(candidates, disable=None):
        coins, alarms = chance.integers(2, size=len(samples)), set()
        for name, distortion in config.distortions.items():
            paired, lasting = {kind: [] for kind in ("as good", *LOSSES)}, lose()
            for level in distortion.levels:
                both = list(
                    zip(scores["plain", name, level], scores["mirrored", name, level], coins, strict=True)
                )
                before = summarise([image[image[2]] for image in both], keys)
                now = [image[1 - image[2]] for image in both]
                worse = (list(map(without, now, lost, samples)) for lost in (lose(), lasting))
                for kind, candidate in zip(paired, (now, *worse), strict=True):
                    paired[kind].append(pair_summaries(before, summarise(candidate, keys)))
            for tolerance, gate in configs.items():
                failed = [
                    kind for kind, levels in paired.items() if fails(gate, Curve("plain", name), levels)
                ]
                counts.update((tolerance, name, kind) for kind in failed)
                alarms |= {tolerance} if "as good" in failed else set()
        counts.update(alarms)

    def shares(keys: list[object]) -> str:
        return " | ".join(f"{counts[key] / candidates:.1%}" for key in keys)

    faces = sum(len(sample.faces) for sample in samples)
    print(f"{len(samples)} images, {faces} faces, {candidates} candidates; tolerances {TOLERANCES}")
    print(f"| As good as the baseline, and fails | {shares(list(TOLERANCES))} |")
    for kind in LOSSES:
        print(f"Loses {LOSS:.0%} of its found faces under one distortion, {kind}, and fails there:")
        for name in config.distortions:
            print(f"| {name} | {shares([(tolerance, name, kind) for tolerance in TOLERANCES])} |")


if __name__ == "__main__":
    arguments = sys.argv[1:]
    main(
        int(arguments[0]) if arguments else 200,
        Path(*arguments[1:] or [Path(__file__).parent, "facegate.toml"]),
    )
