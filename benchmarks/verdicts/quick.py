"""How much the quick gate infers, and how much it catches of what the full gate does.

Run: facegate record --config benchmarks/verdicts/facegate.toml
     python benchmarks/verdicts/quick.py [RUNS [CONFIG]]

The releases are those of simulate.py. The gate's own code chooses the images and schedules the curves.
"""

import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from releases import MODELS, CurveOutcome, Model, Recordings
from simulate import recordings, worse_models
from tqdm import tqdm

from facegate.evaluation.config import Case, Curve
from facegate.evaluation.gate.compare import for_whole_dataset
from facegate.evaluation.gate.groups import Groups
from facegate.evaluation.gate.sampling import LAST_STAGE, choose_images
from facegate.evaluation.gate.schedule import next_stages
from facegate.evaluation.threads import cores

RUNS_PER_WORSE_MODEL = 4
"""Worse models take far longer to simulate, so only every fourth run has them."""
ONE_DISTORTION = "The same 5% lost under one distortion"


class Row(NamedTuple):
    name: str
    inferences: float
    """As a share of the full gate's."""
    quick_fails: bool
    full_fails: bool


class Gates(NamedTuple):
    """One curve under both gates."""

    full: CurveOutcome
    quick: CurveOutcome
    inferences: int
    full_inferences: int


def both_gates(data: Recordings, name: str, before: Model, now: Model, groups: Groups, seed: int) -> Gates:
    everything, keys = np.arange(len(data.samples)), [sample.digest for sample in data.samples]
    distortion, full = data.config.distortions[name], data.curve(name, before, now, everything, groups)
    stages, evidence = {}, {}
    wanted = dict.fromkeys(data.config.cases(Curve(MODELS[0], name)), 0)
    while wanted:
        for case, stage in wanted.items():
            compared = np.isin(everything, choose_images(keys, distortion, case.level, stage, seed))
            if compared.all():
                stages[case], evidence[case] = LAST_STAGE, full.evidence[case]
            else:
                sample = data.evidence(case, before, now, everything, compared, groups)
                stages[case], evidence[case] = (
                    stage,
                    for_whole_dataset(sample, full.evidence[case].before),
                )
        wanted = next_stages(data.rules, evidence, stages, groups)
    inferred = [case for case in evidence if name == "clean" or not distortion.is_identity(case.level)]
    inferences = sum(int(evidence[case].compared.sum()) for case in inferred)
    return Gates(full, data.decide(name, evidence, groups), inferences, len(inferred) * len(keys))


def simulate(path: Path, seed: int) -> list[Row]:
    data, chance = recordings(path), np.random.default_rng(seed)
    coins = chance.integers(2, size=len(data.samples))
    before, equal, everything = Model(coins), Model(1 - coins), np.arange(len(coins))
    plain_groups = data.groups(everything)

    def run(old: Model, new: Model, groups: Groups = plain_groups) -> dict[str, Gates]:
        return {name: both_gates(data, name, old, new, groups, seed) for name in data.distortions}

    def row(name: str, curves: dict[str, Gates], groups: Groups = plain_groups) -> Row:
        share = sum(one.inferences for one in curves.values()) / sum(
            one.full_inferences for one in curves.values()
        )
        quick = data.release({name: one.quick for name, one in curves.items()}, groups)
        full = data.release({name: one.full for name, one in curves.items()}, groups)
        return Row(name, share, quick.failed, full.failed)

    as_good = run(before, equal)
    rows = [row("Equal", as_good)]
    if seed % RUNS_PER_WORSE_MODEL:
        return rows
    rows.append(row("Unchanged", run(before, before)))
    for name, (old, new, marked) in worse_models(data, before, equal, everything, chance).items():
        groups = data.groups(everything, marked)
        rows.append(row(name, run(old, new, groups), groups))
    draw = chance.random(data.first_face[-1])
    for name in data.distortions[1:]:
        changed = both_gates(data, name, before, equal.losing(draw < 0.05, [name]), plain_groups, seed)
        rows.append(row(ONE_DISTORTION, as_good | {name: changed}))
    rows.append(row("30% of faces lost everywhere", run(before, equal.losing(draw < 0.3, data.distortions))))

    seen: list[Case] = [
        case
        for one in as_good.values()
        for case, level in one.full.evidence.items()
        if level.before["recall"] >= 0.2
    ]
    case = seen[chance.integers(len(seen))]
    name, blind = case.curve.distortion, replace(equal, blind_at=case)
    changed = both_gates(data, name, before, blind, plain_groups, seed)
    rows.append(row("Nothing found at one level", as_good | {name: changed}))
    return rows


def main(runs: int, path: Path) -> None:
    by_name = defaultdict(list)
    with ProcessPoolExecutor(cores()) as pool:
        for rows in tqdm(pool.map(simulate, [path] * runs, range(runs)), total=runs, disable=None):
            for row in rows:
                by_name[row.name].append(row)
    print("| Candidate | Runs | Inferences | Quick fails | Full fails | Quick fails where full does |")
    for name, rows in by_name.items():
        _, inferences, quick, full = map(np.array, zip(*rows, strict=True))
        caught = f"{quick[full].mean():.1%}" if full.any() else "–"
        shares = " | ".join(f"{values.mean():.1%}" for values in (inferences, quick, full))
        print(f"| {name} | {len(rows)} | {shares} | {caught} |")


if __name__ == "__main__":
    default_config = Path(__file__).with_name("facegate.toml")
    main(int(sys.argv[1]) if sys.argv[1:] else 200, Path(sys.argv[2]) if sys.argv[2:] else default_config)
