"""The gate without pytest: for the commands, scripts and notebooks."""

import sys
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TextIO

from ..config import Config, load_config
from ..inference import DistortedImages
from ..threads import cores, one_thread
from .execution import Coordinator, Team, Worker, WorkerOptions, cases_of_shard, work_for_helpers
from .measure import Scoring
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
    return run(DistortedImages(config), options, workers or cores(), sys.stderr)


def run(images: DistortedImages, options: Options, workers: int, progress: TextIO) -> Results:
    """The gate of the config that `images` are from."""
    config, scoring = images.config, Scoring()
    cases = cases_of_shard(config, options.shard, options.mode)
    work = {str(number): cases for number in range(workers)}
    for number, own in enumerate(work_for_helpers(config, cases, workers)):
        work |= {f"{worker}/{number}": own for worker in range(workers)}
    with ExitStack() as stack:
        coordinator = stack.enter_context(closing(Coordinator(images, options, cases, progress)))
        if workers > 1:
            stack.enter_context(one_thread())

        def new_worker(name: str) -> Worker:
            own = WorkerOptions(
                name=name,
                scratch=coordinator.scratch,
                cache=options.cache,
                open_runner=partial(coordinator.models.open, threads=1 if workers > 1 else None),
                prove=options.shard is not None,
                scoring=scoring,
            )
            return stack.enter_context(closing(Worker(config, images, coordinator, own)))

        Team([(new_worker(name), own) for name, own in work.items()]).join()
        return coordinator.finish()
