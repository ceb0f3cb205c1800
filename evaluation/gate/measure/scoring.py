"""What the workers on one process's threads share when they score."""

from collections.abc import Callable, Hashable
from threading import RLock
from typing import Any


class Scoring:
    """Of one run. No model may be waited for during a turn."""

    def __init__(self) -> None:
        self.turn = RLock()
        """Scoring is many small calls of numpy. Threads that score at once hand over the GIL at each."""
        self._made: dict[Hashable, Any] = {}

    def once[Value](self, key: Hashable, make: Callable[[], Value]) -> Value:
        """The first worker that wants it makes it, in a turn."""
        with self.turn:
            if key not in self._made:
                self._made[key] = make()
            return self._made[key]
