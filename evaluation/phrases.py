"""Bits of English that messages share."""

import re
from collections.abc import Iterable


def one_line(text: str) -> str:
    """Without control characters, which could steer a terminal, end a table's row or break XML."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+", " ", text)


def listed(items: Iterable[object], most: int = 6) -> str:
    """As in "a, b and c", or past `most` items "a, b and 5 more"."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1} more"]
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} and {words[-1]}"


def counted(count: int, singular: str, plural: str = "") -> str:
    """As in "1 image" or "1,200 images"."""
    if count == 1:
        return f"1 {singular}"
    return f"{count:,} {plural or singular + 's'}"


def signed(value: float, decimals: int) -> str:
    """With a real minus sign, and no sign on what rounds to zero."""
    if round(value, decimals) == 0:
        return f"{0:.{decimals}f}"
    return f"{value:+.{decimals}f}".replace("-", "−")
