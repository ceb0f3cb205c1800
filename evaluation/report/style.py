"""The colours, markers and ticks of the figures."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from ..chart import Figure, Panel

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c8c8c")
"""Okabe and Ito's palette for colour-blind readers, with a grey that shows on dark too."""
MARKERS = ("o", "s", "^", "D", "P")
INK, GRID = "#1c2128", "#d8dee4"
ON_THE_PAGE = {INK: "currentColor", GRID: "var(--rule)", COLOURS[0]: "var(--blue)"}
"""The page swaps these for its own, which follow dark mode."""


class Style(NamedTuple):
    colour: str
    marker: str


class Scale(NamedTuple):
    low: float
    high: float
    ticks: list[float]
    logarithmic: bool = False


def assign_styles(figures: Iterable[Figure]) -> dict[str, Style]:
    """One for each label throughout a report. Labels that share any figure get different colours."""
    neighbours: dict[str, set[str]] = {}
    for figure in figures:
        labels = dict.fromkeys(line.label for panel in figure.panels for line in panel.series)
        for label in labels:
            neighbours.setdefault(label, set()).update(labels)
    styles: dict[str, Style] = {}
    for label, others in neighbours.items():
        taken = [styles[other].colour for other in others if other in styles]
        styles[label] = Style(min(COLOURS, key=taken.count), MARKERS[len(styles) % len(MARKERS)])
    return styles


def x_axis(panel: Panel) -> Scale:
    values = panel.x_range or [x for line in panel.series for x in line.x] or [0, 1]
    low, high = min(values), max(values)
    if not (panel.logarithmic and low > 0 and high / low > 3):
        margin = (high - low) * 0.04 or abs(low) * 0.1 or 1
        return Scale(low - margin, high + margin, _round_ticks(low - margin, high + margin))
    if high / low < 15:
        factors = 1, 1.5, 2, 3, 5, 7
    elif high / low < 300:
        factors = 1, 2, 5
    else:
        factors = (1,)
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    margin = (high / low) ** 0.04
    low, high = low / margin, high * margin
    ticks = [float(f"{factor}e{decade}") for decade in decades for factor in factors]
    return Scale(low, high, [tick for tick in ticks if low <= tick <= high], logarithmic=True)


def y_axis(panel: Panel) -> Scale:
    highest = max((y for line in panel.series for y in line.y), default=0)
    low, high = panel.y_range or (0, highest * 1.1 or 1)
    margin = (high - low) * 0.03
    return Scale(low - margin, high + margin, _round_ticks(low, high))


def _round_ticks(low: float, high: float) -> list[float]:
    """About five round values between two limits."""
    rough = (high - low) / 5.6
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 2.5, 5, 10) if power * factor >= rough)
    first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
    return [round(step * count, 10) for count in range(first, last + 1)]
