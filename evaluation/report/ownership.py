"""Which files in a report's folder facegate wrote: those that still have the hash that it noted for them.

The hashes are in a hidden list, and also in results.json, since CI's artifact comes without hidden files.
"""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from ..errors import FacegateError
from ..files import fingerprint, with_line_feeds
from ..gate.results import read_results
from .overview import Overview

LIST = ".facegate-files"
RESULTS, SUMMARY, PAGE = "results.json", "summary.md", "index.html"
SHEET = "range.html"
_NAME = re.compile(
    r"(index|range)\.html|summary\.md|tables\.md|(plots|tables|cases)/\w[\w.+-]*\.(png|svg|csv)"
)
"""A list can be stale, or come from a stranger's pull request, so it counts only for names like ours."""
_RESULTS_START = re.compile(rb'\{\s*"format":\s*\d+,\s*"config":')
_STARTS = {SUMMARY: rb"\A## facegate[^:\n]*: ", PAGE: rb"<title>facegate: ", SHEET: rb"<title>facegate: "}
_SECONDS_TO_WRITE = 5


def content_hash(content: str | bytes) -> str:
    return fingerprint(with_line_feeds(content.encode() if isinstance(content, str) else content))


def with_hashes(results: str, files: Mapping[str, str | bytes]) -> str:
    """The text of results.json, with the hashes of the files beside it as a last key."""
    hashes = {name: content_hash(content) for name, content in files.items()}
    return f'{results.removesuffix("}")},"files":{json.dumps(hashes)}}}'


def is_plain_file(folder: Path, name: str) -> bool:
    """Whether it is a file that is reached through no link."""
    path = folder / name
    return path.is_file() and path.resolve() == folder.resolve() / name


def own_files(folder: Path) -> dict[str, str]:
    """Their hashes, by their paths in the folder."""
    own = {}
    lines = _read(folder, LIST).decode(errors="replace").splitlines()
    noted = [(name, noted_hash) for noted_hash, _, name in (line.partition(" ") for line in lines) if name]
    bare_names = [line for line in lines if _NAME.fullmatch(line)]
    noted += _untouched(folder, bare_names)

    results = _read(folder, RESULTS)
    if _RESULTS_START.match(results):
        own[RESULTS] = content_hash(results)
        if hashes := _hashes_in(results):
            noted += hashes.items()
        elif not bare_names:
            noted += _recognised(folder)

    for name, noted_hash in noted:
        is_there = _NAME.fullmatch(name) and is_plain_file(folder, name)
        if is_there and content_hash(_read(folder, name)) == noted_hash:
            own[name] = noted_hash
    return own


def _read(folder: Path, name: str) -> bytes:
    return (folder / name).read_bytes() if is_plain_file(folder, name) else b""


def _hashes_in(results: bytes) -> dict[str, str]:
    try:
        hashes = json.loads(results).get("files")
    except ValueError, RecursionError:
        return {}
    return hashes if isinstance(hashes, dict) else {}


def _untouched(folder: Path, names: list[str]) -> Iterator[tuple[str, str]]:
    """Version 0.1 listed bare names just before it wrote the files, and wrote the page last of a report."""
    for name in names:
        if not is_plain_file(folder, name):
            continue
        content = _read(folder, name)
        if name in _STARTS and not re.search(_STARTS[name], content[:1000]):
            continue
        written = (folder / LIST).stat().st_mtime + _SECONDS_TO_WRITE
        if is_plain_file(folder, PAGE) and not name.startswith("cases/"):
            written = (folder / PAGE).stat().st_mtime
        if (folder / name).stat().st_mtime <= written:
            yield name, content_hash(content)


def _recognised(folder: Path) -> Iterator[tuple[str, str]]:
    """Version 0.1's artifact lists nothing. Its plots and tables are those that its results give again."""
    from .outputs import draw_all, figures_and_tables, output_files

    for name, start in _STARTS.items():
        content = _read(folder, name)
        if re.search(start, content[:1000]):
            yield name, content_hash(content)
    if not (folder / "plots").is_dir() and not (folder / "tables").is_dir():
        return
    try:
        results = read_results(folder / RESULTS)
    except FacegateError:
        return
    parts = figures_and_tables(Overview(results))
    for name, content in output_files(draw_all(parts.all_figures), parts.tables).items():
        yield name, content_hash(content)
