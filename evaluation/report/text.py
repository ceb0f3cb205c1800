"""The report in the terminal and in Markdown."""

from collections.abc import Iterator
from textwrap import wrap

from ..chart import Table
from ..gate.results import Results
from .escaping import cell_text, markdown, one_line
from .overview import Overview
from .wording import blindness_sentences, title, verdict_sentences


def terminal_table(table: Table) -> Iterator[str]:
    rows = [[cell_text(cell) for cell in row] for row in (table.columns, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    yield table.title
    for row in rows:
        yield "  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
    yield from wrap(table.note, 110, initial_indent="  ", subsequent_indent="  ")
    yield ""


def markdown_table(table: Table) -> Iterator[str]:
    yield from (f"### {markdown(table.title)}", "")
    header, *rows = ([markdown(cell_text(cell)) for cell in row] for row in (table.columns, *table.rows))
    for row in header, ["---"] * len(header), *rows:
        yield f"| {' | '.join(row)} |"
    yield from ("", markdown(table.note), "") if table.note else ("",)


def terminal_lines(results: Results) -> Iterator[str]:
    """The verdict comes last, where the eye lands."""
    overview = Overview(results)
    for table in *results.study_tables, overview.summary:
        if table.rows:
            yield from terminal_table(table)
    for name, info in results.detectors.items():
        if info.changes:
            yield one_line(f"{name} changed since the baseline: {'; '.join(info.changes)}")
    yield from map(one_line, [*results.notes, *blindness_sentences(overview)])
    yield from ("", f"{title(overview)} ({results.inferences} inferences):")
    yield from (f"  {one_line(sentence)}" for sentence in verdict_sentences(overview))


def markdown_summary(overview: Overview) -> str:
    results = overview.results
    shard = f" (shard {results.shard[0]}/{results.shard[1]})" if results.shard else ""
    lines = [f"## facegate{shard}: {title(overview)}", ""]
    lines += [f"- {markdown(sentence)}" for sentence in verdict_sentences(overview)] + [""]
    for table in overview.summary, overview.detectors, *overview.study_tables:
        if table.rows:
            lines += markdown_table(table)
    lines += [f"- {markdown(note)}" for note in (*blindness_sentences(overview), *results.notes)]
    return "\n".join(lines) + "\n"
