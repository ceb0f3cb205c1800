"""Long work in steps that show progress and outlive an interruption."""

from collections.abc import Callable, Mapping
from pathlib import Path

from threadpoolctl import threadpool_limits
from tqdm.contrib.concurrent import thread_map

from ..files import write_atomically


def run_steps[Key](title: str, files: Mapping[Key, Path], make: Callable[[Key], bytes], jobs: int) -> None:
    """Write each file that is not there yet. A step has one thread, so `jobs` cannot change its result."""
    if missing := [key for key, file in files.items() if not file.exists()]:
        with threadpool_limits(1, user_api="blas"):
            thread_map(
                lambda key: write_atomically(files[key], make(key)),
                missing,
                max_workers=jobs,
                desc=title,
                initial=len(files) - len(missing),
                total=len(files),
            )
