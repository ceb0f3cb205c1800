"""The config's [gate] table."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from ...detectors.base import ConfigPath, Settings
from .cases import Case

FALSE_BOXES = "false_positives_per_image"
SPEED = "ms_per_image"
"""Only a requirement can name it."""
DETECTOR_METRICS = (
    "area_iou",
    "area_precision",
    "area_recall",
    "precision",
    "recall",
    "f1",
    "ap50",
    FALSE_BOXES,
)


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
    if value != "auto" and (type(value) not in (int, float) or not 0 <= value < float("inf")):
        raise ValueError('it must be "auto" or a number from 0 up, such as 0.02')
    return value if value == "auto" else float(value)


def _check_fraction(value: Any) -> Any:
    if value != "auto" and value >= 1:
        raise ValueError('it must be "auto" or a number from 0 to below 1, such as 0.02')
    return value


Tolerance = Annotated[Literal["auto"] | float, BeforeValidator(_check_tolerance)]


class Rule(Settings):
    """Applies wherever the keys that it gives match."""

    detector: str | None = None
    distortion: str | None = None
    level: float | None = None
    group: Annotated[str, AfterValidator(_check_group)] | None = None

    def covers(self, case: Case) -> bool:
        return (
            self.detector in (None, case.curve.detector)
            and self.distortion in (None, case.curve.distortion)
            and self.level in (None, case.level)
        )


class Limit(Rule):
    metric: str | None = None
    tolerance: Tolerance


class Requirement(Rule):
    metric: str
    at_least: float | None = None
    at_most: float | None = None


class Tolerances(Settings):
    tolerance: Annotated[Tolerance, AfterValidator(_check_fraction)] = "auto"
    limits: list[Limit] = Field(default_factory=list)

    def limits_for(self, case: Case, metric: str, group: str = "") -> list[Limit]:
        """Those that match, by how much they name and among equals the smallest first; then `tolerance`."""

        def precedence(limit: Limit) -> tuple[int, float]:
            unnamed = [limit.detector, limit.distortion, limit.level, limit.metric].count(None)
            return unnamed, float("inf") if limit.tolerance == "auto" else limit.tolerance

        matching = [
            limit
            for limit in self.limits
            if limit.covers(case) and limit.metric in (None, metric) and limit.group in (None, group)
        ]
        return [*sorted(matching, key=precedence), Limit(tolerance=self.tolerance)]


class GateConfig(Tolerances):
    require: list[Requirement] = Field(default_factory=list)
    seed: int = 0
    baselines: ConfigPath = Field(default="baselines", validate_default=True)  # pyright: ignore[reportAssignmentType]
    time_limit: float | None = Field(default=None, gt=0)
    """Seconds that a detector may take for one image."""
    cache_mb: float = Field(default=1000, gt=0)
