"""The study's part in the gate: the AUPR of each model at each level, and each image's NIQE."""

import math
import struct
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ..baselines import image_ids
from ..config import Case, Config
from ..files import file_fingerprint, fingerprint, refuse_lfs_file
from ..gate.evidence import Evidence
from ..gate.measure import AddonLevel
from ..gate.results import AuprResult, CurveResult, LevelResult, Results
from ..inference import Cache, DistortedImages
from ..metrics import ImageScore
from ..runners.identity import version
from .measure import Study
from .outputs import study_outputs
from .plan import LABELS
from .scores import LevelScores
from .settings import model_files, study_settings

_NIQE = struct.Struct("<d")


class StudyAddon:
    """All models are scored in one pass over a level, which the tests of the other models then read."""

    def __init__(self, config: Config, images: DistortedImages, cache: Cache) -> None:
        settings = study_settings(config)
        assert settings
        self._settings, self._images, self._cache = settings, images, cache
        self._study = Study(settings, images.dataset, config.gate.seed)
        self._files = {model: _hash(path) for model, path in model_files(settings).items()}
        self._attached: set[tuple[str, float]] = set()

    def identity(self, model: str) -> dict[str, Any]:
        return {"kind": "study", "files": {f"{model}.npz": self._files[model]}}

    def definition(self) -> dict[str, Any]:
        return self._study.definition

    def measure(self, case: Case) -> AddonLevel:
        """Its details are the AUPR, then each image's influence on it."""
        level = case.curve.distortion, case.level
        packed = self._scores(*level)
        aupr, influence = LevelScores.from_bytes(packed).aupr(case.curve.detector)
        attachment = b"" if level in self._attached else packed
        self._attached.add(level)
        return AddonLevel(
            {"aupr": float(aupr)}, np.append(aupr, influence).astype("<f8").tobytes(), attachment
        )

    def compare(self, before: bytes, now: bytes) -> Evidence:
        old, new = np.frombuffer(before, "<f8"), np.frombuffer(now, "<f8")
        influence = old[1:] - new[1:]
        return Evidence(
            compared=np.ones(len(influence), bool),
            before={"aupr": old[0]},
            now={"aupr": new[0]},
            shares={"aupr": influence + (old[0] - new[0]) / len(influence)},
        )

    def rate_images(self, case: Case, scores: Mapping[str, ImageScore]) -> list[tuple[float, int, int]]:
        """By the NIQE of each image as the detector saw it."""
        distortion = case.curve.distortion
        if distortion not in ("clean", *LABELS):
            return []
        file, rated = self._cache.file(f"{self._owner}-niqe", distortion, case.level), []
        with self._cache.lock(file.name):
            entries = file.read()
            for sample in self._images.dataset.samples:
                if sample.name not in scores or not len(sample.faces):
                    continue
                if sample.digest not in entries:
                    niqe = self._study.niqe(self._images.image(sample, distortion, case.level))
                    entries[sample.digest] = _NIQE.pack(math.nan if niqe is None else niqe)
                    file.add(sample.digest, entries[sample.digest])
                [niqe] = _NIQE.unpack(entries[sample.digest])
                if math.isfinite(niqe):
                    rated.append((round(niqe, 3), int(scores[sample.name].found.sum()), len(sample.faces)))
        return rated

    @staticmethod
    def extend(
        results: Results,
        config: Config,
        levels: Sequence[LevelResult],
        curves: Sequence[CurveResult],
        attachments: Mapping[Case, bytes],
    ) -> Results:
        settings = study_settings(config)
        update: dict[str, Any] = {
            "aupr": [
                AuprResult(**dict(row), model=row.detector, aupr=row.metrics.get("aupr")) for row in levels
            ],
            "aupr_curves": list(curves),
            "fitted_niqe": bool(settings and settings.niqe == "fit"),
        }
        if packed := {(case.curve.distortion, case.level): scores for case, scores in attachments.items()}:
            scores = {level: LevelScores.from_bytes(packed[level]) for level in sorted(packed)}
            update["study_figures"], update["study_tables"], update["study_conclusion"] = study_outputs(
                scores
            )
        return results.model_copy(update=update)

    @cached_property
    def _owner(self) -> str:
        """Of its files in the cache."""
        niqe, dataset = self._settings.niqe, self._images.dataset
        attributes = [dict(sample.attributes) for sample in dataset.samples]
        model = _hash(niqe) if isinstance(niqe, Path) else niqe
        return fingerprint(
            [image_ids(dataset), attributes, self.definition(), self._files, model, version("scipy")]
        )

    def _scores(self, distortion: str, level: float) -> bytes:
        file = self._cache.file(self._owner, distortion, level)
        with self._cache.lock(file.name):
            packed = file.read().get("scores")
            if packed is None:
                with threadpool_limits(1):  # sums then come out the same with and without xdist
                    packed = self._study.measure(distortion, level).to_bytes()
                file.add("scores", packed)
        return packed


def _hash(path: Path) -> str:
    refuse_lfs_file(path)
    return file_fingerprint(path)


ADDON = StudyAddon
