"""Splitting the matrix over machines, and putting the results together again."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import Field, ValidationError

from ...config import Case, Config, Curve
from ...errors import FacegateError
from ...runners.identity import same_model
from ..evidence import Evidence, Groups, Side, Sides, Survey
from ..measure import joined_probes, probes_agree
from ..options import Mode
from ..outcome import judge_release, profile_of, worst_result
from ..profiles import Profile
from ..records import Record
from ..results import DetectorInfo, Judged, Results
from ..rule import Rules


class ShardEvidence(Record):
    """A shard's part of what a detector's release is judged on."""

    rules: Rules
    groups: Groups
    levels: list[tuple[Case, Evidence]]
    anchor_groups: Groups | None = None
    anchor_levels: list[tuple[Case, Evidence]] = Field(default_factory=list)
    survey: Survey | None = None


def cases_of_shard(config: Config, shard: tuple[int, int] | None, mode: Mode) -> list[Case]:
    """With no shard, all. A shard gates whole curves and records whole detectors. Add-ons go to the last."""
    if shard is None:
        return config.cases()
    index, count = shard
    if mode == "gate":
        curves = _spread_curves(config, count)[index - 1 : index]
        chosen = set().union(*curves)
    else:
        chosen = {
            curve for name in list(config.detectors)[index - 1 :: count] for curve in config.curves(name)
        }
    if index == count:
        chosen.update(curve for curve in config.matrix if curve.addon)
    return [case for case in config.cases() if case.curve in chosen]


def _spread_curves(config: Config, count: int) -> list[set[Curve]]:
    """Each detector's levels are spread evenly, since detectors differ in speed."""
    shards: list[set[Curve]] = [set() for _ in range(min(count, len(config.matrix)))]
    all_levels = Counter[int]()
    for detector in config.detectors:
        own_levels = Counter[int]()
        for curve in sorted(config.curves(detector), key=lambda curve: -len(config.matrix[curve])):
            _, _, emptiest = min(
                (own_levels[shard], all_levels[shard], shard) for shard in range(len(shards))
            )
            own_levels[emptiest] += len(config.matrix[curve])
            all_levels[emptiest] += len(config.matrix[curve])
            shards[emptiest].add(curve)
    return shards


def merge(shards: Mapping[str, Results]) -> Results:
    """A whole run's results, from one file or from its shards by name. What does not add up is an error."""
    [first, *others] = shards.values()
    merged = first
    if others or first.shard:
        _check_one_run(shards)
        merged = _joined(shards)
    if merged.levels_run < merged.tests:
        held = f"only {merged.levels_run} of the matrix's {merged.tests} level tests"
        return merged.with_problems(f"These results hold {held}, so they are no verdict on a release.")
    if not merged.levels_run:
        return merged.with_problems("No test of the gate ran.")
    if not merged.releases and not merged.updating and any(row.verdict == "skipped" for row in merged.judged):
        return merged.with_problems("Some of the curve tests did not run.")
    return merged


def _check_one_run(shards: Mapping[str, Results]) -> None:
    first_name, first = next(iter(shards.items()))
    for name, shard in shards.items():
        if not shard.config:
            raise FacegateError(f"{name} is from a run that did not start: {'; '.join(shard.problems)}")
        if shard.config != first.config:
            raise FacegateError(f"{name} is from another config than {first_name}")
        if shard.shard is None or first.shard is None or shard.shard[1] != first.shard[1]:
            raise FacegateError(f"{name} and {first_name} are not shards of one run")
        if shard.quick != first.quick:
            raise FacegateError(f"only one of {name} and {first_name} is from a quick run")
        if shard.updating != first.updating:
            raise FacegateError(f"only one of {name} and {first_name} is from a recording")
    assert first.shard
    _, count = first.shard
    seen = Counter(shard.shard for shard in shards.values())
    for index in range(1, count + 1):
        if not seen[index, count]:
            raise FacegateError(f"shard {index}/{count} is missing")
        if seen[index, count] > 1:
            raise FacegateError(f"shard {index}/{count} is given more than once")


def _joined(shards: Mapping[str, Results]) -> Results:
    parts = sorted(shards.values(), key=lambda shard: shard.shard or (0, 0))
    first = parts[0]
    fields: dict[str, Any] = {
        name: [row for part in parts for row in getattr(part, name)]
        for name, value in first
        if isinstance(value, list) and name != "order"
    }
    for name in "problems", "notes":
        fields[name] = list(dict.fromkeys(fields[name]))
    distortions = list(first.distortions)
    for name in "levels", "curves":
        fields[name].sort(
            key=lambda row: (first.order.index(row.detector), distortions.index(row.distortion))
        )
    fields |= {
        "shard": None,
        "inferences": sum(part.inferences for part in parts),
        "dataset": _one_dataset(shards),
        "detectors": _one_model_each(shards, first.order),
        "evidence": {},
        "labelled": all(part.labelled for part in parts),
        "timings": list({timing.detector: timing for timing in fields["timings"]}.values()),
    }
    joined = parts[-1].model_copy(update=fields)  # the last has what an add-on fills in
    evidence = {name: _evidence(name, shards) for name in first.order}
    releases = [_release(name, own, joined) for name, own in evidence.items()]
    profiles = [*joined.profiles, *(_profile(own, joined) for own in evidence.values())]
    return joined.model_copy(
        update={"releases": [*filter(None, releases)], "profiles": [*filter(None, profiles)]}
    ).settled()


def _one_dataset(shards: Mapping[str, Results]) -> dict[str, Any]:
    dataset: dict[str, Any] = {}
    for name, shard in shards.items():
        dataset = dataset or shard.dataset
        if shard.dataset not in ({}, dataset):
            raise FacegateError(f"{name} is from another dataset than the other shards")
    return dataset


def _one_model_each(shards: Mapping[str, Results], order: Sequence[str]) -> dict[str, DetectorInfo]:
    detectors: dict[str, DetectorInfo] = {}
    for name, shard in shards.items():
        for detector, info in shard.detectors.items():
            known = detectors.get(detector, info)
            if not same_model(known.identity, info.identity) or not probes_agree(known.probes, info.probes):
                raise FacegateError(f"{name} is from another model of {detector} than the other shards")
            changes = sorted({*known.changes, *info.changes})
            probes = joined_probes(known.probes, info.probes)
            detectors[detector] = known.model_copy(update={"changes": changes, "probes": probes})
    return {name: detectors[name] for name in order if name in detectors}


def _evidence(detector: str, shards: Mapping[str, Results]) -> list[ShardEvidence]:
    parts = []
    for name, shard in shards.items():
        if detector in shard.evidence:
            try:
                parts.append(ShardEvidence.model_validate(shard.evidence[detector]))
            except ValidationError:
                raise FacegateError(f"{name} is damaged, or is from another version of facegate") from None
    return parts


def _profile(parts: Sequence[ShardEvidence], joined: Results) -> Profile | None:
    surveys = [part.survey for part in parts if part.survey]
    if not (with_clean := [survey for survey in surveys if "clean" in survey.curves]):
        return None
    curves = {name: curve for survey in surveys for name, curve in survey.curves.items()}
    in_order = {name: curves[name] for name in joined.distortions if name in curves}
    return profile_of(with_clean[0].replace(curves=in_order))


def _release(detector: str, parts: Sequence[ShardEvidence], joined: Results) -> Judged | None:
    """As a single run would have judged it."""
    own = [release for release in joined.releases if release.detector == detector]
    if not parts:  # it was recorded, or it gave nothing but errors
        return worst_result([release for release in own if release.failed] or own) if own else None
    levels = [level for level in joined.levels if level.detector == detector]
    curves = [curve for curve in joined.curves if curve.detector == detector]
    carried = {case: evidence for part in parts for case, evidence in part.levels}
    if any(level.baseline and level.case not in carried for level in levels):
        raise FacegateError(f"the shards of {detector} are not all from this version of facegate")
    anchored = {case: evidence for part in parts for case, evidence in part.anchor_levels}

    def in_order(evidence: Mapping[Case, Evidence]) -> dict[Case, Evidence]:
        return {level.case: evidence[level.case] for level in levels if level.case in evidence}

    first = parts[0]
    sides = Sides(
        Side(in_order(carried), first.groups), Side(in_order(anchored), first.anchor_groups or first.groups)
    )
    return judge_release(
        detector,
        first.rules,
        sides,
        [*levels, *curves],
        unmet=max((release.unmet for release in own), default=[]),
        whole=len(levels) == first.rules.levels,
    )
