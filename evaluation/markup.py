"""Users' text in Markdown, where it has to stay text."""

import re

from .phrases import one_line


def markdown(text: str) -> str:
    """What stands in backticks is set as code, in which nothing has a meaning either."""
    parts = re.split(r"`([^`|<>]+)`", one_line(text))
    return "".join(f"`{part}`" if place % 2 else _escaped(part) for place, part in enumerate(parts))


def markdown_code(text: str) -> str:
    """A command that can be copied. One that could be taken for markup is escaped as text."""
    return _escaped(one_line(text)) if re.search(r"[`<\[]", text) else f"`{one_line(text)}`"


def _escaped(text: str) -> str:
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    text = re.sub(
        r"[\\`*\[\]|~#$!]|(?<![^\W_])_|_(?![^\W_])|(?<=:)//|(?<=www)\.", lambda mark: "\\" + mark[0], text
    )
    return re.sub(
        r"^(?:[-+=]|\d+[.)])(?=[\s=-]|$)", lambda mark: f"{mark[0][:-1]}\\{mark[0][-1]}", text
    ).replace("@", "@&#8203;")
