"""What loading had to interpret."""

from collections import Counter


class Oddities:
    """Counts each kind, so that a thousand clipped boxes make one sentence."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._first: dict[str, str] = {}

    def add(self, kind: str, example: str, count: int = 1) -> None:
        if count:
            self._counts[kind] += count
            self._first.setdefault(kind, example)

    def extend(self, other: Oddities) -> None:
        for kind, count in other._counts.items():
            self.add(kind, other._first[kind], count)

    def count(self, kind: str) -> int:
        return self._counts[kind]

    def sentences(self) -> tuple[str, ...]:
        return tuple(f"{kind}: {count} (first: {self._first[kind]})." for kind, count in self._counts.items())
