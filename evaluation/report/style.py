"""Colours, markers and ticks that the plots and the page share."""

import math
from collections.abc import Iterable

from ..chart import Figure, Panel

COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#444444")
"""Okabe and Ito's palette for colour-blind readers. Markers differ too."""
MARKERS = ("o", "s", "^", "D", "v")
FAILED = "#000000"


def assign_styles(figures: Iterable[Figure]) -> dict[str, tuple[str, str]]:
    """A colour and a marker for each label. A new label avoids the colours that its figure already has."""
    styles: dict[str, tuple[str, str]] = {}
    for figure in figures:
        labels = dict.fromkeys(line.label for panel in figure.panels for line in panel.series)
        for label in labels:
            if label not in styles:
                taken = [styles[other][0] for other in labels if other in styles]
                styles[label] = min(COLOURS, key=taken.count), MARKERS[len(styles) % len(MARKERS)]
    return styles


def round_ticks(low: float, high: float) -> list[float]:
    """About five round values between two limits."""
    rough = (high - low) / 5.6
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 2.5, 5, 10) if power * factor >= rough)
    return [
        round(step * at, 10) for at in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    ]


def x_axis(panel: Panel) -> tuple[float, float, list[float], bool]:
    """Limits, ticks in real units, and whether it is logarithmic."""
    values = [x for line in panel.series for x in line.x] or [0, 1]
    low, high = min(values), max(values)
    if panel.logarithmic and low > 0 and high / low > 3:
        decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        factors = (1, 1.5, 2, 3, 5, 7) if high / low < 15 else (1, 2, 5) if high / low < 300 else (1,)
        margin = (high / low) ** 0.04
        low, high = low / margin, high * margin
        ticks = [float(f"{factor}e{decade}") for decade in decades for factor in factors]
        return low, high, [tick for tick in ticks if low <= tick <= high], True
    margin = (high - low) * 0.04 or abs(low) * 0.1 or 1
    return low - margin, high + margin, round_ticks(low - margin, high + margin), False


def y_axis(panel: Panel) -> tuple[float, float, list[float]]:
    low, high = panel.y_range or (0, max((y for line in panel.series for y in line.y), default=0) * 1.1 or 1)
    margin = (high - low) * 0.03
    return low - margin, high + margin, round_ticks(low, high)
