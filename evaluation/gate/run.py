"""The gate without pytest: for the commands, scripts and notebooks."""

import sys
from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TextIO

from ..config import Case, Config, load_config
from ..inference import DistortedImages
from ..threads import cores, one_thread
from .execution import Coordinator, Worker, WorkerOptions, cases_of_shard
from .options import Options
from .results import Results


def run_gate(
    config: Config | str | Path,
    *,
    update: bool = False,
    accept: str | None = None,
    quick: bool = False,
    cache: bool = True,
    workers: int | None = None,
    shard: tuple[int, int] | None = None,
) -> Results:
    """Check the whole matrix, or with `update` record it. `workers` defaults to one per core."""
    config = config if isinstance(config, Config) else load_config(config)
    options = Options(
        mode="record" if update else "gate", accept=accept, quick=quick, cache=cache, shard=shard
    )
    return run(config, options, workers or cores(), sys.stderr)


def run(config: Config, options: Options, workers: int, progress: TextIO) -> Results:
    """Threads are enough: OpenCV and onnxruntime release the GIL, and a user's code has its own process."""
    cases, images = cases_of_shard(config, options.shard, options.mode), DistortedImages(config)
    with ExitStack() as stack:
        coordinator = stack.enter_context(closing(Coordinator(config, options, cases, progress)))
        if workers > 1:
            stack.enter_context(one_thread())
        team = []
        for number in range(workers):
            own = WorkerOptions(
                name=str(number),
                scratch=coordinator.scratch,
                cache=options.cache,
                threads=1 if workers > 1 else None,
                prove=options.shard is not None,
            )
            team.append(stack.enter_context(closing(Worker(config, images, coordinator, own))))
        _complete_together(team, cases)
        return coordinator.finish()


def _complete_together(team: Sequence[Worker], cases: Sequence[Case]) -> None:
    def work(worker: Worker) -> None:
        worker.complete(cases)
        worker.unload()

    with ThreadPoolExecutor(len(team)) as pool:
        try:
            done, _ = wait([pool.submit(work, worker) for worker in team], return_when=FIRST_EXCEPTION)
            for future in done:
                future.result()
        except BaseException:
            for worker in team:
                worker.interrupt()
            raise
