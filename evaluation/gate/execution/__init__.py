"""A config -> a finished run: who measures what, and what is written at its end."""

from .consistency import outdated
from .coordinator import Coordinator
from .shards import cases_of_shard, merge
from .worker import Worker, WorkerOptions

__all__ = ["Coordinator", "Worker", "WorkerOptions", "cases_of_shard", "merge", "outdated"]
