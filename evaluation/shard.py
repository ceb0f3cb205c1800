"""A shard as people write it. The plugin reads this before it may import anything heavy."""

import re


def parse_shard(text: str) -> tuple[int, int]:
    parts = re.fullmatch(r"(\d+)/(\d+)", text)
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
        raise ValueError(f"{text!r} is not I/N with I from 1 to N, such as 2/3")
    return int(parts[1]), int(parts[2])
