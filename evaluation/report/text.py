"""The report in the terminal and in Markdown."""

from collections.abc import Iterator
from dataclasses import replace
from textwrap import wrap

from ..chart import Table
from ..gate.results import Results
from ..markup import markdown, markdown_code
from ..phrases import counted, one_line
from .escaping import cell_text
from .overview import Overview
from .pick import pick_sentence
from .ranges import range_grid
from .run_facts import run_sentences
from .tables import main_table, ranking_table
from .verdict import Answer, answers, title

_WIDTH = 120
_MOST_ROWS = 24
_MOST_ROWS_BESIDE_A_RANGE = 12
_MOST_RANGES = 5
_MOST_NOTES = 6
_MOST_VERDICT_LINES = 24
"""With pytest's own last lines, the verdict then fits a terminal's last 30."""


def terminal_table(table: Table) -> Iterator[str]:
    rows = [[cell_text(cell) for cell in row] for row in (table.columns, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    yield one_line(table.title)
    for row in rows:
        yield "  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
    yield from wrap(table.note, _WIDTH, initial_indent="  ", subsequent_indent="  ")
    yield ""


def markdown_table(table: Table) -> Iterator[str]:
    yield from (f"### {markdown(table.title)}", "")
    header, *rows = ([markdown(cell_text(cell)) for cell in row] for row in (table.columns, *table.rows))
    for row in header, ["---"] * len(header), *rows:
        yield f"| {' | '.join(row)} |"
    yield ""
    if table.note:
        yield from (markdown(table.note), "")


def terminal_lines(results: Results) -> Iterator[str]:
    """The verdict comes last, where the eye lands."""
    overview = Overview(results)
    ranges = _recorded_ranges(overview)
    most = _MOST_ROWS_BESIDE_A_RANGE if ranges.rows else _MOST_ROWS
    for table in (
        _cut(_failures_first(main_table(overview), most), most),
        _cut(ranges, most),
        ranking_table(overview),
    ):
        if table.rows:
            yield from terminal_table(table)
    notes = [*filter(None, [results.study_conclusion]), *results.notes]
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES - 1 :] = [f"The report has {len(notes) - _MOST_NOTES + 1} more notes."]
    yield from map(one_line, notes)
    yield from wrap(" ".join(run_sentences(overview)), _WIDTH)
    yield from ("", f"{title(overview)}:")
    yield from wrap(one_line(pick_sentence(overview)), _WIDTH)
    yield from _fitted(answers(overview))


def markdown_summary(overview: Overview) -> str:
    results = overview.results
    shard = f" (shard {results.shard[0]}/{results.shard[1]})" if results.shard else ""
    lines = [f"## facegate{shard}: {title(overview)}", ""]
    if pick := pick_sentence(overview):
        lines += [f"**{markdown(pick)}**", ""]
    for answer in answers(overview):
        lines += [f"**{markdown(answer.headline)}**", ""]
        for fact in answer.facts:
            lines.append(
                f"- {fact.label}: {markdown_code(fact.command) if fact.command else markdown(fact.text)}"
            )
        lines += [""] if answer.facts else []
    for table in ranking_table(overview), main_table(overview), _recorded_ranges(overview):
        if table.rows:
            lines += markdown_table(table)
    notes = [" ".join(run_sentences(overview)), results.study_conclusion, *results.notes]
    return "\n".join(lines + [f"- {markdown(note)}" for note in notes if note]) + "\n"


def _recorded_ranges(overview: Overview) -> Table:
    is_recorded = any(curve.verdict == "recorded" for curve in overview.results.curves)
    return range_grid(overview, _MOST_RANGES if is_recorded else 0)


def _failures_first(table: Table, most: int) -> Table:
    """If not all of its rows will fit."""
    if len({row[0] for row in table.rows}) == 1:  # the verdict names the only detector
        table = replace(table, columns=table.columns[1:], rows=[row[1:] for row in table.rows])
    if len(table.rows) <= most:
        return table
    verdict = list(table.columns).index("Verdict")
    return replace(table, rows=sorted(table.rows, key=lambda row: row[verdict] in ("pass", "recorded")))


def _cut(table: Table, most: int) -> Table:
    if len(table.rows) <= most:
        return table
    more = counted(len(table.rows) - most, "more row")
    return replace(table, rows=table.rows[:most], note=f"{table.note} The report has {more}.")


def _fitted(found: list[Answer]) -> list[str]:
    """Each headline, and the facts of as many of the first answers as there is room for."""
    if len(found) > _MOST_VERDICT_LINES:
        more = counted(len(found) - _MOST_VERDICT_LINES + 1, "more verdict")
        found = [*found[: _MOST_VERDICT_LINES - 1], Answer("skipped", f"The report has {more}.", [])]
    lines, room = [], _MOST_VERDICT_LINES - len(found)
    for answer in found:
        lines.append(one_line(answer.headline))
        facts = list(_fact_lines(answer))
        if len(facts) > room and answer is found[0]:
            facts = list(_fact_lines(answer, width=10_000))[:room]
        if len(facts) <= room:
            lines += facts
            room -= len(facts)
    return lines


def _fact_lines(answer: Answer, width: int = _WIDTH) -> Iterator[str]:
    for fact in answer.facts:
        label = f"  {fact.label + ':':<13}"
        if fact.command or answer.verdict in ("error", "not_comparable", "no_baseline"):
            # It stays on one line, so that it can be copied or searched for.
            yield label + one_line(fact.command or fact.text)
        else:
            indent = " " * len(label)
            yield from wrap(one_line(fact.text), width, initial_indent=label, subsequent_indent=indent)
