"""index.html and range.html: each one file, with nothing to fetch."""

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from ..chart import Figure
from ..config import Case, Curve
from ..config.metrics import metric_named
from ..files import slug
from ..gate.outcome import doubt_sentences
from . import people, ranges, units
from .escaping import cell_text
from .group_grid import group_grids
from .level_rows import metric_rows
from .overview import Overview
from .pick import pick_sentence
from .pictures import Pictures
from .plots import Drawing
from .reasons import reason_of
from .run_facts import run_sentences
from .sheet import sheet_facts
from .study_part import GLOSSARY, StudyPart
from .style import ON_THE_PAGE, assign_styles
from .tables import detectors_table, main_table, ranking_table, robustness_table
from .verdict import answers, title

_TEMPLATES = Path(__file__).parent / "templates"


def render_page(
    overview: Overview,
    figures: Sequence[Figure],
    study: StudyPart,
    drawings: Mapping[str, Drawing],
    pictures: Pictures,
) -> str:
    environment = _environment(overview)
    environment.globals.update(
        drawings=drawings,
        drawing_ids={name: f"drawing-{number}" for number, name in enumerate(drawings)},
        embedded=_embedded,
        styles=assign_styles([*figures, *study.figures]),
        on_the_page=ON_THE_PAGE,
        address=partial(_address, overview),
        reasons={curve: reason_of(overview, curve) for curve in overview.levels},
        doubt_sentences=doubt_sentences,
        pictures=pictures,
        metric_rows=metric_rows,
        numbers={level.case: number for number, level in enumerate(overview.results.levels)},
    )
    script = (_TEMPLATES / "page.js").read_text(encoding="utf-8")
    return environment.get_template("index.html").render(
        title=title(overview),
        answers=answers(overview),
        pick=pick_sentence(overview),
        metrics=[*map(metric_named, overview.metric_names)],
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


def render_sheet(overview: Overview) -> str:
    """A printed page for each detector, with no picture."""
    return _environment(overview).get_template("range.html").render(sheet_facts=sheet_facts)


def _environment(overview: Overview) -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(cell=cell_text, prose=_prose, percent=units.percent, points=units.points)
    environment.globals.update(overview=overview, results=overview.results, people=people, ranges=ranges)
    return environment


def _address(overview: Overview, place: Curve | Case) -> str:
    """Of its dialog. A curve with one level has that level's."""
    if isinstance(place, Case):
        return f"{slug(place.curve.detector)}/{slug(place.curve.distortion)}/{place.level}"
    if len(overview.distortions[place.distortion].levels) == 1 or place not in overview.curves:
        return _address(overview, overview.levels[place][0].case)
    return f"{slug(place.detector)}/{slug(place.distortion)}"


def _prose(text: str) -> Markup:
    """Escaped, with what stands in backticks set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _embedded(drawing: Drawing) -> Markup:
    """The drawing's shapes in the page's own ink. matplotlib has escaped its text."""
    shapes = drawing.svg[drawing.svg.index('<g id="figure_1">') : drawing.svg.rindex("</svg>")]
    shapes = re.sub(r'<g id="[\w.]+"', "<g", shapes)
    shapes = shapes.replace("fill: #ffffff", "fill: none")
    for colour, own in ON_THE_PAGE.items():
        shapes = shapes.replace(f": {colour}", f": {own}")
    shapes = re.sub(r"font-family: [^;\"]*|(?<=px )'DejaVu Sans'[^;\"]*", _page_font, shapes)
    return Markup(re.sub(r"\s*\n\s*", " ", shapes))


def _page_font(found: re.Match[str]) -> str:
    return "font-family: inherit" if found[0].startswith("font-family") else "sans-serif"
