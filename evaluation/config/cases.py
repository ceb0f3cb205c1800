"""The cells of the matrix."""

from typing import NamedTuple

from ..files import slug


def plain_level(level: float) -> float:
    """Whole levels are ints, so that 10 and 10.0 have one name in ids and files."""
    return int(level) if level == int(level) else float(level)


class Curve(NamedTuple):
    """One detector under one distortion."""

    detector: str
    distortion: str
    addon: str = ""
    """If an add-on measures this curve, its name. `detector` is then one of its models."""

    @property
    def id(self) -> str:
        return f"{slug(self.detector)}-{slug(self.distortion)}"

    @property
    def file(self) -> str:
        """Its baseline, below the baselines folder. No detector's slug starts with an underscore."""
        file = f"{slug(self.detector)}/{slug(self.distortion)}.json"
        return f"_{self.addon}/{file}" if self.addon else file

    def __str__(self) -> str:
        if self.distortion == "clean":
            return f"{self.detector} on clean images"
        return f"{self.detector} under {self.distortion}"


class Case(NamedTuple):
    """One level of a curve."""

    curve: Curve
    level: int | float

    @property
    def id(self) -> str:
        return f"{self.curve.id}-{self.level}"

    def __str__(self) -> str:
        if self.curve.distortion == "clean":
            return str(self.curve)
        return f"{self.curve} {self.level}"
