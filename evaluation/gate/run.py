"""The gate without pytest, for scripts and notebooks."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory

import cv2
from threadpoolctl import threadpool_limits

from ..config import Config, load_config
from .bench import Bench
from .cases import Case
from .ledger import Ledger
from .results import Results
from .sweep import Sweep
from .trial import Outcome


@contextmanager
def one_thread() -> Iterator[None]:
    """For OpenCV and BLAS. Where each core has a worker, more threads only get in each other's way."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        cv2.setNumThreads(before)


@contextmanager
def open_sweep(config: Config, *, cache: bool = True, threads: int | None = None) -> Iterator[Sweep]:
    with (
        TemporaryDirectory() as scratch,
        closing(Sweep(config, Path(scratch), cache=cache, threads=threads)) as sweep,
    ):
        yield sweep


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_gate(
    config: Config | str | Path, *, update: bool = False, cache: bool = True, workers: int | None = None
) -> Results:
    """Check the whole matrix, or with `update` record it. `workers` defaults to one per core."""
    config = config if isinstance(config, Config) else load_config(config)
    ledger, workers = Ledger(config, updating=update), workers or cores()
    idle = SimpleQueue[Bench]()

    def check(case: Case) -> Outcome:
        bench = idle.get()
        try:
            return bench.check(case)
        finally:
            idle.put(bench)

    # Threads are enough: OpenCV and onnxruntime let go of the GIL, and a user's detector has its own process.
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory()))
        if workers > 1:
            stack.enter_context(one_thread())
        for _ in range(workers):
            sweep = Sweep(config, scratch, cache=cache, threads=1 if workers > 1 else None)
            idle.put(Bench(stack.enter_context(closing(sweep)), "update" if update else "gate"))
        pool = ThreadPoolExecutor(workers)
        stack.callback(pool.shutdown, cancel_futures=True)
        for case, outcome in zip(config.cases(), pool.map(check, config.cases()), strict=True):
            ledger.add(outcome)
            if case.level == config.matrix[case.curve][-1]:
                ledger.close(case.curve)
    return ledger.finish()
