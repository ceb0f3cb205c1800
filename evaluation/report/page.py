"""index.html: one file, with no script and nothing to fetch."""

import math
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..chart import Panel
from ..gate.results import GroupRecall
from ..metrics import AREA_METRICS
from .escaping import cell_text
from .overview import METRIC_NAMES, Overview
from .pictures import Pictures
from .style import assign_styles, x_axis, y_axis
from .wording import blindness_sentences, title, verdict_sentences

MARKED_GROUP_DROP = 0.02


class Frame:
    """A panel's values -> the coordinates of its SVG. Panels are drawn one by one so that they can wrap."""

    left, right, top, bottom = 44, 332, 8, 196

    def __init__(self, panel: Panel) -> None:
        self.horizontal, self.vertical = x_axis(panel), y_axis(panel)

    def x(self, value: float) -> float:
        low, high, _, logarithmic = self.horizontal
        share = math.log(value / low, high / low) if logarithmic else (value - low) / (high - low)
        return round(self.left + share * (self.right - self.left), 1)

    def y(self, value: float) -> float:
        low, high, _ = self.vertical
        return round(self.bottom - min(max((value - low) / (high - low), 0), 1) * (self.bottom - self.top), 1)

    def points(self, xs: list[float], ys: list[float], spread: list[float] | None = None) -> str:
        """A line, or with `spread` the outline of the band around it."""
        pairs = list(zip(xs, ys, strict=True))
        if spread:
            edges = [[(x, y + sign * s) for (x, y), s in zip(pairs, spread, strict=True)] for sign in (1, -1)]
            pairs = edges[0] + edges[1][::-1]
        return " ".join(f"{self.x(x)},{self.y(y)}" for x, y in pairs)


def _group_grids(overview: Overview) -> dict[str, tuple[list[str], list[tuple[GroupRecall, ...]]]]:
    """Per detector: its distortions, and for each group of faces a row across them."""
    grids = {}
    for name in overview.results.detectors:
        curves = [curve for curve in overview.results.curves if curve.detector == name and curve.groups]
        if curves:
            rows = list(zip(*(curve.groups for curve in curves), strict=True))
            grids[name] = [curve.distortion for curve in curves], rows
    return grids


def render_page(overview: Overview, pictures: Pictures) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["cell"] = cell_text
    results = overview.results
    figures = [
        overview.sensitivity(name, (*AREA_METRICS, "recall", "f1", "ap50")) for name in overview.plotted
    ]
    environment.globals.update(Frame=Frame, styles=assign_styles([*figures, *overview.study_figures]))
    return environment.get_template("index.html").render(
        overview=overview,
        results=results,
        title=title(overview),
        sentences=verdict_sentences(overview),
        notes=[*blindness_sentences(overview), *results.notes],
        numbers={level.case: number for number, level in enumerate(results.levels)},
        figures=figures,
        pictures=pictures,
        group_grids=_group_grids(overview),
        marked_drop=MARKED_GROUP_DROP,
        metric_names=METRIC_NAMES,
    )
