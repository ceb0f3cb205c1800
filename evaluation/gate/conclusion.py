"""The end of a run: its baselines are written, and its results put together."""

from collections.abc import Collection, Iterator
from statistics import NormalDist
from typing import NamedTuple

from ..addons import addon_class
from ..config import Case, Config, Curve
from ..phrases import counted, listed
from ..runners.identity import differences
from .consistency import Consistency
from .judge import evidence_of
from .options import Options
from .ranking import rank
from .recording import not_recorded, reason_to_record_nothing, record_curve
from .results import Axis, CurveResult, DetectorInfo, LevelResult, Place, ReleaseResult, Results
from .rules import rules_for
from .shards import ShardEvidence, cases_of_shard
from .speed import Speed
from .upkeep import dropped_levels, mixed_models, stale_files
from .verdicts import Verdicts


class _ModelResults(NamedTuple):
    """Of a detector, or of an add-on's model."""

    addon: str
    levels: list[LevelResult]
    curves: list[CurveResult]
    releases: list[ReleaseResult]
    problems: list[str]


class Conclusion:
    def __init__(
        self,
        config: Config,
        options: Options,
        selected: Collection[Case],
        unfinished: Collection[Case],
        verdicts: Verdicts,
        consistency: Consistency,
    ) -> None:
        self._config, self._options, self._selected = config, options, set(selected)
        self._verdicts, self._consistency = verdicts, consistency
        self._measurements = verdicts.measurements()
        self._missing = unfinished
        self._speed = Speed(config, self._timed())

    def results(self, inferences: int, notes: list[str]) -> Results:
        config = self._config
        names = dict.fromkeys((one.case.curve.detector, one.case.curve.addon) for one in self._measurements)
        models = [self._conclude(config.curves(detector, addon)) for detector, addon in names]
        detectors = [model for model in models if not model.addon]
        results = Results(
            config=config.fingerprint,
            shard=self._options.shard,
            tests=len(config.cases()),
            updating=self._options.mode == "record",
            inferences=inferences,
            problems=[*self._problems(), *(problem for model in models for problem in model.problems)],
            notes=list(dict.fromkeys([*notes, *self._notes()])),
            dataset=self._consistency.dataset,
            quick=self._options.quick,
            labelled=not any(dataset.groups.disputes for dataset in self._verdicts.datasets.values()),
            reference=config.reference,
            timings=self._speed.timings,
            ranking=self._ranking(),
            order=list(config.detectors),
            detectors={
                name: self._describe(name)
                for name in config.detectors
                if name in self._consistency.identities
            },
            distortions={
                curve.distortion: Axis.model_validate(
                    config.distortion(curve.distortion), from_attributes=True
                )
                for curve in config.matrix
            },
            levels=[level for model in detectors for level in model.levels],
            curves=[curve for model in detectors for curve in model.curves],
            releases=[release for model in detectors for release in model.releases],
            evidence={name: evidence.model_dump(mode="json") for name, evidence in self._shard_evidence()},
        )
        for name in config.addons:
            own = [model for model in models if model.addon == name]
            results = addon_class(name).extend(
                results,
                config,
                [level for model in own for level in model.levels],
                [curve for model in own for curve in model.curves],
                {
                    one.case: one.observation.attachment
                    for one in self._measurements
                    if one.case.curve.addon == name and one.observation and one.observation.attachment
                },
            )
        return results

    def _conclude(self, curves: list[Curve]) -> _ModelResults:
        verdicts, detector, addon = self._verdicts, curves[0].detector, curves[0].addon
        ran = [curve for curve in curves if verdicts.measurements(curve)]
        levels = {curve: [verdicts.level(one.case) for one in verdicts.measurements(curve)] for curve in ran}
        results = {curve: verdicts.curve(curve) for curve in ran}
        releases = [] if addon else [self._speed.applied_to(verdicts.release(detector))]
        problems = []
        if self._options.mode != "gate":
            tests = [*(level for curve in ran for level in levels[curve]), *results.values(), *releases]
            reason = reason_to_record_nothing(self._config, tests, verdicts.measurements(*ran), self._options)
            if self._speed.unmet(detector):
                reason = "it misses a requirement"
            if detector in self._consistency.mixed or any(case.curve in curves for case in self._missing):
                reason = "its run did not finish soundly"
            offered = [curve for curve in ran if any(level.verdict == "recorded" for level in levels[curve])]
            if reason and (offered or self._options.mode == "record"):
                problems.append(f"Nothing of {detector} was recorded, because {reason.removesuffix('.')}.")
            for curve in ran:
                whole = all(level.verdict == "recorded" for level in levels[curve])
                if not reason and whole and results[curve].verdict == "recorded":
                    results[curve] = self._record(curve, results[curve])
                else:
                    results[curve] = not_recorded(results[curve])
                if results[curve].verdict != "recorded":
                    levels[curve] = [not_recorded(level) for level in levels[curve]]
            left = [curve for curve in offered if results[curve].verdict != "recorded"]
            if left and not reason:
                problems.append(
                    f"Not recorded, because only part of the curve ran or passed: {listed(left)}."
                )
            if reason or left:
                releases = [not_recorded(release) for release in releases]
        all_levels = [level for curve in ran for level in levels[curve]]
        return _ModelResults(addon, all_levels, list(results.values()), releases, problems)

    def _record(self, curve: Curve, result: CurveResult) -> CurveResult:
        dataset, measurements = self._verdicts.datasets[curve.detector], self._verdicts.measurements(curve)
        return record_curve(self._config, result, measurements, dataset.images, self._options.accept or "")

    def _problems(self) -> Iterator[str]:
        if self._missing:
            yield (
                f"{counted(len(self._missing), 'selected level test')} of the gate did not run: "
                "the run stopped early, or something skipped them."
            )
        for detector in sorted(self._consistency.mixed):
            yield f"The workers and the controller do not all have the same model of {detector} and dataset."
        yield from self._speed.problems
        if self._unchecked_baselines_fail():
            yield from self._unchecked_baselines()

    def _notes(self) -> Iterator[str]:
        for dataset in self._verdicts.datasets.values():
            yield from dataset.oddities
        for name, entry in self._config.detectors.items():
            if entry.settings.terms and name in self._consistency.identities:
                yield f"{name}: {entry.settings.terms}"
        if not self._unchecked_baselines_fail():
            yield from self._unchecked_baselines()
        if self._options.mode != "record":
            yield from mixed_models(self._measurements)

    def _unchecked_baselines(self) -> Iterator[str]:
        if self._config.reference:
            return
        yield from stale_files(self._config)
        if self._options.mode != "record":
            yield from dropped_levels(self._config, self._measurements)

    def _unchecked_baselines_fail(self) -> bool:
        whole = self._selected >= set(cases_of_shard(self._config, self._options.shard))
        return whole and self._options.mode != "record"

    def _timed(self) -> list[str]:
        """The detectors that ran without an error, in a run that was not cut short."""
        broken = {one.case.curve.detector for one in self._measurements if one.error}
        ran = [name for name in self._config.detectors if name in self._consistency.identities]
        return [] if self._missing else [name for name in ran if name not in broken]

    def _ranking(self) -> list[Place]:
        if not self._config.reference:
            return []
        evidence, groups = {}, {}
        for name in self._config.detectors:
            dataset = self._verdicts.datasets.get(name)
            if dataset and (levels := evidence_of(self._verdicts.measurements(*self._config.curves(name)))):
                evidence[name], groups[name] = levels, dataset.groups
        return rank(self._config.reference, evidence, groups) if evidence else []

    def _describe(self, detector: str) -> DetectorInfo:
        curves, identity = self._config.curves(detector), self._consistency.identities[detector]
        rules, changes = rules_for(self._config, curves[0]), set()
        for one in self._verdicts.measurements(*curves):
            if one.baseline:
                changes.update(differences(one.baseline.detector, identity))
        return DetectorInfo(
            identity=identity,
            changes=sorted(changes),
            z=NormalDist().inv_cdf(1 - rules.level_chance()),
            automatic=rules.tolerance(Case(curves[0], 0), "recall") == "auto",
            probes=self._consistency.probes[detector],
        )

    def _shard_evidence(self) -> Iterator[tuple[str, ShardEvidence]]:
        if not self._options.shard or self._options.mode == "record":
            return
        for detector in self._config.detectors:
            if not (groups := self._verdicts.groups(detector)):
                continue
            curves = self._config.curves(detector)
            levels = list(evidence_of(self._verdicts.measurements(*curves)).items())
            yield (
                detector,
                ShardEvidence(rules=rules_for(self._config, curves[0]), groups=groups, levels=levels),
            )
