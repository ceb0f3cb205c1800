"""Splitting the matrix over machines, and putting the results together again."""

from collections import Counter
from collections.abc import Mapping

from ..config import Config
from ..errors import FacegateError
from .cases import Curve
from .ledger import same_model
from .results import Results


def curves_of_shard(config: Config, index: int, count: int) -> set[Curve]:
    """Shards hold whole curves, so that each can judge and record its own. `index` starts at 1.

    Each detector's levels are spread evenly, since detectors differ in speed. The study stays together.
    """
    total, chosen = Counter[int](), set()
    for detector in config.detectors:
        own = Counter[int]()
        curves = [Curve(detector, name) for name in config.distortions]
        for curve in sorted(curves, key=lambda curve: -len(config.matrix[curve])):
            shard = min(
                range(min(count, len(config.matrix))), key=lambda shard, own=own: (own[shard], total[shard])
            )
            own[shard] += len(config.matrix[curve])
            total[shard] += len(config.matrix[curve])
            if shard == index - 1:
                chosen.add(curve)
    return chosen | {curve for curve in config.matrix if curve.study and index == count}


def merge(shards: Mapping[str, Results]) -> Results:
    """The results of a single run, from its shards by file name. What does not add up is an error."""
    (first_name, first), *others = shards.items()
    if not others and first.shard is None:
        return first
    for name, shard in shards.items():
        if not shard.config:
            raise FacegateError(f"{name} is from a run that did not start: {'; '.join(shard.problems)}")
        if shard.config != first.config:
            raise FacegateError(f"{name} is from another config than {first_name}")
        if shard.shard is None or first.shard is None or shard.shard[1] != first.shard[1]:
            raise FacegateError(f"{name} and {first_name} are not shards of one run")
        if shard.updating != first.updating:
            raise FacegateError(f"only one of {name} and {first_name} is from a --snapshot-update")
    assert first.shard
    count, seen = first.shard[1], Counter(shard.shard[0] for shard in shards.values() if shard.shard)
    for index in range(1, count + 1):
        if seen[index] != 1:
            raise FacegateError(
                f"shard {index}/{count} is {'given more than once' if seen[index] else 'missing'}"
            )

    merged = first.model_copy(deep=True, update={"shard": None})
    for name, shard in others:
        merged.dataset = merged.dataset or shard.dataset
        if shard.dataset not in ({}, merged.dataset):
            raise FacegateError(f"{name} is from another dataset than the other shards")
        for detector, info in shard.detectors.items():
            known = merged.detectors.setdefault(detector, info)
            if not same_model(known.identity, info.identity):
                raise FacegateError(f"{name} is from another model of {detector} than the other shards")
            known.changes = sorted({*known.changes, *info.changes})
        merged.inferences += shard.inferences
        for part in (
            "problems",
            "notes",
            "levels",
            "curves",
            "aupr",
            "aupr_curves",
            "study_figures",
            "study_tables",
        ):
            getattr(merged, part).extend(getattr(shard, part))
    merged.notes = list(dict.fromkeys(merged.notes))
    for results in merged.levels, merged.curves:
        results.sort(
            key=lambda result: (
                merged.order.index(result.detector),
                [*merged.distortions].index(result.distortion),
            )
        )
    merged.detectors = {name: merged.detectors[name] for name in merged.order if name in merged.detectors}
    ran = len({level.case for level in (*merged.levels, *merged.aupr)})
    if ran < merged.tests:
        merged.problems.append(f"The shards hold only {ran} of the matrix's {merged.tests} level tests.")
    elif not merged.updating and any(
        curve.verdict == "skipped" for curve in (*merged.curves, *merged.aupr_curves)
    ):
        merged.problems.append("Some of the curve tests did not run in any shard.")
    return merged
