"""Simulated releases, made of the recorded detections of two equally good models, and the gate's verdicts."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from facegate.evaluation.baselines import parse, read_files, unpack
from facegate.evaluation.config import Case, Curve, load_config
from facegate.evaluation.datasets import load_dataset
from facegate.evaluation.gate.compare import ImageComparison, compare, compare_image, score
from facegate.evaluation.gate.decide import decide_curve, decide_level
from facegate.evaluation.gate.evidence import Evidence
from facegate.evaluation.gate.groups import Groups, group_faces
from facegate.evaluation.gate.labelling import agreed_labels
from facegate.evaluation.gate.release import decide_release
from facegate.evaluation.gate.results import Finding
from facegate.evaluation.gate.rules import rules_for
from facegate.evaluation.metrics import ImageScore

MODELS = ("plain", "mirrored")


@dataclass(frozen=True)
class Model:
    """Per image of the dataset, one of the two recorded detectors, and what is done to its boxes."""

    sides: np.ndarray
    lost: dict[str, np.ndarray] = field(default_factory=dict)
    """Per distortion, the faces whose detections are removed."""
    blind: frozenset[int] = frozenset()
    blind_at: Case | None = None
    doubles_false_boxes: bool = False

    def losing(self, faces: np.ndarray, distortions: list[str]) -> "Model":
        more = {name: faces | self.lost.get(name, False) for name in distortions}
        return replace(self, lost=self.lost | more)


@dataclass(frozen=True)
class CurveOutcome:
    evidence: dict[Case, Evidence]
    findings: list[Finding]


@dataclass(frozen=True)
class Outcome:
    findings: list[Finding]
    inconclusive: bool

    @property
    def failed(self) -> bool:
        return bool(self.findings) or self.inconclusive


class Recordings:
    def __init__(self, path: Path, *, labelled: bool = True) -> None:
        self.config = load_config(path)
        self.samples = load_dataset(self.config.dataset).samples
        self.distortions = list(self.config.distortions)
        self.rules = rules_for(self.config, Curve(MODELS[0], "clean"))
        self.first_face = np.cumsum([0, *(len(sample.faces) for sample in self.samples)])
        self._rows = {}
        for curve in self.config.matrix:
            files = read_files(self.config.gate.baselines / curve.file)
            if files is None:
                raise SystemExit(f"record the detections first: facegate record --config {path}")
            for level, details in parse(files, curve.file).details.items():
                key = MODELS.index(curve.detector), curve.distortion, level
                self._rows[key] = unpack(details, len(self.samples))
        if not labelled:  # the faces that two models agree on do not depend on which of them is the baseline
            clean = self._rows[0, "clean", 0], self._rows[1, "clean", 0]
            self.samples = agreed_labels(self.config, self.samples, *clean).samples
        self._score = lru_cache(maxsize=None)(self._score)
        self._compare_image = lru_cache(maxsize=400_000)(self._compare_image)

    def groups(self, images: np.ndarray, marked: np.ndarray | None = None) -> Groups:
        """`marked` faces get one more attribute."""
        samples = [self.samples[image] for image in images]
        if marked is not None:
            for place, image in enumerate(images):
                values = tuple(np.where(self._of_image(marked, image), "yes", "no").tolist())
                samples[place] = replace(
                    samples[place], attributes={**samples[place].attributes, "marked": values}
                )
        return group_faces(samples)

    def agreed_groups(self, images: np.ndarray, sides: np.ndarray) -> Groups:
        """Without labels. `sides` says which detector is the baseline on each image."""
        before = [self._rows[sides[image], "clean", 0][image] for image in images]
        now = [self._rows[1 - sides[image], "clean", 0][image] for image in images]
        disputes = agreed_labels(
            self.config, [self.samples[image] for image in images], before, now
        ).groups.disputes
        return self.groups(images).model_copy(update={"disputes": disputes})

    def evidence(
        self, case: Case, before: Model, now: Model, images: np.ndarray, compared: np.ndarray, groups: Groups
    ) -> Evidence:
        """`compared` marks those of `images` that are run."""
        old, new = self._versions(before, case), self._versions(now, case)
        comparisons = [
            self._compare_image(case.curve.distortion, case.level, image, old(image), new(image))
            for image in images[compared].tolist()
        ]
        return compare(comparisons, compared, groups)

    def curve(self, name: str, before: Model, now: Model, images: np.ndarray, groups: Groups) -> CurveOutcome:
        everything = np.ones(len(images), bool)
        evidence = {
            case: self.evidence(case, before, now, images, everything, groups)
            for case in self.config.cases(Curve(MODELS[0], name))
        }
        return self.decide(name, evidence, groups)

    def decide(self, name: str, evidence: dict[Case, Evidence], groups: Groups) -> CurveOutcome:
        findings = []
        for case, level in evidence.items():
            checks = decide_level(self.rules, case, level, groups).checks
            findings += [check.finding(name, case.level) for check in checks if check.failed]
        checks = decide_curve(self.rules, evidence, groups).checks
        return CurveOutcome(evidence, findings + [check.finding(name) for check in checks if check.failed])

    def curves(
        self, before: Model, now: Model, images: np.ndarray, groups: Groups
    ) -> dict[str, CurveOutcome]:
        return {name: self.curve(name, before, now, images, groups) for name in self.distortions}

    def release(self, curves: dict[str, CurveOutcome], groups: Groups) -> Outcome:
        evidence = {case: level for curve in curves.values() for case, level in curve.evidence.items()}
        decision = decide_release(self.rules, evidence, groups)
        findings = [finding for curve in curves.values() for finding in curve.findings]
        return Outcome(findings + decision.findings, bool(decision.doubts))

    def _of_image(self, per_face: np.ndarray, image: int) -> np.ndarray:
        return per_face[self.first_face[image] : self.first_face[image + 1]]

    def _versions(self, model: Model, case: Case) -> Callable[[int], tuple]:
        """For an image, what decides the model's boxes on it."""
        name, sides = case.curve.distortion, model.sides.tolist()
        lost = model.lost.get(name)
        touched = set() if lost is None else set(self.first_face.searchsorted(lost.nonzero()[0], "right") - 1)

        def version(image: int) -> tuple:
            faces: tuple[int, ...] = ()
            if image in touched:
                found = self._score(name, case.level, image, sides[image]).found
                faces = tuple((self._of_image(lost, image) & found).nonzero()[0].tolist())
            return (
                sides[image],
                faces,
                image in model.blind or case == model.blind_at,
                model.doubles_false_boxes,
            )

        return version

    def _score(self, name: str, level: float, image: int, side: int) -> ImageScore:
        return score(self.samples[image], self._rows[side, name, level][image])

    def _edited(self, name: str, level: float, image: int, version: tuple) -> ImageScore:
        side, faces, blind, doubles = version
        scored = self._score(name, level, image, side)
        rows = scored.detections[:0] if blind else scored.detections[~np.isin(scored.matches, faces)]
        if doubles and not blind:
            rows = np.vstack([rows, scored.false_boxes])
        return score(self.samples[image], rows) if faces or len(rows) != len(scored.detections) else scored

    def _compare_image(self, name: str, level: float, image: int, old: tuple, new: tuple) -> ImageComparison:
        reference = self._edited(name, level, image, old).detections
        return compare_image(self.samples[image], reference, self._edited(name, level, image, new))
