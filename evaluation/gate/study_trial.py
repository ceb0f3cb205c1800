"""The study's part in the gate: the AUPR of each model at each level, and each image's NIQE."""

import struct
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ..files import file_fingerprint, fingerprint
from ..study import LevelScores, Study, StudyConfig, model_files
from .cases import Case
from .identity import own_code, version
from .results import AuprResult
from .sweep import Sweep
from .trial import Trial
from .verdicts import Paired


class CachedStudy:
    """All models are scored in one pass over a level, which the tests of the other models then read."""

    def __init__(self, sweep: Sweep, settings: StudyConfig, dataset: dict[str, Any]) -> None:
        self._sweep, self._settings, self._dataset = sweep, settings, dataset
        self.files = {model: file_fingerprint(path) for model, path in model_files(settings).items()}
        self.sent: set[tuple[str, float]] = set()
        """The levels whose scores the controller has from this worker."""
        self.study = Study(settings, sweep.scenes.dataset, sweep.config.gate.seed)

    @cached_property
    def _owner(self) -> str:
        niqe = self._settings.niqe
        niqe = file_fingerprint(niqe) if isinstance(niqe, Path) else niqe
        code = own_code("detectors/**/*.py", "evaluation/study/*.py", "evaluation/gate/*.py")
        attributes = [dict(sample.attributes) for sample in self._sweep.scenes.dataset.samples]
        return fingerprint(
            [self._dataset, attributes, self.study.definition, self.files, niqe, code, version("scipy")]
        )

    def scores(self, distortion: str, level: float) -> bytes:
        shelf = self._sweep.shelf(self._owner, distortion, level)
        with self._sweep.alone(shelf):
            if (packed := shelf.read().get("scores")) is None:
                with threadpool_limits(1):  # sums then come out the same with and without xdist
                    packed = self.study.measure(distortion, level).to_bytes()
                shelf.add("scores", packed)
        return packed

    def niqe(self, distortion: str, level: float) -> list[float]:
        """Of each image as the detectors see it; NaN where it is not defined."""
        scenes, shelf = self._sweep.scenes, self._sweep.shelf(f"{self._owner}-niqe", distortion, level)
        with self._sweep.alone(shelf):
            entries = shelf.read()
            for sample in scenes.dataset.samples:
                if sample.digest not in entries:
                    value = self.study.niqe(scenes.image(sample, distortion, level))
                    entries[sample.digest] = struct.pack("<d", np.nan if value is None else value)
                    shelf.add(sample.digest, entries[sample.digest])
        return [struct.unpack("<d", entries[sample.digest])[0] for sample in scenes.dataset.samples]


class StudyTrial(Trial):
    def __init__(
        self, sweep: Sweep, case: Case, header: dict[str, Any], images: list[list[str]], study: CachedStudy
    ) -> None:
        super().__init__(sweep.config, case, header, images)
        packed = study.scores(case.curve.distortion, case.level)
        if (level := (case.curve.distortion, case.level)) not in study.sent:
            study.sent.add(level)
            self.outcome.study_scores = packed
        value, influence = LevelScores.from_bytes(packed).aupr(case.curve.detector)
        self.details = np.append(value, influence).astype("<f8").tobytes()
        assert isinstance(self.result, AuprResult)
        self.result.aupr = self.result.metrics["aupr"] = float(value)

    def pair(self, stored: bytes) -> Paired:
        before, now = np.frombuffer(stored, "<f8"), np.frombuffer(self.details, "<f8")
        self.result.baseline = {"aupr": float(before[0])}
        return Paired(("aupr",), before[:1], now[:1], (before - now)[None, 1:], np.zeros(len(now) - 1))
