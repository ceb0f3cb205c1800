"""How often equal models fail without labels.

Run: facegate record --config benchmarks/verdicts/facegate.toml
     python benchmarks/verdicts/unlabelled.py [RUNS [CONFIG]]
"""

import sys
from pathlib import Path

import numpy as np
from releases import Model, Recordings
from tqdm import trange

SIZES = (40, 160)


def main(runs: int, path: Path) -> None:
    data, chance = Recordings(path, labelled=False), np.random.default_rng(0)
    for size in SIZES:
        outcomes = []
        for _ in trange(runs, disable=None):
            coins = chance.integers(2, size=len(data.samples))
            images = np.sort(chance.choice(len(coins), size, replace=False))
            groups = data.agreed_groups(images, coins)
            outcomes.append(data.release(data.curves(Model(coins), Model(1 - coins), images, groups), groups))
        regressed = np.mean([bool(outcome.findings) for outcome in outcomes])
        failed = np.mean([outcome.failed for outcome in outcomes])
        print(f"{size} images: {regressed:.1%} regressed, {failed - regressed:.1%} inconclusive")


if __name__ == "__main__":
    default_config = Path(__file__).with_name("facegate.toml")
    main(int(sys.argv[1]) if sys.argv[1:] else 200, Path(sys.argv[2]) if sys.argv[2:] else default_config)
