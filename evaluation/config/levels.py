"""A distortion's levels, as the config gives them."""

from typing import Any

from ...distortions import Distortion
from .cases import plain_level
from .validation import Keys, TomlText


def read_level(text: TomlText, keys: Keys, level: Any, distortion: Distortion) -> float:
    low, high = distortion.bounds
    if type(level) not in (int, float) or not low <= level <= high:
        raise text.error(keys, f"{level!r:.60} is not valid: levels are numbers from {low} to {high}")
    return plain_level(level)


def read_levels(text: TomlText, keys: Keys, levels: Any, distortion: Distortion) -> tuple[float, ...]:
    """Ascending, from a list or from "default"."""
    if levels == "default":
        levels = list(distortion.levels)
    if not isinstance(levels, list) or not levels:
        example = list(distortion.levels[:3])
        cause = f'{levels!r:.60} is not valid: write "default" or a list of levels, such as {example}'
        if isinstance(levels, dict):
            cause += "; your own `call` needs a name of its own"
        raise text.error(keys, cause)
    return tuple(sorted({read_level(text, keys, level, distortion) for level in levels}))
