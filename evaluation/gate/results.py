"""results.json: all that a report needs, apart from the pictures."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..chart import Figure, Table
from ..datasets.text import read_text
from ..errors import FacegateError
from .cases import Case, Curve

FORMAT = 1
Verdict = Literal[
    "pass", "improved", "regressed", "not_comparable", "no_baseline", "error", "recorded", "skipped"
]
FAILING = ("error", "not_comparable", "no_baseline", "regressed")
Level = int | float
Box = list[float]


class _Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)


class Change(_Record):
    """An image on which the candidate did worse. Each list of boxes holds the largest few."""

    image: str
    command: str
    """The one that draws this case."""
    lost: int
    new_false: int
    lost_faces: list[Box]
    false_boxes: list[Box]
    old_boxes: list[Box]
    """With `new_boxes`: the detections near those."""
    new_boxes: list[Box]


class Group(_Record):
    """Recall among the faces that have one value of one attribute."""

    attribute: str
    value: str
    faces: int
    recall: float
    baseline: float | None = None


class Judged(_Record):
    """A level, or a curve with its metrics averaged over its levels."""

    detector: str
    distortion: str
    verdict: Verdict
    message: str = ""
    metrics: dict[str, float] = Field(default_factory=dict)
    baseline: dict[str, float] = Field(default_factory=dict)
    allowed: dict[str, float] = Field(default_factory=dict)
    errors: dict[str, float] = Field(default_factory=dict)
    """Standard errors of the paired differences."""
    worse: list[str] = Field(default_factory=list)
    better: list[str] = Field(default_factory=list)
    groups: list[Group] = Field(default_factory=list)

    @property
    def failed(self) -> bool:
        return self.verdict in FAILING


class LevelResult(Judged):
    level: Level
    spread: dict[str, float] = Field(default_factory=dict)
    unmet: list[str] = Field(default_factory=list)
    seconds_per_image: float | None = None
    lost: int = 0
    gained: int = 0
    new_false: int = 0
    changes: list[Change] = Field(default_factory=list)
    quality: list[tuple[float, int, int]] = Field(default_factory=list)
    """With a study, per image: NIQE, faces found, faces."""

    @property
    def case(self) -> Case:
        return Case(Curve(self.detector, self.distortion), self.level)


class AuprResult(LevelResult):
    model: str
    aupr: float | None

    @property
    def case(self) -> Case:
        return Case(Curve(self.detector, self.distortion, study=True), self.level)


class Axis(_Record):
    """What a report needs to know of a distortion."""

    levels: list[Level]
    unit: str
    neutral: Level
    lossless: bool
    logarithmic: bool


class DetectorInfo(_Record):
    identity: dict[str, Any]
    changes: list[str] = Field(default_factory=list)
    """Since the baseline."""
    z: float
    automatic: bool
    """Whether its tolerance on recall is "auto"."""


class Results(_Record):
    format: int = FORMAT
    config: str = ""
    """Its fingerprint."""
    shard: tuple[int, int] | None = None
    tests: int = 0
    """Level tests in the whole configured matrix."""
    updating: bool = False
    inferences: int = 0
    problems: list[str] = Field(default_factory=list)
    """Failures of the run as a whole."""
    notes: list[str] = Field(default_factory=list)
    dataset: dict[str, Any] = Field(default_factory=dict)
    order: list[str] = Field(default_factory=list)
    """The detectors as the config lists them."""
    detectors: dict[str, DetectorInfo] = Field(default_factory=dict)
    distortions: dict[str, Axis] = Field(default_factory=dict)
    levels: list[LevelResult] = Field(default_factory=list)
    curves: list[Judged] = Field(default_factory=list)
    aupr: list[AuprResult] = Field(default_factory=list)
    aupr_curves: list[Judged] = Field(default_factory=list)
    fitted_niqe: bool = False
    study_figures: list[Figure] = Field(default_factory=list)
    study_tables: list[Table] = Field(default_factory=list)

    @property
    def judged(self) -> list[Judged]:
        return [*self.levels, *self.curves, *self.aupr, *self.aupr_curves]

    @property
    def passed(self) -> bool:
        return not self.problems and not any(result.failed for result in self.judged)


def read_results(path: Path) -> Results:
    try:
        document = json.loads(read_text(path))
        if document["format"] > FORMAT:
            raise FacegateError(f"{path} has the newer format {document['format']}; upgrade facegate")
        if missing := Results.model_fields.keys() - document.keys():
            raise ValueError(f"it lacks {', '.join(sorted(missing))}")
        return Results.model_validate(document)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"
    except (ValueError, RecursionError) as error:
        cause = str(error)
    except (KeyError, TypeError):
        cause = "it has no format number"
    raise FacegateError(f"{path} is damaged, or is not facegate's results.json: {cause}")
