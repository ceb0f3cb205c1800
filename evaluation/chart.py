"""Figures and tables as plain data. The report draws them in each of its formats."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Series:
    """One line. Series with the same label have the same colour throughout a report."""

    label: str
    x: Sequence[float]
    y: Sequence[float]
    spread: Sequence[float] = ()
    """Drawn as y ± spread: a band, or error bars where the panel asks for them."""
    baseline: bool = False
    """Drawn faintly, behind the others."""
    failed: Sequence[float] = ()
    """The x values to mark as failed."""
    breaks: Sequence[float] = ()
    """The x values to mark as breaking points."""
    operating_point: bool = False
    """Whether only its last point is marked."""


@dataclass(frozen=True)
class Panel:
    x_label: str
    y_label: str
    series: Sequence[Series]
    logarithmic: bool = False
    """Of the x axis."""
    y_range: tuple[float, float] | None = (0, 1)
    error_bars: bool = False
    x_range: tuple[float, float] | None = None
    percent: tuple[bool, bool] = False, False
    """Whether the x axis, and the y axis, has shares that are written as percentages."""


@dataclass(frozen=True)
class Figure:
    """Panels side by side. `name` is the stem of its files."""

    name: str
    title: str
    panels: Sequence[Panel]
    note: str = ""


@dataclass(frozen=True)
class Table:
    """Floats are shown to three decimals, and None as a dash. `name` is the stem of its CSV file."""

    name: str
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | float | None]]
    note: str = ""
