"""results.json: all that a report needs, apart from the pictures. Fields may be added, and never renamed."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError, model_validator

from ..chart import Figure, Table
from ..config import Case, Curve
from ..errors import FacegateError
from ..files import read_text
from .profiles import Box, Level, Profile
from .records import Record

FORMAT = 1
Verdict = Literal[
    "pass",
    "improved",
    "regressed",
    "inconclusive",
    "not_comparable",
    "no_baseline",
    "error",
    "recorded",
    "skipped",
]
FAILING: tuple[Verdict, ...] = ("error", "not_comparable", "regressed", "inconclusive", "no_baseline")
"""Of several, the first stands for all."""
Reason = Literal["limit", "beyond chance", "beyond margin", "collapse", "one-sided", "blind images"]
"""Only stored results have the last."""
DoubtCause = Literal[
    "few images", "few units", "left out", "missed", "added", "drawn apart", "points apart", "other points"
]


def worst_verdict(verdicts: Iterable[Verdict]) -> Verdict:
    present = set(verdicts)
    order: tuple[Verdict, ...] = (*FAILING, "skipped", "recorded", "improved", "pass")
    for verdict in order:
        if verdict in present:
            return verdict
    return "skipped"


class WorseImage(Record):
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
    old_scores: list[float] = Field(default_factory=list)
    new_scores: list[float] = Field(default_factory=list)
    moved_faces: list[Box] = Field(default_factory=list)
    """Those whose points got worse."""
    old_points: list[list[tuple[float, float]]] = Field(default_factory=list)
    """With `new_points`, if a face's points got worse: those of each of the detections."""
    new_points: list[list[tuple[float, float]]] = Field(default_factory=list)
    focus: list[Box] | None = None
    """What a close-up without labels was cropped about."""
    disputed: bool = False
    """If so, lost faces are those that only the reference finds, and false boxes only the candidate's."""


class UnlabelledBox(Record):
    """One that both models are sure of on a clean image, and that the labels lack."""

    image: str
    size: tuple[int, int]
    box: Box
    scores: tuple[float, float]


class GroupRecall(Record):
    """Recall among the faces that have one value of one attribute."""

    attribute: str
    value: str
    faces: int
    recall: float
    baseline: float | None = None
    interval: tuple[float, float] | None = None
    """Of `recall`, with 95% confidence."""
    too_small: bool = False
    """Whether it is on too few images for a loss to be told from chance."""
    everyone: bool = False
    """Whether it holds all the faces."""


class Finding(Record):
    """A drop that is more than was allowed."""

    distortion: str | None
    """None for the mean over the whole matrix."""
    level: Level | None
    """None for the mean over a curve."""
    metric: str
    group: str
    """Empty for all faces."""
    baseline: float
    now: float
    allowed: float
    reason: Reason
    anchor: bool = False
    """Whether `baseline` is the anchor's figure. Against the baseline itself, the drop is allowed."""


class Doubt(Record):
    """Why a large drop cannot be ruled out."""

    distortion: str
    metric: str
    drop: float
    bound: float
    """The drop that is still possible. For a cause that is no lack of images, its share."""
    images_needed: int | None
    """None where more images would not help."""
    cause: DoubtCause = "few images"

    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """Results without `cause` knew one doubt that more images would not settle."""
        return {"cause": "missed"} | fields if fields.get("images_needed") is None else fields


class Margin(Record):
    """What a release was allowed for the differences between retrains."""

    source: Literal["default", "calibrated"]
    gained: float
    """The faces that only the candidate finds, as a share of those that the baseline finds."""
    share: float
    """Of a retrain's full margin, on average over the levels."""


class Explanation(Record):
    """What the detections tell of why the candidate differs."""

    threshold: Literal["raised", "lowered"] | None
    """Set if it is the baseline's model at another score threshold."""
    matching_threshold: float | None
    """The one at which it would give the baseline's boxes, if that can be told."""
    other_scale: bool
    recall_at_equal_false_boxes: tuple[float, float]
    """The baseline's and the candidate's, over the whole matrix."""
    interval: tuple[float, float] | None = None
    """Of the change in that recall, with 95% confidence."""

    @property
    def model_is_worse(self) -> bool:
        return not self.threshold and self.interval is not None and self.interval[1] < 0


class Overall(Record):
    """The change in recall, as a mean over the whole matrix."""

    change: float
    interval: tuple[float, float] | None
    """With 95% confidence. One image gives none."""
    better: bool
    """Whether it surely rose, and not through a lower threshold, more false boxes or fewer clean faces."""


class Judged(Record):
    """The outcome of one test."""

    detector: str
    verdict: Verdict
    message: str = ""
    metrics: dict[str, float] = Field(default_factory=dict)
    """Where there is a `baseline`, both are over the images that were compared."""
    baseline: dict[str, float] = Field(default_factory=dict)
    findings: list[Finding] = Field(default_factory=list)
    watched: list[Finding] = Field(default_factory=list)
    """The drops that would have failed, had their tolerance not been "watch"."""
    unmet: list[str] = Field(default_factory=list)
    """The requirements that it misses."""
    drift: dict[str, float] = Field(default_factory=dict)
    """Per metric, its change since the anchor, where that is another model than the baseline."""
    advice: str = ""
    """What to do, where it could not be compared. `message` ends with it."""
    groups: list[GroupRecall] = Field(default_factory=list)
    lost: int = 0
    """Faces that the baseline found and the candidate did not, summed over the levels."""
    gained: int = 0

    @property
    def failed(self) -> bool:
        return self.verdict in FAILING


class CurveResult(Judged):
    """Its metrics are means over its levels."""

    distortion: str
    allowed: dict[str, float] = Field(default_factory=dict)
    errors: dict[str, float] = Field(default_factory=dict)
    """Standard errors of the paired differences."""
    limited: list[str] = Field(default_factory=list)
    """The metrics whose allowed drop is a number from the config."""
    worse: list[str] = Field(default_factory=list)
    better: list[str] = Field(default_factory=list)


class LevelResult(CurveResult):
    level: Level
    images: int | None = None
    """How many it ran on. On fewer than all, as in a quick run, its metrics are estimates."""
    spread: dict[str, float] = Field(default_factory=dict)
    seconds_per_image: float | None = None
    new_false: int = 0
    changes: list[WorseImage] = Field(default_factory=list)
    unlabelled: list[UnlabelledBox] = Field(default_factory=list)
    precision_recall: tuple[list[tuple[float, float]], list[tuple[float, float]]] | None = None
    """On clean images: points of recall and precision as the threshold falls, before and now."""
    quality: list[tuple[float, int, int]] = Field(default_factory=list)
    """Per image, if an add-on rates the images: its rating, the faces found, and the faces."""

    @property
    def case(self) -> Case:
        return Case(Curve(self.detector, self.distortion), self.level)


class ReleaseResult(Judged):
    """A detector as a whole. It fails if any of its tests does. Its metrics are means over all its levels."""

    cause: Literal["threshold"] | None = None
    overall: Overall | None = None
    explanation: Explanation | None = None
    doubts: list[Doubt] = Field(default_factory=list)
    disputed: tuple[int, int] | None = None
    """Without labels: how many faces only the baseline finds on clean images, and only the candidate."""
    recall_bound: float | None = None
    """With 95% confidence, the most that recall fell on any curve."""
    margin: Margin | None = None
    point_gap: float | None = None
    """Without landmark labels: how far the two models' points lie apart on clean images."""


class Timing(Record):
    """On one thread, in turns with the other models."""

    detector: str
    median_ms: float
    p95_ms: float
    ratio: float
    """To the first model's time, as the median over the images."""
    ratio_interval: tuple[float, float]


class Place(Record):
    """In a ranking of models."""

    detector: str
    recall: float
    """The mean over the levels, with each model's threshold raised until it has `false_boxes` per image."""
    false_boxes: float
    ahead_of: list[str]
    """The models that it leads by more than chance."""
    picked: bool = False
    """The first model is, unless another is surely ahead of it. Of those, the one that finds the most is."""


class AuprResult(LevelResult):
    model: str
    aupr: float | None


class Axis(Record):
    """What a report needs to know of a distortion."""

    levels: list[Level]
    unit: str
    neutral: Level
    lossless: bool
    logarithmic: bool


class Probe(Record):
    """A detector's boxes on one image, by which two machines can be shown to have run the same model."""

    distortion: str
    level: Level
    image: str
    boxes: list[Box]


class DetectorInfo(Record):
    identity: dict[str, Any]
    changes: list[str] = Field(default_factory=list)
    """Since the baseline."""
    z: float
    """How many standard deviations a level may drop."""
    automatic: bool
    """Whether its tolerance on recall is "auto"."""
    probes: list[Probe] = Field(default_factory=list)


class Results(Record):
    """True if the run passed, so that `assert run_gate(...)` does what it says."""

    format: int = FORMAT
    config: str = ""
    """Its fingerprint."""
    config_option: str = ""
    """See `Config.option`."""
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
    curves: list[CurveResult] = Field(default_factory=list)
    releases: list[ReleaseResult] = Field(default_factory=list)
    evidence: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """In a shard, per detector, what `facegate report` needs to judge its release."""
    quick: bool = False
    labelled: bool = True
    """Without labels, every metric is an agreement with the faces that both models find on clean images."""
    reference: str | None = None
    """The model that stood for the baseline in `facegate compare`."""
    timings: list[Timing] = Field(default_factory=list)
    ranking: list[Place] = Field(default_factory=list)
    profiles: list[Profile] = Field(default_factory=list)
    # An add-on fills the rest.
    aupr: list[AuprResult] = Field(default_factory=list)
    aupr_curves: list[CurveResult] = Field(default_factory=list)
    fitted_niqe: bool = False
    study_conclusion: str = ""
    study_figures: list[Figure] = Field(default_factory=list)
    study_tables: list[Table] = Field(default_factory=list)

    @property
    def judged(self) -> list[Judged]:
        return [*self.levels, *self.curves, *self.releases, *self.aupr, *self.aupr_curves]

    @property
    def levels_run(self) -> int:
        return len(self.levels) + len(self.aupr)

    @property
    def passed(self) -> bool:
        return not self.problems and not any(result.failed for result in self.judged)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        """Short, as a failed `assert` prints it."""
        causes = [*self.problems, *(row.message for row in (*self.releases, *self.judged) if row.failed)]
        return f"<Results: failed: {causes[0]}>" if causes else "<Results: passed>"

    def settled(self) -> Results:
        """With what each release's test found entered at the level or curve where it happened."""
        releases = {release.detector: release for release in self.releases if release.failed}
        return self.model_copy(
            update={
                "levels": [_blamed(row, row.level, releases.get(row.detector)) for row in self.levels],
                "curves": [_blamed(row, None, releases.get(row.detector)) for row in self.curves],
            }
        )

    def with_problems(self, *problems: str) -> Results:
        return self.model_copy(update={"problems": list(dict.fromkeys([*self.problems, *problems]))})


def _blamed[Row: CurveResult](row: Row, level: Level | None, release: ReleaseResult | None) -> Row:
    if release is None:
        return row
    place = row.distortion, level
    findings = [
        one for one in release.findings if (one.distortion, one.level) == place and one not in row.findings
    ]
    update: dict[str, Any] = {}
    if findings:
        update["findings"] = row.findings + findings
        update["worse"] = list(dict.fromkeys(row.worse + [finding.metric for finding in findings]))
    doubted = release.verdict == "inconclusive" and any(
        (one.distortion, None) == place for one in release.doubts
    )
    if (findings or doubted) and not row.failed:
        update |= {"verdict": "regressed" if findings else "inconclusive", "message": release.message}
    return row.model_copy(update=update) if update else row


_ADDED_FIELDS = {
    "releases",
    "evidence",
    "quick",
    "labelled",
    "reference",
    "timings",
    "ranking",
    "profiles",
    "config_option",
    "study_conclusion",
}
"""The first release did not write these."""


def read_results(path: Path) -> Results:
    try:
        document = json.loads(read_text(path))
        if document["format"] > FORMAT:
            raise FacegateError(f"{path} has the newer format {document['format']}; upgrade facegate")
        if missing := Results.model_fields.keys() - _ADDED_FIELDS - document.keys():
            raise ValueError(f"it lacks {', '.join(sorted(missing))}")
        return Results.model_validate(document).settled()
    except ValidationError as error:
        problem = error.errors()[0]
        cause = f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"
    except (ValueError, RecursionError) as error:
        cause = str(error)
    except KeyError, TypeError:
        cause = "it has no format number"
    raise FacegateError(f"{path} is damaged, or is not facegate's results.json: {cause}")
