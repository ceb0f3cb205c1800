"""A config -> a finished run: who measures what, and what is written at its end."""

from .consistency import outdated
from .coordinator import Coordinator
from .shards import cases_of_shard, merge
from .team import Team, cases_for_helpers, helpers_per_worker
from .worker import Worker, WorkerOptions

__all__ = [
    "Coordinator",
    "Team",
    "Worker",
    "WorkerOptions",
    "cases_for_helpers",
    "cases_of_shard",
    "helpers_per_worker",
    "merge",
    "outdated",
]
