"""One level test: a measurement, and its comparison with the baseline."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..config import Config
from .baseline import Baseline
from .cases import Case
from .comparability import obstacles
from .identity import differences
from .results import AuprResult, LevelResult, Verdict
from .verdicts import ARRAYS, Paired, drop_lines, judge, unmet_requirements


@dataclass
class Outcome:
    """What a worker tells the controller of one level."""

    result: LevelResult
    header: dict[str, Any] = field(default_factory=dict)
    inferences: int = 0
    notes: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    """To the detector, since the baseline."""
    paired: Paired | None = None
    record: tuple[list[list[str]], dict[str, Any], bytes] | None = None
    """If it is to be recorded: the list of images, the level's line, and its details."""
    study_scores: bytes | None = None

    def to_plain(self) -> dict[str, Any]:
        """Only the types that xdist can send."""
        plain = vars(self) | {"result": self.result.model_dump_json()}
        if self.paired:
            arrays = (getattr(self.paired, part).astype("<f8").tobytes() for part in ARRAYS)
            plain["paired"] = self.paired.metrics, *arrays
        return plain

    @staticmethod
    def from_plain(plain: dict[str, Any], case: Case) -> "Outcome":
        outcome = Outcome(**plain)
        outcome.result = (AuprResult if case.curve.study else LevelResult).model_validate_json(
            plain["result"]
        )
        if plain["paired"]:
            metrics, *packed = plain["paired"]
            before, now, influence, lost = (np.frombuffer(part, "<f8") for part in packed)
            outcome.paired = Paired(metrics, before, now, influence.reshape(len(metrics), -1), lost)
        return outcome


def blank_result(case: Case, verdict: Verdict, message: str = "") -> LevelResult:
    fields = {"detector": case.curve.detector, "distortion": case.curve.distortion, "level": case.level}
    if case.curve.study:
        return AuprResult(**fields, verdict=verdict, message=message, model=case.curve.detector, aupr=None)
    return LevelResult(**fields, verdict=verdict, message=message)


class Trial(ABC):
    """A subclass measures, and fills in the result's metrics and the `details` that a baseline keeps."""

    details: bytes

    def __init__(self, config: Config, case: Case, header: dict[str, Any], images: list[list[str]]) -> None:
        self.config, self.case, self._images = config, case, images
        self.result = blank_result(case, "error", "it was not compared with its baseline")
        self.outcome = Outcome(self.result, header)
        self.extra: dict[str, Any] = {}

    @property
    def line(self) -> dict[str, Any]:
        rounded = {metric: round(value, 5) for metric, value in self.result.metrics.items()}
        return {"level": self.case.level, **rounded, **self.extra}

    @abstractmethod
    def pair(self, stored: bytes) -> Paired:
        """Set the baseline's metrics in the result, and pair the two by image."""

    def worst_images(self) -> list[str]:
        return []

    def compare(self, baseline: Baseline | None, file: str) -> bool:
        """Give the verdict, and say whether it passes."""
        result = self.result
        result.verdict, lines = self._against(baseline, file)
        result.unmet = unmet_requirements(self.config, self.case, result.metrics)
        if result.unmet and not result.failed:
            result.verdict, lines = "regressed", [self._unmet_heading]
        result.message = "\n  ".join([*lines, *result.unmet])
        return not result.failed

    def record(self, baseline: Baseline | None, file: str) -> None:
        """Offer it as the new baseline. It is still compared, so that an update can say what changed."""
        self.compare(baseline, file)
        if self.result.unmet:
            self.result.verdict = "regressed"
            self.result.message = "\n  ".join([self._unmet_heading, *self.result.unmet])
        else:
            self.result.verdict, self.result.message = "recorded", ""
            self.outcome.record = self._images, self.line, self.details

    @property
    def _unmet_heading(self) -> str:
        return f"{self.case} misses a requirement"

    def _against(self, baseline: Baseline | None, file: str) -> tuple[Verdict, list[str]]:
        case, result, header = self.case, self.result, self.outcome.header
        record = "record it from the accepted model with `pytest --snapshot-update`"
        if baseline is None:
            return "no_baseline", [f"no baseline for {case}: {file} does not exist; {record}"]
        self.outcome.changes = differences(baseline.header["detector"], header["detector"])
        if found := obstacles(baseline, header, self._images, self.line):
            heading = f"not_comparable: {'; '.join(found)}"
            return "not_comparable", [heading, f"If that is meant, {file} is out of date: {record}."]
        if case.level not in baseline.levels:
            return "no_baseline", [f"no baseline for {case}: {file} lacks this level; {record}"]
        self.outcome.paired = self.pair(baseline.details[case.level])
        judgement = judge(self.config, case.curve, self.outcome.paired)
        judgement.fill(result)
        if not judgement.worse:
            return judgement.verdict, []
        return "regressed", [f"{case} regressed", *drop_lines(result), *self.worst_images()]
