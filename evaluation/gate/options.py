"""What a run is asked to do."""

from dataclasses import dataclass
from typing import Literal

from ..errors import FacegateError

Mode = Literal["gate", "record", "record new"]


@dataclass(frozen=True)
class Options:
    mode: Mode = "gate"
    """With "record new", curves that have a baseline are gated, and only the others are recorded."""
    accept: str | None = None
    """The reason to record a detector that regressed, or that cannot be compared with its baseline."""
    cache: bool = True
    quick: bool = False
    shard: tuple[int, int] | None = None
    """Its number from 1, and how many there are."""

    def __post_init__(self) -> None:
        if self.accept is not None and not self.accept.strip():
            raise FacegateError("accepting needs a reason, which the pull request's reviewer will read")
        if self.accept and self.mode != "record":
            raise FacegateError("a reason to accept goes with `facegate record` or `--snapshot-update`")
        if self.quick and self.mode != "gate":
            raise FacegateError("a quick run never records, since baselines need every image at every level")
        if self.shard and not 1 <= self.shard[0] <= self.shard[1]:
            raise FacegateError(f"there is no shard {self.shard[0]} of {self.shard[1]}")
