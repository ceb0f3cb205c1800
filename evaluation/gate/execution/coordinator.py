"""The one place where a run's measurements meet. It alone reads and writes the baselines folder."""

import shutil
import tempfile
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from threading import RLock
from typing import TextIO

from ...baselines import StoredFiles, read_files
from ...config import Case, Config, Curve
from ...datasets.known import fetch_known
from ...errors import USER_ERRORS
from ...inference import DistortedImages, Position
from ...runners import Models
from ...runners.remote import Address, ModelServer
from ..measure import Measurement, time_detectors
from ..options import Options
from ..outcome import as_recording, is_unchanged, speed_requirements
from ..results import CurveResult, LevelResult, ReleaseResult, Results
from ..rule import LAST_STAGE
from .agenda import Agenda
from .conclusion import Conclusion
from .consistency import Consistency
from .progress import Progress
from .store import Claim, Store
from .stored_margins import read_margins
from .verdicts import Verdicts


class Coordinator:
    """`selected` holds the cases that the run is to measure. Any thread may call any method."""

    def __init__(
        self,
        images: DistortedImages,
        options: Options,
        selected: Collection[Case],
        progress: TextIO,
        *,
        workers_elsewhere: bool = False,
    ) -> None:
        config = images.config
        self.config, self.images, self._options, self._selected = config, images, options, selected
        self._workers_elsewhere = workers_elsewhere
        margins = read_margins(config)
        _download(config, {config.reference, *(case.curve.detector for case in selected)})
        self.scratch = Path(tempfile.mkdtemp(prefix="facegate-"))
        self._lock = RLock()
        self.models = Models(config)
        self._server: ModelServer | None = None
        self._store, self._consistency = Store(), Consistency(config)
        self._verdicts = Verdicts(config, options, self._store.measurements, margins)
        self._agenda = Agenda(config, selected, self._store, self._verdicts, quick=options.quick)
        self._progress = Progress(progress, self._agenda.planned_cost)
        self._inferences = 0
        self._notes: list[str] = []
        self._untimed: dict[str, str] = {}

    def shared_scratch(self) -> str | None:
        """The folder that the workers share, unless they may be on other machines."""
        return None if self._workers_elsewhere else str(self.scratch)

    def model_server(self) -> Address | None:
        """Where the workers in other processes find the shared models, if they have any here."""
        if self._workers_elsewhere or not any(
            one.settings.shared_copies() for one in self.config.detectors.values()
        ):
            return None
        with self._lock:
            if self._server is None:
                self._server = ModelServer(self.config, self.scratch)
                self.models = self._server.models
            return self._server.address

    def claim(self, worker: str, cases: list[Case]) -> Claim:
        with self._lock:
            self._progress.rest(worker)
            claim = self._store.claim(worker, self._agenda.tasks(cases))
            self._progress.planned = self._agenda.planned_cost
            return claim

    def announce(self, worker: str, position: Position) -> None:
        self._progress.announce(worker, position)

    def baseline_files(self, curve: Curve) -> StoredFiles | None:
        return read_files(self.config.gate.baselines / curve.file)

    def add(self, measurement: Measurement) -> None:
        with self._lock:
            self._inferences += measurement.inferences
            self._notes += measurement.notes
            admitted = self._consistency.admits(measurement)
            case = measurement.case
            if measurement.dataset:
                self._verdicts.datasets.setdefault(case.curve.detector, measurement.dataset)
            if not admitted:
                cause = "the workers and the controller do not all have the same model and dataset"
                measurement = Measurement(case=case, stage=LAST_STAGE, error=f"{case}: {cause}")
            if earlier := self._store.measurements.get(case):
                self._progress.advance(-self._agenda.cost(case, earlier.stage))
            self._progress.advance(self._agenda.cost(case, measurement.stage))
            self._store.add(measurement)
            self._verdicts.forget(case.curve)

    def abandon(self, worker: str, cause: str) -> str:
        """A worker and its helpers have died or were stopped. Returns the error of one of their levels."""
        with self._lock:
            errors = []
            for name in self._store.with_helpers(worker):
                task, position = self._store.release(name), self._progress.rest(name)
                if task:
                    case = task.case
                    where = position.activity if position else f"at {case.curve.distortion} {case.level}"
                    errors.append(f"detector {case.curve.detector}, {where}: {cause}")
                    self.add(Measurement(case=case, stage=LAST_STAGE, error=errors[-1]))
            return errors[0] if errors else ""

    def retry(self, cases: list[Case]) -> None:
        """Let those that ended in an error be measured again."""
        with self._lock:
            self._store.forget_errors(cases)
            for curve in {case.curve for case in cases}:
                self._verdicts.forget(curve)
            self._agenda.reopen()

    def further_cases(self, cases: list[Case]) -> list[Case]:
        """Those that the result of a test rests on besides its own, which have been measured.

        The margin at one level depends on the whole curve, and nothing may run while a model is timed.
        """
        with self._lock:
            first = cases[0].curve
            is_release = not first.addon and cases == self.config.cases(*self.config.curves(first.detector))
            if is_release and speed_requirements(self.config, first.detector):
                return list(self._selected)
            if len(cases) == 1 and not is_unchanged(self._store.measurements[cases[0]]):
                return [case for case in self._selected if case.curve == first]
            return []

    def level(self, case: Case) -> LevelResult:
        with self._lock:
            return as_recording(self._verdicts.level(case), [self._store.measurements[case]], self._options)

    def curve(self, curve: Curve) -> CurveResult:
        with self._lock:
            return as_recording(
                self._verdicts.curve(curve), self._verdicts.measurements(curve), self._options
            )

    def release(self, detector: str) -> ReleaseResult:
        with self._lock:
            self._time([detector])
            release = self._verdicts.release(detector)
            if detector in self._untimed:
                return release.replace(verdict="error", message=self._untimed[detector])
            return as_recording(
                release, self._verdicts.measurements(*self.config.curves(detector)), self._options
            )

    def finish(self) -> Results:
        """Judge all that was measured, whichever tests asked for it, and record what may be recorded."""
        with self._lock:
            self._progress.close()
            if self._workers_elsewhere:
                self._consistency.probe_this_machine(self.images)
            unfinished = self._agenda.unfinished()
            if not unfinished:
                self._time([name for name in self.config.detectors if name in self._consistency.identities])
            conclusion = Conclusion(
                self.config,
                self._options,
                self._selected,
                unfinished,
                self._verdicts,
                self._consistency,
                self._untimed,
            )
            return conclusion.results(self._inferences, self._notes)

    def close(self) -> None:
        self._progress.close()
        (self._server or self.models).close()
        shutil.rmtree(self.scratch, ignore_errors=True)

    def _time(self, detectors: list[str]) -> None:
        """Once, those that gave no error and are compared live or have a requirement on speed."""
        config, timings = self.config, self._verdicts.timings
        broken = {case.curve.detector for case, one in self._store.measurements.items() if one.error}
        names = [name for name in detectors if name not in {*broken, *timings, *self._untimed}]
        if config.reference and names:
            names = [config.reference, *names]
        else:
            names = [name for name in names if speed_requirements(config, name)]
        try:
            if names:
                self.models.unload()  # timing loads its own
                timings.update({timing.detector: timing for timing in time_detectors(self.images, names)})
        except USER_ERRORS as error:
            self._untimed |= dict.fromkeys(names, str(error))


def _download(config: Config, detectors: set[str | None]) -> None:
    """Here the progress bar and the terms can be seen. What fails here is reported by the tests."""
    with suppress(*USER_ERRORS):
        if any(detectors) and config.dataset.name:
            fetch_known(config.dataset.name)
        for name in config.detectors.keys() & detectors:
            config.detectors[name].settings.weight_files()
