"""The controller's side of a run: it gathers levels into curves, and it alone writes baselines."""

import os
from collections import defaultdict
from statistics import fmean
from typing import Any

from ..config import Config
from ..errors import FacegateError
from . import baseline
from .cases import Case, Curve
from .identity import differs_here
from .results import FAILING, AuprResult, Axis, DetectorInfo, Group, Judged, LevelResult, Results
from .trial import Outcome
from .verdicts import Paired, critical_z, drop_lines, judge, mean_metrics


class Ledger:
    def __init__(
        self, config: Config, *, updating: bool = False, shard: tuple[int, int] | None = None
    ) -> None:
        self.config = config
        self.results = Results(
            config=config.fingerprint,
            shard=shard,
            tests=len(config.cases()),
            updating=updating,
            fitted_niqe=bool(config.study and config.study.niqe == "fit"),
            order=list(config.detectors),
            distortions={
                curve.distortion: Axis.model_validate(
                    config.distortion(curve.distortion), from_attributes=True
                )
                for curve in config.matrix
            },
        )
        self._open: dict[Curve, dict[float, Outcome]] = defaultdict(dict)
        self._levels: dict[Case, LevelResult] = {}
        self._out_of_date: set[str] = set()
        self._curves: dict[Curve, Judged] = {}
        self._study_scores: dict[tuple[str, float], bytes] = {}

    def add(self, outcome: Outcome) -> None:
        result, results = outcome.result, self.results
        case = result.case
        if outcome.header:
            self._take_header(case.curve, outcome)
        results.inferences += outcome.inferences
        results.notes += outcome.notes
        if outcome.study_scores:
            self._study_scores[result.distortion, result.level] = outcome.study_scores
            outcome.study_scores = None
        self._open[case.curve][case.level], self._levels[case] = outcome, result

    def close(self, curve: Curve, *, tested: bool = True) -> Judged:
        """Judge or record a curve from the levels that came in. `tested`: its own test was selected."""
        outcomes = [outcome for _, outcome in sorted(self._open.pop(curve, {}).items())]
        levels, wanted = [outcome.result for outcome in outcomes], len(self.config.matrix[curve])
        judged = self._curves[curve] = Judged(
            detector=curve.detector, distortion=curve.distortion, verdict="skipped"
        )
        name = f"{curve.detector} under {curve.distortion}"
        paired = [outcome.paired for outcome in outcomes if outcome.paired]
        if len(levels) == wanted and all(level.metrics for level in levels):
            judged.metrics, judged.groups = (
                mean_metrics([level.metrics for level in levels]),
                _mean_groups(levels),
            )
        if len(paired) == wanted:
            judged.baseline = mean_metrics([level.baseline for level in levels])
            judgement = judge(self.config, curve, Paired.mean(paired), whole_curve=True)
            judgement.fill(judged)
            judged.verdict = judgement.verdict
            if judged.worse:
                judged.message = "\n  ".join(
                    [f"{name} regressed on average over its levels", *drop_lines(judged)]
                )

        recording = any(outcome.record for outcome in outcomes) or self.results.updating
        broken = next((level for verdict in FAILING for level in levels if level.verdict == verdict), None)
        if len(levels) < wanted:
            judged.message = f"only part of the curve ran ({len(levels)} of {wanted} levels)"
            judged.message += ", so it was not recorded" if recording else ", so it was not judged as a whole"
        elif broken and (recording or len(paired) < wanted):
            judged.verdict = broken.verdict
            judged.message = f"{name} was not {'recorded' if recording else 'judged'}: {broken.message}"
        elif recording:
            self._record(curve, outcomes, judged)
        if not tested and judged.verdict in ("pass", "improved", "regressed") and not recording:
            judged.verdict, judged.message = "skipped", "the curve's own test was not selected"
        for level in levels:
            if level.distortion != "clean":
                level.groups = []
            if level.verdict == "recorded" and judged.verdict != "recorded":
                level.verdict, level.message = "skipped", "measured, but its curve was not recorded"
        return judged

    def finish(self) -> Results:
        results = self.results
        for curve in list(self._open):
            self.close(curve, tested=False)
        for case in self.config.cases():
            if isinstance(level := self._levels.get(case), AuprResult):
                results.aupr.append(level)
            elif level:
                results.levels.append(level)
        for curve in self.config.matrix:
            if curve in self._curves:
                (results.aupr_curves if curve.study else results.curves).append(self._curves[curve])
        results.detectors = {
            name: results.detectors[name] for name in self.config.detectors if name in results.detectors
        }
        results.notes = [*dict.fromkeys(results.notes), *self._stale_files()]
        if self._study_scores:
            from ..study import LevelScores, study_outputs

            scores = {
                key: LevelScores.from_bytes(packed) for key, packed in sorted(self._study_scores.items())
            }
            results.study_figures, results.study_tables = study_outputs(scores)
        return results

    def _take_header(self, curve: Curve, outcome: Outcome) -> None:
        results, identity = self.results, outcome.header["detector"]
        results.dataset = results.dataset or outcome.header["dataset"]
        differs = results.dataset != outcome.header["dataset"]
        if not curve.study:
            if curve.detector not in results.detectors:
                results.detectors[curve.detector] = DetectorInfo(
                    identity=identity,
                    z=critical_z(self.config, curve, whole_curve=False),
                    automatic=self.config.gate.tolerance_for(curve.detector, "clean", "recall") == "auto",
                )
                settings = self.config.detectors[curve.detector].settings
                if differs_here(identity, settings, self.config.folder):
                    self._out_of_date.add(curve.detector)
                if settings.terms:
                    results.notes.append(f"{curve.detector}: {settings.terms}")
            info = results.detectors[curve.detector]
            info.changes = sorted({*info.changes, *outcome.changes})
            differs |= curve.detector in self._out_of_date or not same_model(info.identity, identity)
        if differs:
            outcome.record, outcome.paired, outcome.result.verdict = None, None, "error"
            outcome.result.message = (
                f"{outcome.result.case}: the workers and the controller do not all have "
                "the same model and dataset"
            )

    def _record(self, curve: Curve, outcomes: list[Outcome], judged: Judged) -> None:
        records = {outcome.result.level: outcome.record for outcome in outcomes if outcome.record}
        stored = baseline.Baseline(
            outcomes[0].header,
            next(iter(records.values()))[0],
            {level: record[1] for level, record in records.items()},
            {level: record[2] for level, record in records.items()},
        )
        try:
            changed = baseline.write(self.config.gate.baselines / curve.file, stored)
            judged.verdict, judged.message = "recorded", "" if changed else "unchanged"
        except (FacegateError, OSError) as error:
            judged.verdict, judged.message = "error", f"cannot record {curve.file}: {error}"

    def _stale_files(self) -> list[str]:
        folder = self.config.gate.baselines
        stale = sorted(
            {*folder.glob("*/*.json"), *folder.glob("_study/*/*.json")}
            - {folder / curve.file for curve in self.config.matrix}
        )
        names = [os.path.relpath(path, self.config.folder) for path in stale]
        listed = ", ".join(names[:5]) + f" and {len(names) - 5} more" * (len(names) > 5)
        return [
            f"Stale baselines, which nothing is checked against; delete them if that is meant: {listed}"
        ] * bool(stale)


def same_model(one: dict[str, Any], other: dict[str, Any]) -> bool:
    """Machines may differ in their libraries, and in nothing else."""
    return one | {"libraries": None} == other | {"libraries": None}


def _mean_groups(levels: list[LevelResult]) -> list[Group]:
    means = []
    for groups in zip(*(level.groups for level in levels), strict=True):
        before = [group.baseline for group in groups if group.baseline is not None]
        update = {
            "recall": fmean(group.recall for group in groups),
            "baseline": fmean(before) if len(before) == len(groups) else None,
        }
        means.append(groups[0].model_copy(update=update))
    return means
