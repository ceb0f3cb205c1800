"""index.html: one file, with nothing to fetch."""

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from ..chart import Figure
from ..phrases import signed
from . import units
from .escaping import cell_text
from .group_grid import group_grids
from .level_rows import metric_rows
from .overview import Overview
from .pictures import Pictures
from .plots import Drawing
from .run_facts import run_sentences
from .study_part import GLOSSARY, StudyPart
from .style import GRID, INK, assign_styles
from .tables import VERDICT_WORDS, detectors_table, main_table, ranking_table, robustness_table
from .verdict import answers, title

_TEMPLATES = Path(__file__).parent / "templates"


def render_page(
    overview: Overview,
    figures: Sequence[Figure],
    study: StudyPart,
    drawings: Mapping[str, Drawing],
    pictures: Pictures,
) -> str:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        cell=cell_text, prose=_prose, percent=units.percent, points=units.points, signed=signed
    )
    environment.globals.update(
        drawings=drawings,
        drawing_ids={name: f"drawing-{number}" for number, name in enumerate(drawings)},
        embedded=_embedded,
        styles=assign_styles([*figures, *study.figures]),
        verdict_words=VERDICT_WORDS,
        overview=overview,
        results=overview.results,
        pictures=pictures,
        metric_rows=metric_rows,
        numbers={level.case: number for number, level in enumerate(overview.results.levels)},
    )
    script = (_TEMPLATES / "page.js").read_text(encoding="utf-8")
    return environment.get_template("index.html").render(
        title=title(overview),
        answers=answers(overview),
        run_sentences=run_sentences(overview),
        main_table=main_table(overview),
        ranking=ranking_table(overview),
        closing_tables=[robustness_table(overview), detectors_table(overview)],
        figures=figures,
        group_grids=group_grids(overview),
        study=study,
        glossary=GLOSSARY,
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _prose(text: str) -> Markup:
    """Escaped, with what stands in backticks set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _embedded(drawing: Drawing) -> Markup:
    """The drawing's shapes in the page's own ink. matplotlib has escaped its text."""
    shapes = drawing.svg[drawing.svg.index('<g id="figure_1">') : drawing.svg.rindex("</svg>")]
    shapes = re.sub(r'<g id="[\w.]+"', "<g", shapes)
    shapes = shapes.replace("fill: #ffffff", "fill: none").replace(f": {INK}", ": currentColor")
    shapes = shapes.replace(f": {GRID}", ": var(--rule)")
    shapes = re.sub(r"font-family: [^;\"]*|(?<=px )'DejaVu Sans'[^;\"]*", _page_font, shapes)
    return Markup(re.sub(r"\s*\n\s*", " ", shapes))


def _page_font(found: re.Match[str]) -> str:
    return "font-family: inherit" if found[0].startswith("font-family") else "sans-serif"
