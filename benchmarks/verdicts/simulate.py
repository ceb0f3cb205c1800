"""How often the gate fails a model that is as good, and how often it catches one that is worse.

Run: facegate record --config benchmarks/verdicts/facegate.toml
     python benchmarks/verdicts/simulate.py [RUNS [CONFIG]]

For each simulated release, a coin per image gives the baseline one of the two detectors and the candidate
the other. Losses are then planted in the candidate's detections. The verdicts come from the gate's own code.
"""

import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from releases import Model, Outcome, Recordings
from tqdm import tqdm

from facegate.evaluation.threads import cores

SIZES = (20, 40, 160)
MONOTONY = "A failed candidate still fails after more of its true detections are removed"


@cache
def recordings(path: Path) -> Recordings:
    return Recordings(path)


def worse_models(
    data: Recordings, before: Model, equal: Model, images: np.ndarray, chance: np.random.Generator
) -> dict:
    """By description: the baseline, the candidate, and the faces that are marked as a group."""
    faces = data.first_face[-1]
    blind = frozenset(chance.choice(images, round(0.04 * len(images)), replace=False).tolist())
    marked, draw = chance.random(faces) < 0.2, chance.random(faces)
    return {
        "Otherwise identical, blind on 4% of images": (before, replace(before, blind=blind), None),
        "Retrained, blind on 4% of images": (before, replace(equal, blind=blind), None),
        "The same 3% of faces lost everywhere": (before, equal.losing(draw < 0.03, data.distortions), None),
        "A fifth of the faces loses a quarter, the others gain as many": (
            before.losing(~marked & (draw < 1 / 16), data.distortions),
            equal.losing(marked & (draw < 1 / 4), data.distortions),
            marked,
        ),
        "False boxes doubled": (before, replace(equal, doubles_false_boxes=True), None),
    }


def simulate(path: Path, seed: int) -> list[tuple[str, bool]]:
    data, chance, rows = recordings(path), np.random.default_rng(seed), []
    coins = chance.integers(2, size=len(data.samples))
    before, equal = Model(coins), Model(1 - coins)
    everything = np.sort(chance.choice(len(coins), max(SIZES), replace=False))
    failed = []

    def judge(old: Model, new: Model, images: np.ndarray, marked: np.ndarray | None = None) -> Outcome:
        groups = data.groups(images, marked)
        return data.release(data.curves(old, new, images, groups), groups)

    def note(name: str, caught: bool, outcome: Outcome, *release: object) -> None:
        rows.append((name, caught))
        if outcome.failed:
            failed.append(release)

    groups = data.groups(everything)
    curves = data.curves(before, equal, everything, groups)
    for size in SIZES:
        images = np.sort(chance.choice(everything, size, replace=False))
        outcome = data.release(curves, groups) if size == len(everything) else judge(before, equal, images)
        note(f"Equal, {size} images: regressed", bool(outcome.findings), outcome, before, equal, images, None)
        rows.append((f"Equal, {size} images: inconclusive", outcome.failed and not outcome.findings))
    for name, (old, new, marked) in worse_models(data, before, equal, everything, chance).items():
        outcome = judge(old, new, everything, marked)
        note(name, bool(outcome.findings), outcome, old, new, everything, marked)
    lost = chance.random(data.first_face[-1]) < 0.05
    for name in data.distortions[1:]:
        new = equal.losing(lost, [name])
        outcome = data.release(curves | {name: data.curve(name, before, new, everything, groups)}, groups)
        named = any(finding.distortion == name for finding in outcome.findings)
        note(f"The same 5% lost under {name}", named, outcome, before, new, everything, None)
        rows.append(("The same 5% lost under one distortion, on average", named))

    # Damage that is heaped on a few images is what could buy an allowance.
    for place in chance.permutation(len(failed))[:2]:
        old, new, images, marked = failed[place]
        hit = np.isin(np.arange(len(coins)), chance.choice(images, chance.integers(1, 6), replace=False))
        faces = np.repeat(hit, np.diff(data.first_face)) | (
            chance.random(len(lost)) < chance.choice([0, 0.01])
        )
        rows.append((MONOTONY, judge(old, new.losing(faces, data.distortions), images, marked).failed))
    return rows


def main(runs: int, path: Path) -> None:
    outcomes = defaultdict(list)
    with ProcessPoolExecutor(cores()) as pool:
        for rows in tqdm(pool.map(simulate, [path] * runs, range(runs)), total=runs, disable=None):
            for name, happened in rows:
                outcomes[name].append(happened)
    for name, values in outcomes.items():
        print(f"| {name} | {np.mean(values):.1%} of {len(values)} |")


if __name__ == "__main__":
    default_config = Path(__file__).with_name("facegate.toml")
    main(int(sys.argv[1]) if sys.argv[1:] else 200, Path(sys.argv[2]) if sys.argv[2:] else default_config)
