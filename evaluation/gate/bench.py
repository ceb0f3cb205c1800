"""A worker's side of a run: it measures levels and compares them, and writes no baseline."""

import math
import os
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Literal

from ..config import STUDY_DISTORTIONS
from ..custom_distortion import UserFunction
from ..errors import USER_ERRORS, FacegateError
from ..files import fingerprint
from .baseline import Baseline, Files, NewerFormatError, parse, read_files
from .cases import Case, Curve
from .changes import Groups
from .comparability import describe_dataset, list_images
from .detector_trial import DetectorTrial
from .identity import pixel_libraries, version
from .sweep import Sweep
from .trial import Outcome, Trial, blank_result

if TYPE_CHECKING:
    from .study_trial import CachedStudy

Mode = Literal["gate", "update", "update new"]
Compare = Callable[[Trial], object]


class Bench:
    """`fetch` gets a curve's stored files, where they are not on this machine's disk."""

    def __init__(
        self, sweep: Sweep, mode: Mode = "gate", fetch: Callable[[Curve], Files] | None = None
    ) -> None:
        self.sweep, self.config, self._mode = sweep, sweep.config, mode
        self._fetch = fetch or (lambda curve: read_files(self.config.gate.baselines / curve.file))
        self.baseline = lru_cache(maxsize=2)(self._baseline)

    def file(self, curve: Curve) -> str:
        """The baseline's path as messages give it."""
        return os.path.relpath(self.config.gate.baselines / curve.file, self.config.folder)

    def check(self, case: Case, compare: Compare | None = None) -> Outcome:
        """Run one level test. `compare` stands in for reading the baseline and calling `Trial.compare`."""
        trial, inferences = None, self.sweep.inferences
        try:
            trial = self._measure(case)
            if self._mode == "update":
                trial.record(self._replaceable(case.curve), self.file(case.curve))
            elif self._mode == "update new" and self.baseline(case.curve) is None:
                trial.record(None, self.file(case.curve))
            elif compare:
                compare(trial)
            else:
                trial.compare(self.baseline(case.curve), self.file(case.curve))
            outcome = trial.outcome
        except (*USER_ERRORS, OSError) as error:
            outcome = trial.outcome if trial else Outcome(blank_result(case, "error"))
            outcome.result.verdict, outcome.result.message = "error", str(error)
        outcome.inferences = self.sweep.inferences - inferences
        outcome.notes, self.sweep.notes = self.sweep.notes, []
        return outcome

    def _baseline(self, curve: Curve) -> Baseline | None:
        return parse(self._fetch(curve), self.file(curve))

    def _replaceable(self, curve: Curve) -> Baseline | None:
        try:
            return self.baseline(curve)
        except NewerFormatError:
            raise
        except FacegateError:
            return None

    @cached_property
    def _images(self) -> list[list[str]]:
        return list_images(self.sweep.scenes.dataset)

    @cached_property
    def _dataset(self) -> dict[str, Any]:
        self.sweep.notes += self.sweep.scenes.dataset.oddities
        return describe_dataset(self.sweep.scenes.dataset, self._images)

    @cached_property
    def _groups(self) -> Groups:
        return Groups(self.sweep.scenes.dataset)

    @cached_property
    def _libraries(self) -> dict[str, str]:
        return pixel_libraries() | {"facegate": version("facegate")}

    @cached_property
    def _study(self) -> "CachedStudy":
        from .study_trial import CachedStudy

        assert self.config.study
        return CachedStudy(self.sweep, self.config.study, self._dataset)

    def header(self, curve: Curve) -> dict[str, Any]:
        """What a baseline records of the detector, the distortion and the dataset."""
        dataset, distortion = self._dataset, self.config.distortion(curve.distortion)
        function = distortion.function
        definition = function.definition() if isinstance(function, UserFunction) else distortion.definition
        described: dict[str, Any] = {"name": distortion.name, "definition": definition}
        if curve.study:
            detector = {
                "kind": "study",
                "files": {f"{curve.detector}.npz": self._study.files[curve.detector]},
            }
            described["study"] = self._study.study.definition
        else:
            detector = self.sweep.identity(curve.detector).description
        return {
            "detector": detector | {"libraries": detector.get("libraries", {}) | self._libraries},
            "distortion": described | {"fingerprint": fingerprint(described)},
            "dataset": dataset,
            "seed": self.config.gate.seed,
        }

    def _measure(self, case: Case) -> Trial:
        header = self.header(case.curve)
        if case.curve.study:
            from .study_trial import StudyTrial

            return StudyTrial(self.sweep, case, header, self._images, self._study)
        trial = DetectorTrial(self.sweep, case, header, self._images, self._groups)
        if self.config.study and case.curve.distortion in ("clean", *STUDY_DISTORTIONS):
            trial.result.quality = [
                (round(niqe, 3), int(score.found.sum()), score.faces)
                for niqe, score in zip(
                    self._study.niqe(case.curve.distortion, case.level), trial.scores, strict=True
                )
                if score.faces and math.isfinite(niqe)
            ]
        return trial
