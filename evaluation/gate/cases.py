"""The cells of the matrix."""

from typing import NamedTuple

from ..files import slug


def plain_level(level: float) -> float:
    """Whole levels are ints, so that 10 and 10.0 have one name in ids and files."""
    return int(level) if level == int(level) else float(level)


class Curve(NamedTuple):
    detector: str
    """A detector's name, or with `study` a model's."""
    distortion: str
    study: bool = False

    @property
    def id(self) -> str:
        return f"{slug(self.detector)}-{slug(self.distortion)}"

    @property
    def file(self) -> str:
        """Its baseline, below the baselines folder. No detector's slug starts with an underscore."""
        return f"{'_study/' * self.study}{slug(self.detector)}/{slug(self.distortion)}.json"


class Case(NamedTuple):
    curve: Curve
    level: float

    @property
    def id(self) -> str:
        return f"{self.curve.id}-{self.level}"

    def __str__(self) -> str:
        distortion = self.curve.distortion
        where = "on clean images" if distortion == "clean" else f"under {distortion} {self.level}"
        return f"{self.curve.detector} {where}"
