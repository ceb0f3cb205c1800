"""Figures, drawn by matplotlib. The files and the page all come from here."""

import io
import math
import warnings
from collections.abc import Mapping
from textwrap import fill
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D

from ..chart import Figure, Panel, Series
from ..phrases import one_line
from .raster import POINTS_PER_INCH, png_of
from .style import GRID, INK, Style, x_axis, y_axis

_SETTINGS = {
    "font.size": 9,
    "text.parse_math": False,  # users' names may hold dollar signs
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "facegate",
    "savefig.bbox": None,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "text.color": INK,
}
_PANEL_WIDTH, _PANEL_HEIGHT, _TITLE_HEIGHT = 3.7, 2.8, 0.4
"""In inches, as are all the lengths here."""
_PANELS_PER_ROW = 3
_BREAK: dict[str, Any] = {"marker": "v", "markersize": 8, "linestyle": ""}
_CROSS: dict[str, Any] = {"color": INK, "marker": "x", "linestyle": ""}


class Drawing(NamedTuple):
    png: bytes
    svg: str
    panels: list[tuple[float, float, float, float]]
    """Where each lies in the SVG: left, top, width and height."""


def draw(figure: Figure, styles: Mapping[str, Style]) -> Drawing:
    """The layout is fixed, since measuring it would take as long as drawing."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_SETTINGS)  # pyright: ignore[reportArgumentType, reportCallIssue]
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        columns = min(len(figure.panels), _PANELS_PER_ROW)
        width = _PANEL_WIDTH * max(columns, 1.6)
        entries = _legend(figure, styles)
        legend_columns = max(1, int(width / (0.6 + 0.07 * max(map(len, entries), default=0))))
        note = fill(one_line(figure.note), int(width * 17))
        note_height = 0.14 * len(note.splitlines())
        height = _TITLE_HEIGHT + _PANEL_HEIGHT * math.ceil(len(figure.panels) / columns)
        height += 0.2 + 0.2 * math.ceil(len(entries) / legend_columns) + note_height

        canvas = Canvas(figsize=(width, height), dpi=100)
        canvas.text(0.5, 1 - 0.27 / height, one_line(figure.title), ha="center", size=11)
        canvas.text(0.5, 0.04 / height, note, ha="center", va="bottom", size=7.5)
        places = []
        for index, panel in enumerate(figure.panels):
            row, column = divmod(index, columns)
            left = (width - columns * _PANEL_WIDTH) / 2 + column * _PANEL_WIDTH
            top = _TITLE_HEIGHT + row * _PANEL_HEIGHT
            places.append(tuple(POINTS_PER_INCH * side for side in (left, top, _PANEL_WIDTH, _PANEL_HEIGHT)))
            inner = np.array(
                [left + 0.6, height - top - _PANEL_HEIGHT + 0.5, _PANEL_WIDTH - 0.75, _PANEL_HEIGHT - 0.6]
            )
            _draw_panel(canvas.add_axes(tuple(inner / (width, height, width, height))), panel, styles)
        if entries:
            anchor = 0.5, note_height / height
            canvas.legend(
                entries.values(),
                entries,
                loc="lower center",
                bbox_to_anchor=anchor,
                ncols=legend_columns,
                frameon=False,
            )

        png, svg = png_of(canvas), io.StringIO()
        canvas.savefig(svg, format="svg", metadata={"Date": None})
    return Drawing(png, svg.getvalue(), places)


def _legend(figure: Figure, styles: Mapping[str, Style]) -> dict[str, Line2D]:
    lines = [line for panel in figure.panels for line in panel.series]
    entries, live = {}, {line.label for line in lines if not line.baseline}
    for line in lines:
        style = styles[line.label]
        look: dict[str, Any] = {"marker": style.marker} if line.label in live else {"linestyle": "--"}
        # The space keeps matplotlib from hiding a name that starts with an underscore.
        entries[f" {one_line(line.label)[:60]}"] = Line2D([], [], color=style.colour, markersize=4, **look)
    if any(line.baseline and line.label in live for line in lines):
        entries["baseline"] = Line2D([], [], color="grey", linestyle="--")
    if any(line.failed for line in lines):
        entries["failed on this metric"] = Line2D([], [], **_CROSS)
    if any(line.breaks for line in lines):
        entries["breaking point"] = Line2D([], [], color="grey", **_BREAK)
    return entries


def _draw_panel(axes: Axes, panel: Panel, styles: Mapping[str, Style]) -> None:
    _draw_frame(axes, panel)
    for line in panel.series:
        _draw_series(axes, line, styles[line.label], error_bars=panel.error_bars)


def _draw_frame(axes: Axes, panel: Panel) -> None:
    """As plain lines and text, since matplotlib's own ticks take longer to draw than all the rest."""
    x, y = x_axis(panel), y_axis(panel)
    axes.set_axis_off()
    if x.logarithmic:
        axes.set_xscale("log")
    axes.set(xlim=(x.low, x.high), ylim=(y.low, y.high))
    axes.set_title("", y=1)  # a given position spares the search for one
    upright = [((at, y.low), (at, y.high)) for at in (x.low, *x.ticks, x.high)]
    level = [((x.low, at), (x.high, at)) for at in (y.low, *y.ticks, y.high)]
    grid = LineCollection(upright + level, colors=GRID, linewidths=0.6, zorder=0, clip_on=False)
    axes.add_collection(grid, autolim=False)
    for at in x.ticks:
        axes.text(
            at,
            -0.03,
            _tick(at, panel.percent[0]),
            transform=axes.get_xaxis_transform(),
            ha="center",
            va="top",
        )
    for at in y.ticks:
        axes.text(
            -0.025,
            at,
            _tick(at, panel.percent[1]),
            transform=axes.get_yaxis_transform(),
            ha="right",
            va="center",
        )
    axes.text(0.5, -0.12, one_line(panel.x_label), transform=axes.transAxes, ha="center", va="top")
    axes.text(-0.145, 0.5, panel.y_label, transform=axes.transAxes, ha="right", va="center", rotation=90)


def _tick(value: float, is_percentage: bool) -> str:
    return f"{100 * value:g}%" if is_percentage else f"{value:g}"


def _draw_series(axes: Axes, line: Series, style: Style, *, error_bars: bool) -> None:
    x, y, spread, colour = np.array(line.x), np.array(line.y), np.array(line.spread), style.colour
    if line.baseline:
        axes.plot(x, y, color=colour, linestyle="--", linewidth=1.2, zorder=1.5)
    else:
        axes.plot(
            x,
            y,
            color=colour,
            marker="" if line.operating_point else style.marker,
            markersize=3,
            linewidth=1.4,
        )
    if spread.any() and (error_bars or len(x) == 1):
        axes.vlines(x, y - spread, y + spread, color=colour, linewidth=0.9)
    elif spread.any():
        axes.fill_between(x, y - spread, y + spread, color=colour, alpha=0.16, linewidth=0)
    face = "none" if line.baseline else colour
    if line.operating_point:
        axes.plot(x[-1:], y[-1:], color=colour, marker="o", markersize=7, markerfacecolor=face)
    if line.breaks:
        broken = np.isin(x, line.breaks)
        axes.plot(x[broken], y[broken] + 0.06, color=colour, markerfacecolor=face, **_BREAK)
    if line.failed:
        failed = np.isin(x, line.failed)
        axes.plot(x[failed], y[failed], zorder=3, **_CROSS)
