"""Figures as PNG and SVG files."""

import io
import warnings
from collections.abc import Mapping
from textwrap import fill

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D
from PIL import Image

from ..chart import Figure, Panel
from .escaping import one_line
from .style import FAILED, x_axis, y_axis

_SETTINGS = {
    "font.size": 9,
    "text.parse_math": False,  # users' names may hold dollar signs
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "facegate",
    "savefig.bbox": None,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
}
_PANEL_INCHES = 3.9
Styles = Mapping[str, tuple[str, str]]


def draw(figure: Figure, styles: Styles) -> tuple[bytes, bytes]:
    """The PNG and the SVG. The layout is fixed, since measuring it would take as long as drawing."""
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():  # pyright: ignore[reportArgumentType]
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        width = _PANEL_INCHES * max(len(figure.panels), 1.7)
        entries = _legend(figure, styles)
        columns = max(1, int(width / (0.6 + 0.07 * max(map(len, entries), default=0))))
        note = fill(one_line(figure.note), int(width * 17))
        below = 0.6 + 0.2 * -(-len(entries) // columns)
        foot = 0.14 * len(note.splitlines())
        height = 3.1 + below + foot
        canvas = Canvas(figsize=(width, height), dpi=110)
        renderer = FigureCanvasAgg(canvas)
        canvas.text(0.5, 1 - 0.27 / height, one_line(figure.title), ha="center", size=11)
        canvas.text(0.5, 0.04 / height, note, ha="center", va="bottom", size=7.5)
        for index, panel in enumerate(figure.panels):
            share = 1 / len(figure.panels)
            box = (index * share + 0.65 / width, (below + foot) / height, share - 0.8 / width, 2.7 / height)
            _draw_panel(canvas.add_axes(box), panel, styles)
        if entries:
            anchor = (0.5, foot / height)
            canvas.legend(
                entries.values(),
                entries,
                loc="lower center",
                bbox_to_anchor=anchor,
                ncols=columns,
                frameon=False,
            )
        png, svg = io.BytesIO(), io.BytesIO()
        renderer.draw()
        Image.fromarray(np.asarray(renderer.buffer_rgba())).convert("RGB").save(png, "PNG", compress_level=3)
        canvas.savefig(svg, format="svg", metadata={"Date": None})
    return png.getvalue(), svg.getvalue()


def _legend(figure: Figure, styles: Styles) -> dict[str, Line2D]:
    lines = [line for panel in figure.panels for line in panel.series]
    entries = {}
    for line in lines:
        colour, marker = styles[line.label]
        entries[f" {one_line(line.label)[:60]}"] = Line2D([], [], color=colour, marker=marker, markersize=4)
    if any(line.baseline for line in lines):
        entries["baseline"] = Line2D([], [], color="grey", linestyle="--", alpha=0.6)
    if any(line.failed for line in lines):
        entries["failed level"] = Line2D([], [], color=FAILED, marker="x", linestyle="")
    return entries


def _draw_panel(axes: Axes, panel: Panel, styles: Styles) -> None:
    left, right, x_ticks, logarithmic = x_axis(panel)
    bottom, top, y_ticks = y_axis(panel)
    if logarithmic:
        axes.set_xscale("log")
        axes.minorticks_off()
    axes.set(xlim=(left, right), ylim=(bottom, top), xlabel=one_line(panel.x_label), ylabel=panel.y_label)
    axes.set_xticks(x_ticks, [f"{tick:g}" for tick in x_ticks])
    axes.set_yticks(y_ticks, [f"{tick:g}" for tick in y_ticks])
    axes.xaxis.set_label_coords(0.5, -0.11)
    axes.yaxis.set_label_coords(-0.42 / (axes.get_position().width * axes.figure.get_figwidth()), 0.5)  # pyright: ignore
    axes.set_title("", y=1)  # a given position spares the search for one
    axes.grid(color="#e5e5e5", linewidth=0.6)
    axes.set_axisbelow(True)
    for line in panel.series:
        colour, marker = styles[line.label]
        x, y, spread = np.array(line.x), np.array(line.y), np.array(line.spread)
        if line.baseline:
            axes.plot(x, y, color=colour, linestyle="--", linewidth=1.2, alpha=0.55, zorder=1.5)
            continue
        axes.plot(x, y, color=colour, marker=marker, markersize=3, linewidth=1.4)
        if len(spread) and (panel.error_bars or len(x) == 1):
            axes.vlines(x, y - spread, y + spread, color=colour, linewidth=0.9)
        elif len(spread):
            axes.fill_between(x, y - spread, y + spread, color=colour, alpha=0.14, linewidth=0)
        if line.failed:
            failed = np.isin(x, line.failed)
            axes.plot(x[failed], y[failed], color=FAILED, marker="x", linestyle="", zorder=3)
