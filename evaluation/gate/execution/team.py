"""Workers on threads. Threads are enough: OpenCV and onnxruntime release the GIL, and so does waiting."""

import math
from collections.abc import Iterable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

from ...config import Case, Config
from ..rule.sampling import FEWEST_IMAGES
from .worker import Worker

_BATCHES_AHEAD = 4
"""One runs, one has been sent, one waits, and one is being distorted."""
_MOST_HELPERS = 15


class Team:
    """Each worker starts on its cases at once."""

    def __init__(self, work: Sequence[tuple[Worker, Sequence[Case]]]) -> None:
        self._workers = [worker for worker, _ in work]
        self._pool = ThreadPoolExecutor(max(len(work), 1))
        self._futures = [self._pool.submit(_work, worker, cases) for worker, cases in work]

    def join(self) -> None:
        with self._pool:
            try:
                for future in wait(self._futures, return_when=FIRST_EXCEPTION).done:
                    future.result()
            except BaseException:
                self.interrupt()
                raise

    def finish(self) -> None:
        """Once each has done the task that it is on."""
        for worker in self._workers:
            worker.retire()
        self.join()

    def interrupt(self) -> None:
        """Until all have stopped: one that was distorting its images may yet call a model that hangs."""
        while running := [
            one for one, job in zip(self._workers, self._futures, strict=True) if not job.done()
        ]:
            for worker in running:
                worker.interrupt()
            wait(self._futures, timeout=0.1)


def cases_for_helpers(config: Config, cases: Iterable[Case]) -> list[Case]:
    """Those whose models are all shared, so that a helper loads none of its own."""
    shared = {name for name, entry in config.detectors.items() if entry.settings.shared_copies()}
    beside = set(config.detectors) if config.side_by_side else {config.reference} - {None}
    return [case for case in cases if not case.curve.addon and {case.curve.detector, *beside} <= shared]


def helpers_per_worker(config: Config, workers: int) -> int:
    """A worker waits while a shared model runs. Its helpers meanwhile distort and score other levels."""
    models = [entry.settings for entry in config.detectors.values()]
    images = max(
        (_BATCHES_AHEAD * (one.shared_copies() or 0) * one.batch_size() for one in models), default=0
    )
    if not images:
        return 0
    levels = max(math.ceil(images / FEWEST_IMAGES) + 1, 2 * workers, 6)
    return min(math.ceil(levels / workers) - 1, _MOST_HELPERS)


def _work(worker: Worker, cases: Sequence[Case]) -> None:
    worker.complete(cases)
    worker.unload()
