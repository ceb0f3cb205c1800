"""The config's [gate] table."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from ...detectors.base import ConfigPath, Settings

GatedMetric = Literal["area_iou", "area_precision", "area_recall", "recall", "f1", "ap50", "aupr"]


def _check_tolerance(value: Any) -> Any:
    if value != "auto" and (type(value) not in (int, float) or not 0 <= value < 1):
        raise ValueError('it must be "auto" or a number from 0 to below 1, such as 0.02')
    return value


Tolerance = Annotated[Literal["auto"] | float, BeforeValidator(_check_tolerance)]


class Rule(Settings):
    """Applies wherever the keys that it gives match."""

    detector: str | None = None
    distortion: str | None = None

    def covers(self, detector: str, distortion: str) -> bool:
        return self.detector in (None, detector) and self.distortion in (None, distortion)


class Limit(Rule):
    metric: GatedMetric | None = None
    tolerance: Tolerance


class Requirement(Rule):
    level: float | None = None
    metric: Literal[GatedMetric, "precision", "false_positives_per_image"]
    at_least: float | None = None
    at_most: float | None = None


class GateConfig(Settings):
    tolerance: Tolerance = "auto"
    limits: list[Limit] = Field(default_factory=list)
    require: list[Requirement] = Field(default_factory=list)
    seed: int = 0
    baselines: ConfigPath = Field(default="baselines", validate_default=True)  # pyright: ignore[reportAssignmentType]
    time_limit: float | None = Field(default=None, gt=0)
    """Seconds that a detector may take for one image."""
    cache_mb: float = Field(default=1000, gt=0)

    def tolerance_for(self, detector: str, distortion: str, metric: str) -> Literal["auto"] | float:
        """That of the limit which names the most. Among equals the smallest number wins."""

        def precedence(limit: Limit) -> tuple[int, float]:
            unnamed = [limit.detector, limit.distortion, limit.metric].count(None)
            return unnamed, 1 if limit.tolerance == "auto" else limit.tolerance

        matching = [
            limit
            for limit in self.limits
            if limit.covers(detector, distortion) and limit.metric in (None, metric)
        ]
        return min(matching, key=precedence).tolerance if matching else self.tolerance
