"""The end of a run: its baselines are written, and its results put together."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from ...addons import addon_class
from ...config import Case, Config, Curve
from ...phrases import counted
from ..evidence import Survey
from ..measure import Measurement
from ..options import Options
from ..outcome import (
    as_recording,
    dropped_levels,
    mixed_models,
    not_recorded,
    profile_of,
    rank,
    stale_files,
    survey_of,
)
from ..results import Axis, CurveResult, DetectorInfo, Judged, LevelResult, Place, ReleaseResult, Results
from ..rule import DEVIATIONS
from .consistency import Consistency
from .recorder import Recorded, changes_of, record
from .shards import ShardEvidence, cases_of_shard
from .verdicts import Verdicts


class _ModelResults(NamedTuple):
    """Of a detector, or of an add-on's model."""

    addon: str
    levels: list[LevelResult]
    curves: list[CurveResult]
    releases: list[ReleaseResult]
    problems: list[str]


class Conclusion:
    """`untimed` has the error of each detector that had to be timed and could not be."""

    def __init__(
        self,
        config: Config,
        options: Options,
        selected: Collection[Case],
        unfinished: Collection[Case],
        verdicts: Verdicts,
        consistency: Consistency,
        untimed: Mapping[str, str],
    ) -> None:
        self._config, self._options, self._selected = config, options, set(selected)
        self._verdicts, self._consistency = verdicts, consistency
        self._measurements = verdicts.measurements()
        self._missing, self._untimed = unfinished, untimed

    def results(self, inferences: int, notes: list[str]) -> Results:
        config = self._config
        names = dict.fromkeys((one.case.curve.detector, one.case.curve.addon) for one in self._measurements)
        models = [self._conclude(config.curves(detector, addon)) for detector, addon in names]
        detectors = [model for model in models if not model.addon]
        results = Results(
            config=config.fingerprint,
            config_option=config.option,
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
            timings=list(self._verdicts.timings.values()),
            ranking=self._ranking(),
            profiles=[] if self._is_merged_later() else [*filter(None, map(profile_of, self._surveys()))],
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
        return results.settled()

    def _conclude(self, curves: list[Curve]) -> _ModelResults:
        verdicts, detector, addon = self._verdicts, curves[0].detector, curves[0].addon
        measurements = verdicts.measurements(*curves)
        recorded = self._record(curves)

        def final[Result: Judged](result: Result, covered: list[Measurement]) -> Result:
            result = as_recording(result, covered, self._options)
            is_written = any(one.case.curve in recorded.changed for one in covered)
            return result if is_written else not_recorded(result)

        levels = [final(verdicts.level(one.case), [one]) for one in measurements]
        results = []
        for curve in dict.fromkeys(one.case.curve for one in measurements):
            result = final(verdicts.curve(curve), verdicts.measurements(curve))
            results.append(
                result.replace(message="unchanged") if recorded.changed.get(curve) is False else result
            )
        releases = [] if addon else [final(verdicts.release(detector), measurements)]
        problems = []
        if recorded.refusal:
            problems.append(
                f"Nothing of {detector} was recorded, because {recorded.refusal.removesuffix('.')}."
            )
        return _ModelResults(addon, levels, results, releases, problems)

    def _record(self, curves: list[Curve]) -> Recorded:
        if self._options.mode == "gate":
            return Recorded({})
        detector = curves[0].detector
        unfinished = any(case.curve in curves for case in self._missing)
        if unfinished or detector in self._consistency.mixed or detector in self._untimed:
            return Recorded({}, "its run did not finish soundly")
        return record(self._config, self._options, self._verdicts, curves)

    def _problems(self) -> Iterator[str]:
        if self._missing:
            yield (
                f"{counted(len(self._missing), 'selected level test')} of the gate did not run: "
                "the run stopped early, or something skipped them."
            )
        for detector in sorted(self._consistency.mixed):
            yield f"The workers and the controller do not all have the same model of {detector} and dataset."
        yield from dict.fromkeys(self._untimed.values())
        if self._unchecked_baselines_fail():
            yield from self._unchecked_baselines()

    def _notes(self) -> Iterator[str]:
        for one in self._measurements:
            yield from one.dataset_changes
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
        whole = self._selected >= set(cases_of_shard(self._config, self._options.shard, self._options.mode))
        return whole and self._options.mode != "record"

    def _ranking(self) -> list[Place]:
        if not self._config.reference:
            return []
        sides = {}
        for name in self._config.detectors:
            curves = self._config.curves(name)
            if curves and (own := self._verdicts.sides(*curves)) and own.baseline.evidence:
                sides[name] = own.baseline
        if not sides or not self._config.side_by_side:
            return []
        return rank(self._config.reference, sides, [self._verdicts.release(name) for name in sides])

    def _surveys(self) -> list[Survey]:
        """In a comparison, the reference's comes first."""
        surveys = [self._survey(name) for name in self._config.detectors if self._config.curves(name)]
        if self._config.reference:
            surveys.insert(0, self._survey(next(iter(self._config.matrix)).detector, of_reference=True))
        return [survey for survey in surveys if survey]

    def _survey(self, detector: str, *, of_reference: bool = False) -> Survey | None:
        measurements = self._verdicts.measurements(*self._config.curves(detector))
        dataset = self._verdicts.datasets.get(detector)
        return survey_of(self._config, measurements, dataset, of_reference=of_reference) if dataset else None

    def _is_merged_later(self) -> bool:
        """A shard that gates holds only some of each detector's curves."""
        return bool(self._options.shard) and self._options.mode == "gate"

    def _describe(self, detector: str) -> DetectorInfo:
        curves = self._config.curves(detector)
        return DetectorInfo(
            identity=self._consistency.identities[detector],
            changes=[] if self._config.reference else changes_of(self._verdicts.measurements(*curves)),
            z=DEVIATIONS["level"],
            automatic=self._verdicts.rules(curves[0]).tolerance(Case(curves[0], 0), "recall") == "auto",
            probes=self._consistency.probes[detector],
        )

    def _shard_evidence(self) -> Iterator[tuple[str, ShardEvidence]]:
        if not self._is_merged_later():
            return
        for detector in self._config.detectors:
            curves = self._config.curves(detector)
            if curves and (sides := self._verdicts.sides(*curves)):
                evidence = ShardEvidence(
                    rules=self._verdicts.rules(curves[0]),
                    groups=sides.baseline.groups,
                    levels=list(sides.baseline.evidence.items()),
                    anchor_groups=self._verdicts.datasets[detector].anchor_groups,
                    anchor_levels=list(sides.anchor.evidence.items()),
                    survey=self._survey(detector),
                )
                yield detector, evidence
