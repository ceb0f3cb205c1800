"""The config's [gate] table."""

import math
import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from ...detectors.base import ConfigPath, Settings
from .cases import Case
from .metrics import RECALL_GAP, Match


def group_name(attribute: str, value: str) -> str:
    """As in "lighting: night". Letter case and spacing do not tell groups apart."""
    return f"{fold(attribute)}: {fold(value)}"


def fold(text: str) -> str:
    return " ".join(text.casefold().split())


def _check_group(text: str) -> str:
    parts = re.fullmatch(r"(.+?)(?::\s|=)(.+)", text) or re.fullmatch(r"(.+?):(.+)", text)
    if not parts:
        raise ValueError('it must read "attribute: value", such as "face height: under 16 px"')
    return group_name(parts[1], parts[2])


def _check_tolerance(value: Any) -> Any:
    if value in ("auto", "watch"):
        return value
    if type(value) not in (int, float) or not 0 <= value < math.inf:
        raise ValueError('it must be "auto", "watch" or a number from 0 up, such as 0.02')
    return float(value)


def _check_fraction(value: Any) -> Any:
    if isinstance(value, float) and value >= 1:
        raise ValueError(f"{FRACTION_ADVICE}, such as 0.02")
    return value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


FRACTION_ADVICE = 'it must be "auto", "watch" or a number from 0 to below 1'
Tolerance = Annotated[Literal["auto", "watch"] | float, BeforeValidator(_check_tolerance)]
Levels = Annotated[list[float], BeforeValidator(_as_list), Field(min_length=1)]


class Rule(Settings):
    """Applies wherever the keys that it gives match."""

    detector: str | None = None
    distortion: str | None = None
    level: Levels | None = None
    group: Annotated[str, AfterValidator(_check_group)] | None = None

    def covers(self, case: Case) -> bool:
        return (
            self.detector in (None, case.curve.detector)
            and self.distortion in (None, case.curve.distortion)
            and (self.level is None or case.level in self.level)
        )


class Limit(Rule):
    metric: str | None = None
    tolerance: Tolerance


class Requirement(Rule):
    metric: str
    at_least: float | None = None
    at_most: float | None = None
    confidence: float | None = Field(default=None, ge=0.5, lt=1)
    """With it, the bound has to meet the requirement, and not just the estimate."""
    attribute: Annotated[str, AfterValidator(fold)] | None = None
    """The one whose groups a `RECALL_GAP` is between."""

    @property
    def measured(self) -> str:
        """The metric that it rests on."""
        return "recall" if self.metric == RECALL_GAP else self.metric


class Tolerances(Settings):
    tolerance: Annotated[Tolerance, AfterValidator(_check_fraction)] = "auto"
    limits: list[Limit] = Field(default_factory=list)

    def limits_for(self, case: Case, metric: str, group: str = "") -> list[Limit]:
        """Those that match, by how much they name and among equals the strictest first; then `tolerance`."""

        def precedence(limit: Limit) -> tuple[int, bool, float]:
            unnamed = [limit.detector, limit.distortion, limit.level, limit.metric].count(None)
            number = limit.tolerance if isinstance(limit.tolerance, float) else math.inf
            return unnamed, limit.tolerance == "watch", number

        matching = [
            limit
            for limit in self.limits
            if limit.covers(case) and limit.metric in (None, metric) and limit.group in (None, group)
        ]
        return [*sorted(matching, key=precedence), Limit(tolerance=self.tolerance)]


class GateConfig(Tolerances):
    require: list[Requirement] = Field(default_factory=list)
    match: Match = "iou"
    working_recall: float | None = Field(default=None, gt=0, lt=1)
    """What the working range is held to, in place of a share of the clean recall."""
    seed: int = 0
    baselines: ConfigPath = Field(default="baselines", validate_default=True)  # pyright: ignore[reportAssignmentType]
    time_limit: float | None = Field(default=None, gt=0)
    """Seconds that a detector may take for one image."""
    cache_mb: float = Field(default=1000, gt=0)
