"""The values that labelling tools let people attach to a box or an image."""

import json
from collections.abc import Mapping
from typing import Any

from ..labels import Box, Label, flag

IGNORE_NAMES = ("ignore", "ignored", "invalid", "difficult", "iscrowd")


def means_ignore(name: str) -> bool:
    return name.lower().replace("_", "") in IGNORE_NAMES


def as_attributes(table: Any) -> dict[str, str]:
    """Of a JSON object. Only single values can name a group."""
    if not isinstance(table, dict):
        return {}
    return {
        name: value if isinstance(value, str) else json.dumps(value)
        for name, value in table.items()
        if isinstance(value, str | int | float)
    }


def described_label(where: str, box: Box, category: str, attributes: Mapping[str, str]) -> Label:
    """Most tools have no ignore regions of their own, so people mark them with an attribute."""
    ignore = False
    others = {}
    for name, value in attributes.items():
        if not means_ignore(name):
            others[name] = value
        elif flag(value, where):
            ignore = True
    return Label(where, box, category, ignore, others)
