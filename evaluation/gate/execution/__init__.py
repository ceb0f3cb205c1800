"""A config -> a finished run: who measures what, and what is written at its end."""

from .consistency import outdated
from .coordinator import Coordinator
from .shards import cases_of_shard, merge
from .team import Team, work_for_helpers
from .worker import Worker, WorkerOptions

__all__ = [
    "Coordinator",
    "Team",
    "Worker",
    "WorkerOptions",
    "cases_of_shard",
    "merge",
    "outdated",
    "work_for_helpers",
]
