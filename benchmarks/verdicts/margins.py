"""Prints the margins that the gate's calibration finds on the tuning set's eight seeds.

Run: python benchmarks/verdicts/margins.py
"""

from itertools import combinations

from recordings import SETS
from releases import Model, Release, rules, samples

from facegate.evaluation.gate.rule import fit_margins

if __name__ == "__main__":
    models = [Model("tuning", name) for name in SETS["tuning"].seeds]
    images = range(len(samples("tuning")))
    pairs = [Release(old, new, images).side for old, new in combinations(models, 2)]
    print(fit_margins(rules("tuning"), pairs, trust=1).model_dump_json(indent=2))
